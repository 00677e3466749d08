"""Turns a round's uploads into the next model. Its methods are slow, so they run as jobs."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from aerial_fl.errors import RunError
from aerial_fl.learning.types import Score, Vector
from aerial_fl.policy.admission.base import Admission
from aerial_fl.policy.aggregation.base import Rule, Uploads
from aerial_fl.protocol.codec import Dropped
from aerial_fl.protocol.vectors import unpack_vector
from aerial_fl.roles.fog.round import Round
from aerial_fl.roles.fog.state import Progress, Snapshot
from aerial_fl.roles.kit import Kit

_REMEMBERED_SCORES = 4


class Merger:
    """It is also the policies' workbench, which shows them the validation set and never the test set."""

    def __init__(self, kit: Kit, rule: Rule, admission: Admission, resumed: Snapshot | None) -> None:
        self.admission = admission
        self.model = self.saved = kit.learner.initial_weights()
        self.train_on_validation, self.combine = kit.learner.train_on_validation, kit.learner.combine
        self._kit, self._rule = kit, rule
        self._scores: list[tuple[Vector, Score]] = []
        if resumed:
            self.model, self.saved = resumed.model, resumed.saved
            rule.restore(resumed.rule)
            admission.restore(resumed.admission)

    def snapshot(self, progress: Progress) -> Snapshot:
        return Snapshot(progress, self.model, self.saved, self._rule.state(), self.admission.state())

    def validate(self, weights: Vector) -> Score:
        for known, score in self._scores:
            if known is weights:
                return score
        score = self._kit.learner.validate(weights)
        self._scores = [(weights, score), *self._scores][:_REMEMBERED_SCORES]
        return score

    def mean_gradient(self, round: Round, payloads: dict[int, bytes], dropped: Counter[str]) -> Vector | None:
        """Eq. 2 of the power control paper, with drones weighted by their samples, as their models are."""
        learner = self._kit.learner
        places, rows = self._unpack(
            round, payloads, lambda payload: unpack_vector(payload, learner.size, learner.dtype), dropped
        )
        samples = _samples(round, places)
        return self.combine(samples / samples.sum(), rows) if places else None

    def merge(
        self, round: Round, payloads: dict[int, bytes], progress: Progress, dropped: Counter[str]
    ) -> None:
        """Aggregate the usable updates. Without a quorum of them the model stays as it is."""
        senders = set(payloads)
        places, updates = self._unpack(round, payloads, self._kit.updates.unpack, dropped)
        if unusable := senders.difference(places):
            self.admission.observe_unusable(np.array(sorted(unusable)))
        if len(places) < self._kit.scenario.timing.quorum:
            for place in places:
                round.settle(place, "no_quorum")
            return
        uploads = Uploads(
            round=round.number,
            model=self.model,
            parameter_count=self._kit.learner.parameter_count,
            drones=np.array(places),
            updates=updates,
            samples=_samples(round, places),
            trust=self.admission.trust[places],
            success_probability=self._success_probability(round, places, progress),
            asked_samples=_samples(round, sorted(round.commitments)),
        )
        with np.errstate(over="ignore", invalid="ignore"):  # the result is checked just below
            aggregate = self._rule.aggregate(uploads, self)
            model = np.asarray(aggregate.model, self.model.dtype)
        if model.shape != self.model.shape:
            raise RunError(f"the aggregation rule returned shape {model.shape}, not {self.model.shape}")
        if not np.isfinite(model).all():
            for place in places:
                round.settle(place, "rejected", "the aggregate was not finite, so the model was kept")
            return
        self.model, self.saved = model, model if aggregate.saved is None else aggregate.saved
        self.admission.observe(uploads, aggregate, self)

        evidence = {name: values.tolist() for name, values in aggregate.evidence.items()}
        figures = zip(places, uploads.success_probability.tolist(), aggregate.shares.tolist(), strict=True)
        for row, (place, chance, share) in enumerate(figures):
            why = aggregate.rejected.get(row)
            round.settle(place, "aggregated" if why is None else "rejected", why or "")
            round.note(place, success_probability=chance, weight=share)
            if evidence:
                round.note(place, evidence={name: values[row] for name, values in evidence.items()})

    def _unpack(
        self,
        round: Round,
        payloads: dict[int, bytes],
        unpack: Callable[[bytes], Vector],
        dropped: Counter[str],
    ) -> tuple[list[int], Vector]:
        """The usable payloads as rows, in fleet order. `payloads` is emptied, so memory holds each once."""
        rows = np.empty((len(payloads), self.model.size), self.model.dtype)
        places: list[int] = []
        for place in sorted(payloads):
            try:
                rows[len(places)] = unpack(payloads.pop(place))
                places.append(place)
            except Dropped as cause:
                dropped[str(cause)] += 1
                round.settle(place, "invalid_update", str(cause).replace("_", " "))
        return places, rows[: len(places)]

    def _success_probability(
        self, round: Round, places: list[int], progress: Progress
    ) -> NDArray[np.float64]:
        """On real links this would be an estimate, and an estimate never reweights what really arrived."""
        threshold = self._kit.threshold(round.number)
        if not (self._kit.simulated and threshold):
            return np.ones(len(places))
        return self._kit.channel.success_probability(
            np.array([round.offers[place].position_m for place in places]),
            np.array(round.fog_m),
            [round.commitments[place].power_w for place in places],
            [progress.bandwidths_hz[place] for place in places],
            threshold,
        )


def _samples(round: Round, places: list[int]) -> NDArray[np.float64]:
    return np.array([max(1, round.offers[place].samples) for place in places], float)
