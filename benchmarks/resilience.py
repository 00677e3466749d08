"""What the default admission and rule cost: on a `benchmark` round, and as the fleet grows.

python benchmarks/resilience.py
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from aerial_fl.learning.learner import Learner
from aerial_fl.policy.admission import make_admission
from aerial_fl.policy.aggregation import make_rule
from aerial_fl.policy.aggregation.base import Uploads
from aerial_fl.scenario import load_scenario
from aerial_fl.simulation import simulate

DEFAULTS = {"admission.policy": "adaptive", "aggregation.rule": "resilient"}
REPEATS = 3
FLEETS = (100, 1_000, 10_000)


def round_s(changes: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run = simulate(load_scenario("benchmark", changes), out=Path(folder) / "run")
        return run.summary["seconds_per_round"]


def policies_cpu_s(learner: Learner, count: int) -> float:
    """Of a round of made-up uploads, validation included."""
    scenario = load_scenario("benchmark", {**DEFAULTS, "fleet.count": count})
    rule, admission = make_rule(scenario), make_admission(scenario)
    model, ones, seconds = learner.initial_weights(), np.ones(count), []
    honest = learner.train_on_validation(model, 1) - model
    updates = np.random.default_rng(0).standard_normal((count, learner.size), np.float32)
    updates *= honest.std()
    updates += honest
    for round in range(1, 2 + REPEATS):
        uploads = Uploads(round, model, learner.size, np.arange(count), updates, ones, ones, ones, ones)
        start_s = time.process_time()
        admission.refusals(round, ones > 0)
        admission.observe(uploads, rule.aggregate(uploads, learner), learner)
        seconds.append(time.process_time() - start_s)
    return median(seconds[1:])


def main() -> None:
    pairs = [(round_s({}), round_s(DEFAULTS)) for _ in range(REPEATS)]
    plain_s, ours_s = map(median, zip(*pairs, strict=True))
    print(f"A round: FedAvg {plain_s:.3f} s, resilient {ours_s:.3f} s, {ours_s / plain_s - 1:+.0%}")
    learner = Learner(load_scenario("benchmark"))
    for count in FLEETS:
        print(f"{count:>6,} drones: {policies_cpu_s(learner, count):.3f} s of CPU in the policies")
    learner.close()


if __name__ == "__main__":
    main()
