"""An average that corrects drift, makes up for lost uploads and leaves poisoned ones out."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.types import Score, Vector
from aerial_fl.policy.aggregation.appeals import Appeals
from aerial_fl.policy.aggregation.base import Aggregate, Rule, State, Uploads, Workbench
from aerial_fl.policy.aggregation.drift import remove_drift
from aerial_fl.policy.aggregation.memory import Memory
from aerial_fl.policy.aggregation.screening import MAX_LENGTH, Screening
from aerial_fl.policy.aggregation.vectors import lengths, lower_median, ratio
from aerial_fl.scenario import Scenario

MAX_HELPFUL_LENGTH = 8
"""In typical lengths. It replaces `MAX_LENGTH` in a round where that lowers the validation loss, since a
drone with data that nobody else has must outweigh all the others on it."""
BROKEN_LOSS = 1e30


class _Average(NamedTuple):
    model: Vector
    score: Score
    weights: NDArray[np.float64]
    """(n,) In samples; 0 for an upload that was turned away."""
    shares: NDArray[np.float64]
    """(n,) The factor on each update in the step."""


class Resilient(Rule):
    """docs/resilience.md explains each step. It never reads a trust score."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._screening = Screening(len(scenario.drones))
        self._memory = Memory(len(scenario.drones))
        self._appeals = Appeals(len(scenario.drones))
        self._best: Vector = np.zeros(0)
        self._best_score = Score(np.inf, -np.inf)

    def aggregate(self, uploads: Uploads, workbench: Workbench) -> Aggregate:
        if not self._best.size:
            self._consider(uploads.model, workbench.validate(uploads.model))
        drifts = remove_drift(uploads)
        findings = self._screening.examine(uploads, workbench)
        stand_in_weights, stand_ins = self._memory.recall(uploads)
        shortening = np.minimum(1, ratio(MAX_LENGTH * findings.typical_length, lengths(stand_ins)))
        stand_in_sum = workbench.combine(stand_in_weights * shortening, stand_ins)
        ages, boosts = self._memory.plan(uploads)
        # A count above the median is not believed, so overstating it gains nothing over half of the fleet.
        full_weights = boosts * np.minimum(uploads.samples, lower_median(uploads.asked_samples))

        def average(rejected: Collection[int], max_length: float) -> _Average:
            weights = full_weights.copy()
            weights[list(rejected)] = 0
            total = float(weights.sum() + stand_in_weights.sum()) or 1.0
            shares = weights / total * findings.shortening(max_length)
            step = workbench.combine(shares, uploads.updates)
            step[: uploads.parameter_count] += stand_in_sum / total
            # Buffers say nothing of the heading, so they go unscreened. A minority cannot bend a median.
            buffers = uploads.updates[weights > 0, uploads.parameter_count :]
            step[uploads.parameter_count :] = np.median(buffers, axis=0) if buffers.size else 0
            model = uploads.model + step
            return _Average(model, workbench.validate(model), weights, shares)

        chosen = average(findings.suspects, MAX_LENGTH)
        rejected, gains = self._appeals.hear(uploads, findings, chosen.model, chosen.score.loss, workbench)
        if len(rejected) < len(findings.suspects):
            chosen = average(rejected, MAX_LENGTH)
        if (findings.length[chosen.weights > 0] > MAX_LENGTH).any():
            chosen = min(chosen, average(rejected, MAX_HELPFUL_LENGTH), key=lambda each: each.score.loss)

        model, score, weights, shares = chosen
        if score.loss < BROKEN_LOSS and np.isfinite(model).all():
            self._consider(model, score)
            self._screening.follow(model - uploads.model)
            self._memory.keep(uploads, ages, weights)
        else:
            model, shares = uploads.model, 0 * shares
        evidence = {
            "drift": drifts,
            "length": findings.length,
            "agreement": findings.agreement,
            "standing": findings.standing,
            "appeal_gain": gains,
        }
        return Aggregate(model, shares, rejected, evidence, saved=self._best, judges_honesty=True)

    def state(self) -> State:
        return {
            **self._screening.state(),
            **self._memory.state(),
            **self._appeals.state(),
            "best": self._best,
            "best_score": np.array([self._best_score.loss, self._best_score.accuracy]),
        }

    def restore(self, state: State) -> None:
        self._screening.restore(state)
        self._memory.restore(state)
        self._appeals.restore(state)
        self._best, self._best_score = state["best"], Score(*state["best_score"].tolist())

    def _consider(self, model: Vector, score: Score) -> None:
        if (score.accuracy, -score.loss) >= (self._best_score.accuracy, -self._best_score.loss):
            self._best, self._best_score = model, score
