import sys

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import Dataset, IterableDataset, TensorDataset

from aerial_fl.errors import InputError
from aerial_fl.learning.data import check_data
from aerial_fl.learning.learner import Learner
from aerial_fl.learning.models import MODELS
from aerial_fl.learning.task import Samples, Task
from aerial_fl.learning.tasks import load_task
from aerial_fl.scenario import Scenario, dump_scenario, load_scenario

INPUTS, TARGETS = torch.arange(12.0).reshape(4, 3), torch.tensor([2, 0, 1, 0])
DRONE = Scenario().drones[0]


class Log(Dataset):
    def __init__(self, length=4):
        self.length, self.reads = length, 0

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        self.reads += 1
        return INPUTS[index].numpy(), int(TARGETS[index])


class Feed(IterableDataset):
    def __iter__(self):
        return zip(INPUTS, TARGETS, strict=True)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes the user's `mine.py`, and loads a scenario file beside it."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(code, function="mine.py:make"):
        (tmp_path / "mine.py").write_text(code)
        (tmp_path / "scenario.yaml").write_text(f"task:\n  function: {function}\n")
        return load_scenario(tmp_path / "scenario.yaml")

    return write


@pytest.mark.parametrize(
    ("name", "count"),
    [("cnn", 21_840), ("small_cnn", 6_298), ("batchnorm_cnn", 21_900), ("mlp", 50_890), ("logistic", 7_850)],
)
def test_built_in_models_have_their_stated_size_and_fit_other_data(name, count):
    model = load_task(load_scenario(Scenario(), {"task.model": name})).model()
    assert sum(parameter.numel() for parameter in model.parameters()) == count
    assert MODELS[name]((3, 20, 45), 7)(torch.zeros(2, 3, 20, 45)).shape == (2, 7)


@pytest.mark.parametrize("shape", [(12,), (3, 15, 40)])
def test_a_convolutional_model_refuses_what_it_cannot_take(shape):
    with pytest.raises(InputError, match=r"at least 16 x 16.* `mlp` takes any shape"):
        MODELS["cnn"](shape, 2)


def test_machines_agree_only_if_their_classes_and_images_do(tmp_path):
    def fingerprint(**data):
        defaults = {"classes": ["boat", "car"], "validation_path": tmp_path}
        return Learner(Scenario.model_validate({"data": defaults | data}), Task(model)).fingerprint

    model = nn.Linear(3, 2)
    for name in ("boat", "car"):
        (tmp_path / name).mkdir()
    assert fingerprint() == fingerprint(classes=[]) == fingerprint(validation_path="elsewhere")
    assert len({fingerprint(), fingerprint(classes=["car", "boat"]), fingerprint(image_size_px=64)}) == 3


def test_a_share_is_made_once():
    task = load_task(Scenario())
    assert task.drone_data(DRONE) is task.drone_data(DRONE)


@pytest.mark.parametrize(
    "data",
    [
        Samples(INPUTS, TARGETS),
        (INPUTS, TARGETS.int()),
        (INPUTS.flip(0).numpy()[::-1], TARGETS.numpy().astype(np.uint8)),
        (INPUTS.tolist(), TARGETS.tolist()),
        TensorDataset(INPUTS, TARGETS),
        Log(),
        Feed(),
    ],
)
def test_data_may_come_in_any_usual_form(data):
    task = Task(nn.Linear(3, 3), lambda drone: data, data, lambda: data)
    for samples in (task.drone_data(DRONE), task.validation_data(), task.test_data()):
        assert (samples.inputs.tolist(), samples.targets.tolist()) == (INPUTS.tolist(), TARGETS.tolist())
        assert samples.targets.dtype == torch.int64


def test_a_dataset_is_read_again_only_when_it_grows():
    log = Log(2)
    task = load_task(Scenario(), Task(nn.Linear(3, 3), lambda drone: log))
    assert ([len(task.drone_data(DRONE)) for _ in range(3)], log.reads) == ([2, 2, 2], 2)
    log.length = 4
    assert len(task.drone_data(DRONE)) == 4


@pytest.mark.parametrize("data", [None, INPUTS, (INPUTS, list("abcd")), TensorDataset(INPUTS)])
def test_other_data_is_refused(data):
    with pytest.raises(InputError, match="task: drone_data must give"):
        Task(nn.Linear(3, 3), lambda drone: data).drone_data(DRONE)


def test_a_function_may_give_just_a_model_which_is_the_same_every_time(project, tmp_path):
    (tmp_path / "my_sizes.py").write_text("WIDTH = 7")
    scenario = project("import torch, my_sizes\ndef make(s): return torch.nn.Linear(2, my_sizes.WIDTH)")
    check_data(scenario)
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "scenario.yaml").write_text(dump_scenario(scenario))
    first, again = load_task(scenario), load_task(load_scenario(tmp_path / "run" / "scenario.yaml"))
    assert first.model().weight.shape == (7, 2)
    assert torch.equal(first.model().weight, again.model().weight)
    assert not torch.equal(
        first.model().weight, load_task(load_scenario(scenario, {"seed": 1})).model().weight
    )
    assert len(first.drone_data(DRONE)) == 1061


def test_a_function_may_be_named_by_module(project, tmp_path):
    (tmp_path / "my_package").mkdir()
    (tmp_path / "my_package" / "tasks.py").write_text(
        "import torch\ndef make(s): return torch.nn.Linear(1, 5)"
    )
    sys.path.append(str(tmp_path))
    assert load_task(project("", "my_package.tasks:make")).model().out_features == 5


def test_only_data_that_the_function_leaves_to_the_scenario_is_checked(project):
    code = "from aerial_fl.learning.task import Task\ndef make(s): return Task(print, {})"
    check_data(load_scenario(project(code.format("print, print, print")), {"data.path": "log.csv"}))
    with pytest.raises(InputError, match=r"data\.path"):
        check_data(load_scenario(project(code.format("print")), {"data.path": "log.csv"}))


@pytest.mark.parametrize(
    ("code", "function", "message"),
    [
        ("", "mine.py", "task.function: should be `file.py:function`"),
        ("", "mien.py:make", "no such file; did you mean 'mine.py'"),
        ("", "not_installed.tasks:make", "no module 'not_installed.tasks'"),
        ("def make(s): pass", "mine.py:maek", "no function 'maek'; did you mean 'make'"),
        ("def make(s): pass", "mine.py:make", "must return a Task or a torch.nn.Module, not NoneType"),
        ("def make(s):\n  1 / 0", "mine.py:make", "failed at line 2: ZeroDivisionError"),
        ("import not_installed", "mine.py:make", "line 1: ModuleNotFoundError.*not_installed"),
        ("def make(s)", "mine.py:make", "SyntaxError"),
        ("import sys\nsys.exit()", "mine.py:make", "failed at line 2: SystemExit"),
    ],
)
def test_mistakes_are_named_before_the_run(project, code, function, message):
    with pytest.raises(InputError, match=message):
        check_data(project(code, function))
