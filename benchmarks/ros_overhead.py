"""What ROS 2 adds to a round of 16 drones, and what an idle drone costs.

Each drone trains the benchmark's CNN on one batch, so a round is nearly all overhead. The same
rounds' training alone, on all cores, is taken off.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aerial_fl import load_scenario
from aerial_fl.learning.learner import Learner
from aerial_fl.learning.types import TrainingRequest

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from swarms import records, saved, start

ROUNDS = 100
IDLE_S = 20
SETTINGS = {
    "rounds": 10_000,
    "fleet.count": 16,
    "fleet.battery_j": 1e9,
    "data.name": "mnist_sample",
    "data.samples_per_drone": 20,
    "training.epochs": 1,
    "training.engine": "reference",
    "training.device": "cpu",
}


def training_s(scenario):
    learner, times_s = Learner(scenario), []
    for number in range(1, ROUNDS):
        requests = [TrainingRequest(drone, number, learner.initial_weights()) for drone in scenario.drones]
        began_s = time.perf_counter()
        learner.train(requests)
        times_s.append(time.perf_counter() - began_s)
    return statistics.median(times_s)


def main(folder):
    scenario, out = load_scenario("benchmark", SETTINGS), folder / "run"
    with start("run", saved(scenario, folder), "--out", out, stdout=subprocess.DEVNULL) as launcher:
        while len(records(out)) < ROUNDS:
            assert launcher.poll() is None
            time.sleep(3)
        round_s = statistics.median(record["wall_s"] for record in records(out))
        # With one drone frozen, the fog waits for it and the others idle.
        frozen, *drones = (child for child in launcher.children() if "--drone" in " ".join(child.cmdline()))
        frozen.send_signal(signal.SIGSTOP)
        time.sleep(2)
        before_s = [sum(drone.cpu_times()[:2]) for drone in drones]
        time.sleep(IDLE_S)
        idle = max(sum(drone.cpu_times()[:2]) - was_s for drone, was_s in zip(drones, before_s, strict=True))
        frozen.send_signal(signal.SIGCONT)
        launcher.terminate()
        launcher.wait()
    alone_s = training_s(scenario)
    print(f"A round: {round_s * 1e3:.0f} ms, of which training is {alone_s * 1e3:.0f} ms")
    print(f"Beyond training: {(round_s - alone_s) * 1e3:.0f} ms")
    print(f"The busiest idle drone: {idle / IDLE_S:.1%} of a core")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = scratch
        main(Path(scratch))
