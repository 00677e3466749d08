import json
import os
import resource
import shutil
from pathlib import Path

import pytest
from swarms import cli, records, saved, summary, tiny

from aerial_fl import InputError, RunFolder, load_scenario, simulate

STORED = Path(__file__).parent / "format-1"
REMEMBERING = {
    "rounds": 4,
    "admission.policy": "adaptive",
    "aggregation.rule": "resilient",
    "faults.kind": "drift",
    "faults.share": 0.4,
}


def stop_after(round):
    def watch(record):
        if record["round"] == round:
            raise KeyboardInterrupt

    return watch


def timeless(folder):
    return [{key: value for key, value in record.items() if key != "wall_s"} for record in records(folder)]


@pytest.fixture
def cut_off(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        simulate(tiny(REMEMBERING), tmp_path / "run", on_round=stop_after(2))
    return tmp_path / "run"


def test_a_resumed_run_equals_an_unbroken_one_even_with_a_half_written_round(cut_off, tmp_path):
    assert (summary(cut_off)["status"], summary(cut_off)["rounds_completed"]) == ("interrupted", 2)
    with (cut_off / "rounds.jsonl").open("a") as file:
        file.write('{"round": 3, "unsaved": true}\n{"round": 4, "dro')
    resumed = simulate(tiny(REMEMBERING), cut_off, resume=True)
    unbroken = simulate(tiny(REMEMBERING), tmp_path / "unbroken")
    assert resumed.summary["model_sha256"] == unbroken.summary["model_sha256"]
    assert timeless(cut_off) == timeless(tmp_path / "unbroken")


def test_resuming_with_another_scenario_names_the_difference(cut_off):
    with pytest.raises(InputError, match=r"fleet\.drones\.1\.trust was null, and is now 0\.5"):
        simulate(tiny(REMEMBERING | {"fleet.drones.1.trust": 0.5}), cut_off, resume=True)
    assert len(records(cut_off)) == 2


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:100])])
def test_a_lost_checkpoint_is_named_and_no_round_is_thrown_away(cut_off, damage):
    damage(cut_off / "checkpoint.safetensors")
    with pytest.raises(InputError, match=r"checkpoint\.safetensors is (missing|damaged)"):
        simulate(tiny(REMEMBERING), cut_off, resume=True)
    assert len(records(cut_off)) == 2


def test_a_folder_in_use_is_refused(cut_off):
    with RunFolder(cut_off).locked(), pytest.raises(InputError, match="in use"):
        simulate(tiny(REMEMBERING), cut_off, resume=True)


@pytest.mark.parametrize("resume", [False, True])
def test_a_folder_with_other_files_is_never_written_to(tmp_path, resume):
    (tmp_path / "scenario.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"is not empty|is not a run folder"):
        simulate(tiny(), tmp_path, resume=resume)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"scenario.yaml": "mine"}


def test_runs_without_a_folder_each_get_their_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len({RunFolder.create(tiny(), None, "demo", {}).path for _ in range(3)}) == 3


def test_a_write_that_fails_is_named_and_leaves_the_checkpoint_whole(cut_off, tmp_path):
    checkpoint = (cut_off / "checkpoint.safetensors").read_bytes()
    limit = (len(checkpoint) // 2,) * 2
    arguments = ("simulate", saved(tiny(REMEMBERING), tmp_path), "--out", cut_off, "--resume")
    result = cli(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert result.returncode == 1
    assert result.stderr == f"Error: cannot write {cut_off}/checkpoint.safetensors: {os.strerror(27)}\n"
    assert (cut_off / "checkpoint.safetensors").read_bytes() == checkpoint
    assert not list(cut_off.glob(".*partial"))
    assert simulate(tiny(REMEMBERING), cut_off, resume=True).summary["rounds_completed"] == 4


def test_a_later_format_is_refused_by_name(cut_off):
    (cut_off / "run.json").write_text(json.dumps({"format_version": 2, "id": "a"}))
    with pytest.raises(InputError, match="has format version 2"):
        RunFolder(cut_off)


def test_a_stored_folder_of_format_1_opens_and_resumes(tmp_path):
    folder = RunFolder(shutil.copytree(STORED, tmp_path / "run"))
    before = list(folder.rounds())
    assert (len(before), folder.summary()["status"]) == (2, "interrupted")
    run = simulate(load_scenario(folder.path / "scenario.yaml"), folder.path, resume=True)
    after = list(run.folder.rounds())
    assert (len(after), after[:2]) == (4, before)
    assert after[2]["time_s"] == pytest.approx(before[1]["time_s"] + before[1]["duration_s"])
    assert after[2]["drones"][0]["battery_j"] < before[1]["drones"][0]["battery_j"]
