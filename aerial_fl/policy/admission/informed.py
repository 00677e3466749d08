"""Risky drones take part until validation accuracy dips: Algorithm 1 of the trust paper."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from aerial_fl.policy.admission.base import Admission
from aerial_fl.policy.aggregation.base import Aggregate, State, Uploads, Workbench
from aerial_fl.scenario import Scenario


class Informed(Admission):
    """Switches for good when a round's accuracy is below that of each of the `window` rounds before it."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._accuracies: deque[float] = deque(maxlen=self.settings.window)
        self._switched = False

    def refusals(self, round: int, available: NDArray[np.bool_]) -> dict[int, str]:
        # It never switches to an empty set.
        if self._switched and np.any(available & (self.trust >= self.settings.authenticated_from)):
            return self._refuse_tiers("hostile", "risky")
        return self._refuse_tiers("hostile")

    def observe(self, uploads: Uploads, aggregate: Aggregate, workbench: Workbench) -> None:
        if self._switched:
            return
        accuracy = workbench.validate(aggregate.model).accuracy
        self._switched = len(self._accuracies) == self.settings.window and accuracy < min(self._accuracies)
        self._accuracies.append(accuracy)

    def state(self) -> State:
        return {"accuracies": np.array(self._accuracies), "switched": np.array([self._switched])}

    def restore(self, state: State) -> None:
        self._accuracies = deque(state["accuracies"].tolist(), maxlen=self.settings.window)
        self._switched = bool(state["switched"][0])
