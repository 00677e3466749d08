"""Trust that is learned from behaviour: a Beta reputation (Josang and Ismail, 2002)."""

import numpy as np
from numpy.typing import NDArray

from aerial_fl.policy.admission.base import Admission
from aerial_fl.policy.aggregation.base import Aggregate, State, Uploads, Workbench
from aerial_fl.policy.aggregation.resilient import Resilient
from aerial_fl.scenario import Scenario

PRIOR_UPLOADS = 2
"""The declared score counts as much as so many uploads."""
FORGETTING = 0.9
"""Earlier uploads fade by this factor with each new one. A lost upload changes nothing."""
PROBATION_EVERY = 5
"""In rounds. Distrusted drones are all asked in the same round, so that colluders still show."""


class Adaptive(Admission):
    """A drone whose uploads keep being turned away sinks to the hostile tier, and is then only tried now and
    again. One that was declared hostile is never asked."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._declared = self.trust.copy()
        self._good = np.zeros(len(self.trust))
        self._bad = np.zeros(len(self.trust))
        self._mending = np.zeros(len(self.trust), bool)
        """Whose latest upload was good."""
        self._judge = Resilient(scenario)

    def refusals(self, round: int, available: NDArray[np.bool_]) -> dict[int, str]:
        hostile = self._declared <= self.settings.hostile_up_to
        distrusted = (self.trust <= self.settings.hostile_up_to) & ~self._mending
        if round % PROBATION_EVERY == 0:
            distrusted[:] = False
        refused = np.flatnonzero(hostile | distrusted).tolist()
        return {place: "hostile" if hostile[place] else "distrusted" for place in refused}

    def observe(self, uploads: Uploads, aggregate: Aggregate, workbench: Workbench) -> None:
        # Other rules give no verdicts on honesty, so `resilient` then runs beside them.
        verdict = aggregate if aggregate.judges_honesty else self._judge.aggregate(uploads, workbench)
        good = np.ones(len(uploads.drones), bool)
        good[list(verdict.rejected)] = False
        self._count(uploads.drones, good)

    def observe_unusable(self, drones: NDArray[np.int64]) -> None:
        self._count(drones, np.zeros(len(drones), bool))

    def state(self) -> State:
        own = {"good": self._good.copy(), "bad": self._bad.copy(), "mending": self._mending.copy()}
        return own | self._judge.state()

    def restore(self, state: State) -> None:
        self._good, self._bad, self._mending = (state[name].copy() for name in ("good", "bad", "mending"))
        self._score()
        self._judge.restore(state)

    def _count(self, drones: NDArray[np.int64], good: NDArray[np.bool_]) -> None:
        self._good[drones] = FORGETTING * self._good[drones] + good
        self._bad[drones] = FORGETTING * self._bad[drones] + ~good
        self._mending[drones] = good
        self._score()

    def _score(self) -> None:
        """The mean of each drone's Beta distribution. One bad upload is forgiven."""
        counted = PRIOR_UPLOADS + self._good + np.maximum(self._bad - 1, 0)
        self.trust = (PRIOR_UPLOADS * self._declared + self._good) / counted
