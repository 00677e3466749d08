"""An average that corrects drift, makes up for lost uploads and leaves poisoned ones out."""

from collections.abc import Mapping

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

BROKEN_LOSS = 1e30


class Resilient(Rule):
    """docs/resilience.md explains each step. It never reads a trust score."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._screening = Screening(len(scenario.drones))
        self._memory = Memory()
        self._appeals = Appeals(len(scenario.drones))
        self._best: Vector = np.zeros(0)
        self._best_score = Score(np.inf, -np.inf)

    def aggregate(self, uploads: Uploads, workbench: Workbench) -> Aggregate:
        if not self._best.size:
            self._consider(uploads.model, workbench.validate(uploads.model))
        drifts = remove_drift(uploads)
        findings = self._screening.examine(uploads, workbench)
        for row in np.flatnonzero(findings.length > MAX_LENGTH):
            uploads.updates[row, : uploads.parameter_count] *= MAX_LENGTH / findings.length[row]

        kept_weights, kept = self._memory.recall(uploads)
        shortening = np.minimum(1, ratio(MAX_LENGTH * findings.typical_length, lengths(kept)))
        stand_ins = workbench.combine(kept_weights * shortening, kept)
        ages, boosts = self._memory.plan(uploads)
        # A count above the median is not believed, so overstating it gains nothing over half of the fleet.
        full_weights = boosts * np.minimum(uploads.samples, lower_median(uploads.asked_samples))

        def average(rejected: Mapping[int, str]) -> tuple[Vector, NDArray[np.float64], float]:
            weights = full_weights.copy()
            weights[list(rejected)] = 0
            total = float(weights.sum() + kept_weights.sum()) or 1.0
            step = workbench.combine(weights / total, uploads.updates)
            step[: uploads.parameter_count] += stand_ins / total
            # Buffers say nothing of the heading, so they go unscreened. A minority cannot bend a median.
            buffers = uploads.updates[weights > 0, uploads.parameter_count :]
            step[uploads.parameter_count :] = np.median(buffers, axis=0) if buffers.size else 0
            return uploads.model + step, weights, total

        model, weights, total = average(findings.suspects)
        rejected, gains = self._appeals.hear(uploads, findings, model, workbench)
        if len(rejected) < len(findings.suspects):
            model, weights, total = average(rejected)

        score = workbench.validate(model)
        if score.loss < BROKEN_LOSS and np.isfinite(model).all():
            self._consider(model, score)
            self._screening.follow(model - uploads.model)
            self._memory.keep(uploads, ages, weights)
        else:
            model, weights = uploads.model, 0 * weights
        evidence = {
            "drift": drifts,
            "length": findings.length,
            "agreement": findings.agreement,
            "standing": findings.standing,
            "appeal_gain": gains,
        }
        return Aggregate(model, weights / total, rejected, evidence, saved=self._best)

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
