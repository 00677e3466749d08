"""Small scenarios, and ways to run them as a user would."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

from aerial_fl.scenario import dump_scenario, load_scenario

TINY = {
    "rounds": 3,
    "fleet.count": 3,
    "task.model": "small_cnn",
    "data.samples_per_drone": 40,
    "data.validation_samples": 64,
    "training.epochs": 1,
    "training.engine": "reference",
    "timing.evaluate_every": 0,
    "admission.policy": "informed",
    "aggregation.rule": "inverse_probability",
    "faults.kind": "none",
}


def tiny(overrides=None):
    """The demo's first three drones, with very little to learn."""
    return load_scenario("demo", TINY | (overrides or {}))


def saved(scenario, folder):
    path = folder / "scenario-under-test.yaml"
    path.write_text(dump_scenario(scenario))
    return path


def command(*arguments):
    return [sys.executable, "-m", "aerial_fl", *map(str, arguments)]


def cli(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, check=False, **options)


@contextmanager
def start(*arguments, **options):
    """The command in a session of its own. Whatever is left of it at the end is killed."""
    process = psutil.Popen(command(*arguments), start_new_session=True, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            for leftover in [*process.children(recursive=True), process]:
                leftover.kill()
            process.wait()


def survivors(processes, within_s=15):
    """Those of the processes that are still running after a while."""

    def running():
        alive = []
        for process in processes:
            try:
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(process)
            except psutil.NoSuchProcess:
                pass
        return alive

    deadline = time.monotonic() + within_s
    while running() and time.monotonic() < deadline:
        time.sleep(0.1)
    return running()


def records(folder):
    path = folder / "rounds.jsonl"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def outcomes(record):
    return [drone["outcome"] for drone in record["drones"]]


def wait_until(condition, within_s=120):
    deadline = time.monotonic() + within_s
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
