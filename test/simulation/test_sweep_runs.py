import signal
import subprocess
import time

import psutil
import pytest
from swarms import command, survivors, tiny
from sweep_cases import TINY_OPTIONS, read_csv

from aerial_fl.errors import InputError
from aerial_fl.scenario import load_scenario
from aerial_fl.simulation import simulate
from aerial_fl.simulation.sweep import run_many
from aerial_fl.simulation.sweep.store import Store

FRAGILE_TASK = """
import os, pathlib, torch

class Model(torch.nn.Sequential):
    def __init__(self):
        super().__init__(torch.nn.Flatten(), torch.nn.Linear(784, 10))

def task(scenario):
    if os.getpid() != {driver} and not pathlib.Path({mended!r}).exists():
        if scenario.seed == 1:
            os.kill(os.getpid(), 9)
        if scenario.seed == 2:
            raise OSError("no luck")
    return Model()
"""


def written_ns(result):
    return result.folder.model_file.stat().st_mtime_ns


def test_a_batch_outlives_failures_and_repeats_only_them(tmp_path):
    mended = tmp_path / "mended"
    (tmp_path / "task.py").write_text(FRAGILE_TASK.format(driver=psutil.Process().pid, mended=str(mended)))
    runs = [
        (f"s{seed}", tiny({"seed": seed, "task.function": f"{tmp_path}/task.py:task"})) for seed in range(4)
    ]
    children = set(psutil.Process().children())

    first = run_many(runs, tmp_path / "out", workers=2)
    assert [result.status for result in first.values()] == ["completed", "failed", "failed", "completed"]
    assert "worker process died (Killed" in first["s1"].error
    assert "no luck" in first["s2"].error
    assert set(psutil.Process().children()) <= children

    mended.touch()
    before_ns = written_ns(first["s3"])
    second = run_many([*runs, ("the same again", runs[1][1])], tmp_path / "out", workers=1)
    assert {result.status for result in second.values()} == {"completed"}
    assert written_ns(second["s3"]) == before_ns
    assert second["the same again"] == second["s1"]
    assert (
        second["s2"].summary["model_sha256"]
        == simulate(runs[2][1], tmp_path / "alone").summary["model_sha256"]
    )


def test_tasks_with_neighbours_of_one_name_each_get_their_own(tmp_path):
    for name, bias in ("a", True), ("b", False):
        (tmp_path / name / "parts").mkdir(parents=True)
        (tmp_path / name / "parts/bias.py").write_text(f"BIAS = {bias}")
        (tmp_path / name / "layers.py").write_text("from parts.bias import BIAS")
        (tmp_path / name / "task.py").write_text(
            "from layers import BIAS\nfrom torch import nn\n"
            "def task(scenario): return nn.Sequential(nn.Flatten(), nn.Linear(784, 10, BIAS))"
        )
    runs = [(name, tiny({"task.function": f"{tmp_path}/{name}/task.py:task"})) for name in "ab"]
    results = run_many(runs, tmp_path / "out", workers=1)
    assert [b"1.bias" in result.folder.model_file.read_bytes() for result in results.values()] == [
        True,
        False,
    ]


def test_a_run_is_filed_under_all_that_decides_it(tmp_path):
    for name in ("data", "parts", "linked"):
        (tmp_path / name).mkdir()
    (tmp_path / "data/car").symlink_to("../linked")
    (tmp_path / "linked/loop").symlink_to("../data")
    code = {"task.py": "import net", "net.py": "from parts import head", "parts/head.py": "", "plot.py": ""}
    for name, text in (code | {"data/a.npz": ""}).items():
        (tmp_path / name).write_text(text)
    base = tiny(
        {"task.function": f"{tmp_path}/task.py:task", "data.name": "files", "data.path": tmp_path / "data"}
    )

    def folder(scenario=base):
        return Store(tmp_path / "out").job("../same label", scenario).folder

    seen = [folder(), folder(load_scenario(base, {"training.epochs": 3}))]
    (tmp_path / "plot.py").write_text("# unrelated")
    assert folder() == seen[0]
    for name in ("task.py", "net.py", "parts/head.py", "data/a.npz", "data/b.npz", "linked/c.png"):
        with (tmp_path / name).open("a") as file:
            file.write(" # changed")
        seen.append(folder())
    assert len(set(seen)) == 8
    assert {path.parent for path in seen} == {tmp_path / "out/runs"}


def test_one_sweep_at_a_time_has_a_folder(tmp_path):
    with Store(tmp_path).locked(), pytest.raises(InputError, match="in use"):
        run_many([("a", tiny())], tmp_path)


def test_an_interrupted_sweep_leaves_no_process_and_goes_on_to_the_same_result(tmp_path):
    out = tmp_path / "out"
    sweep = command(
        "sweep", "demo", *TINY_OPTIONS, "--set=rounds=25", "--seeds=2", "--workers=1", "--out", out
    )

    def saved():
        return [
            line
            for file in out.glob("runs/seed-0-*/rounds.jsonl")
            for line in file.read_text().split("\n")[:-1]
        ]

    for ending, status in (signal.SIGINT, 130), (signal.SIGKILL, -9):
        wanted = len(saved()) + 2
        with subprocess.Popen(sweep) as driver:
            while len(saved()) < wanted:
                assert driver.poll() is None
                time.sleep(0.01)
            (worker,) = psutil.Process(driver.pid).children()
            driver.send_signal(ending)
        assert driver.returncode == status
        assert not survivors([worker])

    begun = saved()[:-1]
    assert len(begun) < 24
    shown = subprocess.run(sweep, check=True, capture_output=True, text=True).stdout
    assert saved()[: len(begun)] == begun
    rows = read_csv(out / "results.csv")
    assert (
        rows[0]["model_sha256"]
        == simulate(tiny({"rounds": 25, "task.model": "logistic"}), tmp_path / "alone").summary[
            "model_sha256"
        ]
    )
    mean = sum(float(row["test_accuracy"]) for row in rows) / 2
    assert float(read_csv(out / "means.csv")[0]["mean"]) == pytest.approx(mean)
    assert " ± " in shown
    assert "2 runs" in (out / "report.html").read_text()
