"""What an admission policy decides: who is asked to train."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from aerial_fl.policy.aggregation.base import Aggregate, State, Uploads, Workbench
from aerial_fl.scenario import Scenario
from aerial_fl.scenario.trust import Tier


class Admission(ABC):
    def __init__(self, scenario: Scenario) -> None:
        self.settings = scenario.admission
        self.trust: NDArray[np.float64] = np.array([drone.trust for drone in scenario.drones])
        """Each drone's current score, in fleet order."""

    @abstractmethod
    def refusals(self, round: int, available: NDArray[np.bool_]) -> dict[int, str]:
        """Why a drone is kept out of this round, by its place in the fleet.

        `available` marks the drones that could take part.
        """

    def observe(  # noqa: B027 (a policy that does not learn has nothing to observe)
        self, uploads: Uploads, aggregate: Aggregate, workbench: Workbench
    ) -> None:
        """Learn from a round that was aggregated."""

    def observe_unusable(self, drones: NDArray[np.int64]) -> None:  # noqa: B027
        """Learn that these drones' authentic uploads were no model: not finite, or of the wrong shape."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:  # noqa: B027
        """Take up what `state` returned."""

    def _refuse_tiers(self, *tiers: Tier) -> dict[int, str]:
        """The drones whose score lies in one of these tiers, with the tier as the reason."""
        found = enumerate(map(self.settings.tier, self.trust.tolist()))
        return {place: tier for place, tier in found if tier in tiers}
