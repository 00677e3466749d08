"""What eavesdroppers learn, and what a run writes down about it."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import torch
from PIL import Image
from swarms import tiny
from torch import nn
from wiretap import tapped

from aerial_fl.analysis.summary import in_plain_words
from aerial_fl.learning.task import Task
from aerial_fl.protocol import topics
from aerial_fl.protocol.steps import Send
from aerial_fl.scenario import load_scenario
from aerial_fl.simulation import simulate

OPEN = {"security.encrypt": False}


def leak_scenario(overrides=None):
    quick = {"rounds": 1, "attack.inversion_steps": 20, "timing.evaluate_every": 0}
    return load_scenario("leak", quick | {"aggregation.rule": "fedavg"} | (overrides or {}))


def leaks(run):
    return [row.get("leak") for record in run.folder.rounds() for row in record["drones"]]


def own_task(model, inputs, targets, **options):
    return Task(model, lambda drone: (inputs, targets), (inputs, targets), (inputs, targets), **options)


def private_pictures():
    inputs = torch.rand((8, 3, 6, 5), generator=torch.Generator().manual_seed(0))
    return own_task(lambda: nn.Sequential(nn.Flatten(), nn.Linear(90, 3)), inputs, torch.arange(8) // 6)


def test_the_demo_leaks_labels_in_its_first_rounds_without_encryption(tmp_path):
    run = simulate(load_scenario("demo", OPEN | {"rounds": 2, "timing.evaluate_every": 0}), tmp_path)
    scores = run.summary["label_inference_when_read"]
    assert scores["uploads"] == run.summary["updates_read_by_eavesdroppers"] >= 2
    assert scores["label_error"] < 0.6 * scores["blind_label_error"]
    assert f"off by {scores['label_error']:.0%}" in in_plain_words(run.summary)[-1]


def test_by_default_nothing_is_read_and_the_guess_is_the_blind_one(tmp_path):
    run = simulate(tiny({"fleet.count": 6, "attack.invert_rounds": 3}), tmp_path)
    summary = run.summary
    assert summary["updates_decoded_by_eavesdroppers"] > 0 == summary["updates_read_by_eavesdroppers"]
    assert summary["label_inference"]["label_error"] == summary["label_inference"]["blind_label_error"] > 0.3
    assert summary["label_inference_when_read"] is summary["image_reconstruction"] is None
    assert not (tmp_path / "leaks").exists()


def test_the_leak_preset_reconstructs_the_digits_of_exposed_drones_only(tmp_path):
    run = simulate(leak_scenario({"attack.inversion_steps": 300}), tmp_path)
    *exposed, safe = leaks(run)
    assert safe.keys() == {"label_error", "blind_label_error"}
    for leak in exposed:
        assert leak["psnr_db"] > leak["blind_psnr_db"] + 4
        originals, guesses = np.split(np.array(Image.open(tmp_path / leak["picture"]), float), 2)
        assert originals.shape == (84, 8 * 84)
        assert np.corrcoef(originals.ravel(), guesses.ravel())[0, 1] > 0.9
    assert run.summary["image_reconstruction"]["uploads"] == 3


def test_the_corrected_solvers_gradient_leaks_too(tmp_path):
    scenario = leak_scenario({"training.solver": "corrected", "attack.inversion_steps": 200})
    summary = simulate(scenario, tmp_path).summary
    assert summary["label_inference_when_read"]["label_error"] < 0.1
    assert summary["image_reconstruction"]["psnr_db"] > summary["image_reconstruction"]["blind_psnr_db"] + 4


def test_only_the_rounds_asked_for_are_inverted(tmp_path):
    run = simulate(leak_scenario({"rounds": 2, "attack.invert_rounds": 1, "attack.max_images": 5}), tmp_path)
    assert [leak.get("images") for leak in leaks(run)] == [5, 5, 5, *[None] * 5]


def test_the_model_may_come_after_the_uploads(tmp_path):
    held, heard = [], []

    def delay_downlink(send):
        if send.topic is topics.DOWNLINK:
            held.append(send)
            return []
        heard.extend([send] * (send.topic is topics.OVERHEARD))
        return [send, held.pop()] if held and heard and len(heard) % 4 == 0 and send is heard[-1] else [send]

    scenario = leak_scenario({"rounds": 2})
    late, _ = tapped(scenario, tmp_path / "late", delay_downlink)
    assert leaks(late) == leaks(simulate(scenario, tmp_path / "early"))
    assert late.summary["image_reconstruction"]["uploads"] == 6


def test_a_garbled_frame_tells_nothing(tmp_path):
    def garble(send):
        if send.topic is not topics.OVERHEARD:
            return [send]
        return [Send(send.topic, send.owner, replace(send.message, payload=send.message.payload[:70]))]

    summary = tapped(leak_scenario(), tmp_path, garble)[0].summary
    assert (summary["updates_decoded_by_eavesdroppers"], summary["updates_read_by_eavesdroppers"]) == (3, 0)


def test_colluders_examine_each_upload_once(tmp_path):
    crowd = {"eavesdroppers.positions_m": [[140, 100, 0]] * 3, "eavesdroppers.collude": True}
    run, sent = tapped(leak_scenario(crowd), tmp_path)
    reports = [send.message for send in sent if send.topic is topics.INTERCEPTS]
    read = run.summary["updates_read_by_eavesdroppers"]
    assert sum(report.read for report in reports) == 3 * read
    assert sum(bool(report.payload) for report in reports) == read
    assert run.summary["image_reconstruction"]["uploads"] == read >= 3


def test_private_data_is_scored_but_not_written_down(tmp_path):
    run = simulate(leak_scenario(), tmp_path, task=private_pictures())
    assert leaks(run)[0].keys() == {"label_error", "blind_label_error", "images", "psnr_db", "blind_psnr_db"}
    assert not list(tmp_path.rglob("*.png"))


def test_private_data_is_written_down_on_request(tmp_path):
    run = simulate(leak_scenario({"attack.save_private_data": True}), tmp_path, task=private_pictures())
    leak = leaks(run)[0]
    assert leak["label_shares"] == [0.75, 0.25, 0]
    assert Image.open(tmp_path / leak["picture"]).mode == "RGB"


def test_files_count_as_private(tmp_path):
    rng = np.random.default_rng(0)
    np.savez(tmp_path / "own.npz", x=rng.random((80, 1, 6, 6), np.float32), y=np.arange(80) % 4)
    scenario = leak_scenario({"data.name": "files", "data.path": tmp_path / "own.npz"})
    leak = leaks(simulate(scenario, tmp_path / "run"))[0]
    assert leak.keys() == {"label_error", "blind_label_error", "images", "psnr_db", "blind_psnr_db"}


def test_private_data_is_not_scored_under_encryption(tmp_path):
    run = simulate(leak_scenario({"security.encrypt": True}), tmp_path, task=private_pictures())
    assert leaks(run) == [None] * 4
    assert run.summary["label_inference"] is None


def test_a_regression_is_read_but_not_scored(tmp_path):
    inputs = torch.linspace(-1, 1, 16).view(8, 2)
    task = own_task(lambda: nn.Linear(2, 1), inputs, inputs.sum(1, keepdim=True), loss=nn.functional.mse_loss)
    run = simulate(leak_scenario(), tmp_path, task=task)
    assert run.summary["updates_read_by_eavesdroppers"] == 3
    assert leaks(run) == [None] * 4


def test_tokens_give_away_labels_but_are_not_inverted(tmp_path):
    def model():
        return nn.Sequential(nn.Embedding(32, 4), nn.Flatten(), nn.Linear(16, 3))

    task = own_task(model, torch.arange(32).view(8, 4), torch.zeros(8, dtype=torch.long))
    leak = leaks(simulate(leak_scenario(), tmp_path, task=task))[0]
    assert leak.keys() == {"label_error", "blind_label_error"}
    assert leak["label_error"] < 0.2


def test_a_model_that_defeats_the_attack_does_not_end_the_run(tmp_path):
    class Fussy(nn.Linear):
        def forward(self, inputs):
            if not inputs.any():
                raise ValueError("no blanks")
            return super().forward(inputs)

    run = simulate(
        leak_scenario(), tmp_path, task=own_task(lambda: Fussy(2, 2), torch.ones(8, 2), torch.arange(8) % 2)
    )
    assert leaks(run)[0] == {"problem": "ValueError: no blanks"}


def test_an_update_that_is_not_finite_tells_nothing(tmp_path):
    leak = leaks(simulate(leak_scenario({"faults.kind": "nan", "faults.drones": ["alpha"]}), tmp_path))[0]
    assert leak["problem"] == "not finite"
    assert leak["label_error"] == leak["blind_label_error"]


LISTEN = """
import sys
from aerial_fl.hosting.cast import cast_eavesdroppers
from aerial_fl.protocol.messages import Downlink, Model, Reception, Upload
from aerial_fl.protocol.sealing import Link, new_key
from aerial_fl.roles.kit import Kit
from aerial_fl.scenario import load_scenario

link = Link("alpha", new_key())
hear, hear_downlink = cast_eavesdroppers(Kit(load_scenario("demo")))[0].routes().values()
hear_downlink(Downlink(1, payload=link.seal(Model(1))))
(step,) = hear(Reception("alpha", 1, "update", 9.0, 1e6, payload=link.seal(Upload(1, "update"))))
print(step.message.decoded, step.message.read, "torch" in sys.modules)
"""


def test_an_eavesdropper_with_nothing_to_read_needs_no_torch():
    assert subprocess.check_output([sys.executable, "-c", LISTEN], text=True) == "True False False\n"
