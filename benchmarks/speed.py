"""Times whole rounds of the `benchmark` preset, and prints the tables of docs/performance.md.

    python benchmarks/speed.py [--peers-python PYTHON] [peers] [models] [scale] [breakdown] [gpu]

The peers need `flwr[simulation]` and `pfl[pytorch]`, which may be in another environment. Every run is a
process of its own, and its time is the median of its rounds after the first.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import joblib
import numpy as np

from aerial_fl.learning.learner import Learner
from aerial_fl.scenario import Scenario, dump_scenario, load_scenario

HERE = Path(__file__).resolve().parent
CORES = joblib.cpu_count()
SIZES = [(30, 400), (120, 100), (500, 40)]
PLAIN_LOOP = [sys.executable, str(HERE / "peers/plain_loop.py")]
IMPORT_PATH = os.pathsep.join(filter(None, [str(HERE.parent), os.environ.get("PYTHONPATH")]))

Table = Iterable[list[str]]


@dataclass(frozen=True)
class Result:
    round_s: float
    accuracy: float
    peak_gb: float = 0.0
    training_s: float = 0.0
    sealing_s: float = 0.0

    def __str__(self) -> str:
        return f"{self.round_s:.3g} s ({self.accuracy:.1%})"


def run(command: list[str], folder: Path) -> Result:
    """Run a command that takes `folder` as its last argument and leaves result.json there."""
    environment = os.environ | {"PYTHONPATH": IMPORT_PATH}
    with (folder / "log").open("w") as log:
        process = subprocess.run([*command, str(folder)], stdout=log, stderr=log, env=environment)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{(folder / 'log').read_text()[-3000:]}")
    result = json.loads((folder / "result.json").read_text())
    (folder / "result.json").unlink()
    return Result(**{k: statistics.median(v) if isinstance(v, list) else v for k, v in result.items()})


def ours(scenario: Scenario) -> Result:
    return _simulate(dump_scenario(scenario))


@cache
def _simulate(scenario_yaml: str) -> Result:
    """Tables that need the same run share it."""
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "scenario.yaml").write_text(scenario_yaml)
        return run([sys.executable, str(HERE / "timed_run.py")], Path(name))


@contextmanager
def workload(scenario: Scenario, channels_last: bool = False) -> Iterator[Path]:
    """A folder from which the peers get the very samples and initial model that we train."""
    with tempfile.TemporaryDirectory() as name, closing(Learner(scenario)) as learner:
        folder, test = Path(name), learner.task.test_data()
        shares = [learner.samples(drone) for drone in scenario.drones]
        for part in ("inputs", "targets"):
            np.save(folder / part, np.stack([getattr(share, part) for share in shares]))
            np.save(folder / f"test_{part}", getattr(test, part))
        state = learner.module(learner.initial_weights()).cpu().state_dict()
        np.savez(folder / "initial", **state)
        settings = scenario.training.model_dump() | {"rounds": scenario.rounds, "model": scenario.task.model}
        (folder / "settings.json").write_text(json.dumps(settings | {"channels_last": channels_last}))
        yield folder


class Benchmarks:
    def __init__(self, peers_python: str, rounds: int, data: str | None) -> None:
        self._python, self._common = peers_python, {"rounds": rounds, "data.path": data}

    def scenario(self, drones: int, samples: int, model: str = "cnn", device: str = "cpu") -> Scenario:
        sizes = {"fleet.count": drones, "data.samples_per_drone": samples}
        return load_scenario(
            "benchmark", self._common | sizes | {"task.model": model, "training.device": device}
        )

    def peers(self) -> Table:
        """Each peer tries its settings at the first size, and keeps the fastest."""
        flower, pfl = ([self._python, str(HERE / f"peers/with_{name}.py")] for name in ("flower", "pfl"))
        torchrun = [self._python, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
        settings = {
            "Flower": {"one core a client": [*flower, str(CORES), "1"]},
            "pfl": {"one process": pfl, "a process a core": [*torchrun, f"--nproc-per-node={CORES}", pfl[1]]},
            "Plain loop": {"all cores": PLAIN_LOOP},
        }
        yield ["Drones x samples", "aerial_fl", *settings, "Against the faster peer", "Against the loop"]
        for size, channels_last in [*((size, False) for size in SIZES), (SIZES[0], True)]:
            scenario, best = self.scenario(*size), {}
            with workload(scenario, channels_last) as folder:
                for peer, commands in settings.items():
                    tried = {setting: run(command, folder) for setting, command in commands.items()}
                    fastest = min(tried, key=lambda setting: tried[setting].round_s)
                    settings[peer], best[peer] = {fastest: commands[fastest]}, tried[fastest]
            own = ours(scenario)
            peer_s, loop_s = min(best["Flower"].round_s, best["pfl"].round_s), best["Plain loop"].round_s
            ratios = [f"{other_s / own.round_s:.1f}x" for other_s in (peer_s, loop_s)]
            label = "{} x {}".format(*size) + ", the others' model made channels-last" * channels_last
            yield [label, str(own), *map(str, best.values()), *ratios]
        yield ["Settings", "defaults", *(setting for kept in settings.values() for setting in kept), "", ""]

    def models(self) -> Table:
        return self._against_the_loop([self.scenario(*SIZES[0], name) for name in ("mlp", "batchnorm_cnn")])

    def gpu(self) -> Table:
        return self._against_the_loop([self.scenario(*size, device="cuda") for size in SIZES])

    def scale(self) -> Table:
        yield ["Drones x samples", "Round", "Time a drone", "Against 1,000", "Peak memory"]
        results = {drones: ours(self.scenario(drones, 5)) for drones in (1_000, 10_000)}
        each_ms = {drones: 1000 * result.round_s / drones for drones, result in results.items()}
        for drones, result in results.items():
            times = [
                f"{result.round_s:.3g} s",
                f"{each_ms[drones]:.2f} ms",
                f"{each_ms[drones] / each_ms[1_000]:.2f}x",
            ]
            yield [f"{drones:,} x 5", *times, f"{result.peak_gb:.2f} GB"]

    def breakdown(self) -> Table:
        yield ["Drones x samples", "Round", "Training", "Encryption and framing", "All else"]
        for size in (SIZES[0], SIZES[-1]):
            result = ours(self.scenario(*size))
            parts_s = [
                result.training_s,
                result.sealing_s,
                result.round_s - result.training_s - result.sealing_s,
            ]
            yield [
                "{} x {}".format(*size),
                f"{result.round_s:.3g} s",
                *(f"{s / result.round_s:.1%}" for s in parts_s),
            ]

    def _against_the_loop(self, scenarios: list[Scenario]) -> Table:
        yield ["Model", "Drones x samples", "aerial_fl", "Plain loop", "Ratio"]
        for scenario in scenarios:
            with workload(scenario) as folder:
                loop = run(PLAIN_LOOP, folder)
            own, size = ours(scenario), f"{len(scenario.drones)} x {scenario.data.samples_per_drone}"
            yield [
                f"`{scenario.task.model}`",
                size,
                str(own),
                str(loop),
                f"{loop.round_s / own.round_s:.1f}x",
            ]


def show(table: Callable[[], Table]) -> None:
    for index, row in enumerate(table()):
        print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|" if index == 0 else "|", flush=True)
    print()


def main() -> None:
    on_cpu = ["peers", "models", "scale", "breakdown"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", default=on_cpu, help="by default all but gpu")
    parser.add_argument("--peers-python", default=sys.executable, help="an interpreter with Flower and pfl")
    parser.add_argument("--rounds", type=int, default=3, help="rounds in each run, the first one untimed")
    parser.add_argument("--data", help="MNIST's folder; by default it is downloaded")
    options = parser.parse_args()
    if options.rounds < 2 or not {*options.tables} <= {*on_cpu, "gpu"}:
        parser.error(f"give at least 2 rounds, and tables from: {', '.join(on_cpu)}, gpu")
    benchmarks = Benchmarks(options.peers_python, options.rounds, options.data)
    for name in options.tables:
        show(getattr(benchmarks, name))


if __name__ == "__main__":
    main()
