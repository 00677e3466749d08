import runpy

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from aerial_fl.learning.learner import Learner
from aerial_fl.scenario import load_scenario
from aerial_fl.simulation import simulate


def test_four_drones_learn_the_wind_of_the_whole_area(examples, tmp_path):
    run = simulate(examples / "custom_task/scenario.yaml", out=tmp_path / "run")
    assert run.summary["test_accuracy"] > 0.85  # the share of the variance that is explained


def test_images_added_in_flight_count_in_the_next_round(examples, tmp_path):
    folder, counts = examples / "image_folders/digits/drone_2/seven", []

    def take_a_picture(row):
        counts.append([drone["samples"] for drone in row["drones"]])
        folder.mkdir(exist_ok=True)
        Image.new("RGB", (640, 480)).save(folder / f"IMG_{len(counts)}.JPG")

    scenario = load_scenario(examples / "image_folders/scenario.yaml", {"task.function": None, "rounds": 3})
    simulate(scenario, out=tmp_path / "run", on_round=take_a_picture)
    assert counts == [[20, 20, 20, 20], [20, 21, 20, 20], [20, 22, 20, 20]]


@pytest.mark.parametrize(("function", "sent"), [("last_layer", 5_130), ("whole", 11_191_262)])
def test_a_resnet_changes_only_where_it_trains(examples, tmp_path, function, sent):
    code = examples / "image_folders/resnet18.py"
    torch.manual_seed(0)
    pretrained = runpy.run_path(code)["ResNet18"]().state_dict()
    save_file(pretrained, code.with_suffix(".safetensors"))
    overrides = {
        "task.function": f"{code}:{function}",
        "rounds": 1,
        "fleet.count": 2,
        "data.image_size_px": 32,
    }
    scenario = load_scenario(code.with_name("scenario.yaml"), overrides)
    simulate(scenario, out=tmp_path / "run")

    trained, learner = load_file(tmp_path / "run/model.safetensors"), Learner(scenario)
    initial = learner.module(learner.initial_weights()).state_dict()
    changed = {name for name in trained if not torch.equal(trained[name], initial[name])}
    assert changed == ({"fc.weight", "fc.bias"} if function == "last_layer" else set(pretrained))
    assert torch.equal(initial["layer3.0.conv1.weight"], pretrained["layer3.0.conv1.weight"])
    assert learner.size == sent


def test_the_published_weights_fit_the_network(examples):
    hub = pytest.importorskip("huggingface_hub", reason="the pretrained weights need huggingface_hub")
    cached = hub.try_to_load_from_cache("timm/resnet18.a1_in1k", "model.safetensors")
    if not isinstance(cached, str):
        pytest.skip("the pretrained weights are not cached; running the example once downloads them")
    (examples / "image_folders/resnet18.safetensors").symlink_to(cached)
    learner = Learner(load_scenario(examples / "image_folders/scenario.yaml"))
    model = learner.module(learner.initial_weights())
    assert torch.equal(model.layer4[1].conv2.weight.cpu(), load_file(cached)["layer4.1.conv2.weight"])
    assert model.fc.out_features == 10
