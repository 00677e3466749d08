"""Lets a drone's latest update stand in for those that its link loses."""

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.types import Vector
from aerial_fl.policy.aggregation.base import State, Uploads

MAX_AGE = 10
"""In rounds. Sooner than that, an update is dropped once the link cannot explain the silence."""
UNLIKELY = 0.01
MAX_VALUES = 2**22
"""Of all kept updates together, since they are saved with each round."""
MAX_BOOST = 4


class Memory:
    """A drone is present when its update arrived or is kept, and counts by 1 / its chance of that.

    With nothing kept this is eq. 6 of the trust paper. Keeping updates removes most of its variance.
    """

    def __init__(self, fleet_size: int) -> None:
        self._arrivals = np.zeros(fleet_size, np.int64)
        self._drones = np.zeros(0, np.int64)
        self._last_rounds = np.zeros(0, np.int64)
        self._weights = np.zeros(0)
        self._updates: Vector = np.zeros((0, 0), np.float32)

    def recall(self, uploads: Uploads) -> tuple[NDArray[np.float64], Vector]:
        """The (k,) weights and (k, parameters) updates of the drones that are missing from `uploads`."""
        kept = (self._last_rounds >= uploads.round) & ~np.isin(self._drones, uploads.drones)
        self._drones, self._last_rounds = self._drones[kept], self._last_rounds[kept]
        self._weights = self._weights[kept]
        self._updates = self._updates[kept].reshape(-1, uploads.parameter_count)
        return self._weights, self._updates

    def plan(self, uploads: Uploads) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """After `recall`: the (n,) rounds for which each upload would be kept, and its (n,) boost."""
        loss = np.clip(1 - uploads.success_probability, 0, 1)
        ages = (loss[:, None] ** np.arange(1, MAX_AGE + 1) > UNLIKELY).sum(axis=1)
        room = MAX_VALUES // uploads.parameter_count - len(self._drones)
        ages[np.argsort(-loss, kind="stable")[room:]] = 0
        # The chance comes from the power and position that a drone reports. Only real losses earn a boost.
        self._arrivals[uploads.drones] += 1
        loss = np.clip(1 - self._arrivals[uploads.drones] / uploads.round, 0, loss)
        return ages, 1 / np.maximum(1 - loss ** (ages + 1), 1 / MAX_BOOST)

    def keep(self, uploads: Uploads, ages: NDArray[np.int64], weights: NDArray[np.float64]) -> None:
        rows = np.flatnonzero((ages > 0) & (weights > 0))
        self._drones = np.concatenate([self._drones, uploads.drones[rows]])
        self._last_rounds = np.concatenate([self._last_rounds, uploads.round + ages[rows]])
        self._weights = np.concatenate([self._weights, weights[rows]])
        self._updates = np.concatenate([self._updates, uploads.updates[rows, : uploads.parameter_count]])

    def state(self) -> State:
        return {
            "arrivals": self._arrivals.copy(),
            "kept_drones": self._drones,
            "kept_last_rounds": self._last_rounds,
            "kept_weights": self._weights,
            "kept_updates": self._updates,
        }

    def restore(self, state: State) -> None:
        self._arrivals = state["arrivals"].copy()
        self._drones, self._last_rounds = state["kept_drones"], state["kept_last_rounds"]
        self._weights, self._updates = state["kept_weights"], state["kept_updates"]
