"""The methods that are compared on the `trust_paper` preset, and what is measured of each run."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from aerial_fl.errors import RunError
from aerial_fl.roles.faults import Faults
from aerial_fl.scenario import Scenario, load_scenario
from aerial_fl.simulation.sweep import Result, run_many

Changes = Mapping[str, Any]
Key = TypeVar("Key", bound=tuple[Hashable, ...])

SEEDS = range(5)
RESILIENT: Changes = {"admission.policy": "adaptive", "aggregation.rule": "resilient"}
FLAWLESS: Changes = {
    "admission.policy": "aggressive",
    "aggregation.rule": "fedavg",
    "channel.model": "ideal",
    "power.rate": "capacity",
}
"""Federated averaging with no upload lost."""
ORACLE: Changes = {**FLAWLESS, "faults.kind": "none", "fleet.trust_beta": None}
QUICK: Changes = {
    "data.name": "mnist_sample",
    "data.samples_per_drone": 64,
    "data.validation_samples": 256,
    "training.learning_rate": 0.03,
}
"""A third of the data, with steps three times as long."""

_TURNED_AWAY = {"rejected", "distrusted", "risky"}


@dataclass(frozen=True)
class Measured:
    accuracy: dict[int, float]
    """Test accuracy in percent, by round."""
    turned_away: float
    """Percent of the uploads of drones without a fault, counting those that admission refused."""


def measure_all(runs: Mapping[Key, Changes], out: Path) -> dict[Key, Measured]:
    """Run `trust_paper` with each set of changes. Runs that `out` already holds are not repeated."""
    preset = load_scenario("trust_paper")
    scenarios = {key: load_scenario(preset, changes) for key, changes in runs.items()}
    results = run_many(((" ".join(map(str, key)), each) for key, each in scenarios.items()), out)
    for label, result in results.items():
        if result.status == "failed":
            raise RunError(f"the run {label!r} failed: {result.error}")
    return {
        key: measure(scenario, result)
        for (key, scenario), result in zip(scenarios.items(), results.values(), strict=True)
    }


def measure(scenario: Scenario, result: Result) -> Measured:
    faults = Faults(scenario)
    honest = [drone.index for drone in scenario.drones if not faults.faulty(drone)]
    accuracy, counted, turned_away = {}, 0, 0
    for record in result.folder.rounds():
        if "test_accuracy" in record:
            accuracy[record["round"]] = 100 * record["test_accuracy"]
        outcomes = [record["drones"][place]["outcome"] for place in honest]
        counted += outcomes.count("aggregated")
        turned_away += sum(outcome in _TURNED_AWAY for outcome in outcomes)
    # A run that stopped early, such as Conservative with no authenticated drone, keeps its last model.
    every = scenario.timing.evaluate_every
    for round in (*range(every, scenario.rounds, every), scenario.rounds):
        accuracy.setdefault(round, 100 * result.summary["test_accuracy"])
    return Measured(accuracy, 100 * turned_away / max(1, counted + turned_away))
