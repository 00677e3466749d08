"""What every power policy offers: two steps on the drone, and one between them at the fog."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array
from aerial_fl.policy.power.affordable import highest_power_w, lowest_power_w
from aerial_fl.policy.power.problem import RoundProblem


@dataclass(frozen=True, slots=True)
class Duration:
    seconds: float
    """The round's length; 0 when nobody is left."""
    left_out: dict[int, str]
    """Why each drone that sits out does, by its row."""


class PowerPolicy(ABC):
    """A policy must give `power_w`. By default the round is as short as the fleet can make it."""

    def window(self, problem: RoundProblem) -> tuple[Array, Array]:
        """The shortest and longest round that each drone can afford; NaN when it cannot finish even alone."""
        with np.errstate(all="ignore"):
            spare_j = problem.budget_j - problem.computing_j
            upload_j = spare_j - problem.hover_w * problem.computing_s
            fastest_w = highest_power_w(problem, upload_j, problem.hover_w)
            slowest_w = lowest_power_w(problem, upload_j, problem.hover_w)
            feasible = fastest_w >= problem.floor_w()
            earliest_s = np.where(feasible, problem.computing_s + problem.upload_s(fastest_w), np.nan)[()]
            hovering_s = (spare_j - slowest_w * problem.upload_s(slowest_w)) / problem.hover_w
            return earliest_s, np.maximum(np.where(problem.hover_w > 0, hovering_s, np.inf), earliest_s)

    def choose_duration(
        self, earliest_s: ArrayLike, latest_s: ArrayLike, deadline_s: float | None
    ) -> Duration:
        """The shortest round that lies in as many of the N windows as any does."""
        earliest, latest = np.asarray(earliest_s, dtype=np.float64), np.asarray(latest_s, dtype=np.float64)
        possible = np.isfinite(earliest)
        in_time = possible & (earliest <= (np.inf if deadline_s is None else deadline_s))
        seconds = _most_shared_s(earliest[in_time], latest[in_time]) if in_time.any() else 0.0
        reasons = {  # where several apply, the last counts
            "battery_waiting_for_slowest": latest < seconds,
            "too_slow": earliest > seconds,
            "deadline": ~in_time,
            "battery_single_drone": ~possible,
        }
        left_out = {row: reason for reason, rows in reasons.items() for row in np.flatnonzero(rows).tolist()}
        return Duration(seconds, dict(sorted(left_out.items())))

    @abstractmethod
    def power_w(self, problem: RoundProblem, duration_s: float) -> Array:
        """Each drone's power, for a duration within its window."""


def _most_shared_s(earliest_s: Array, latest_s: Array) -> float:
    if earliest_s.max() <= latest_s.min():
        return float(earliest_s.max())
    starts_s = np.sort(earliest_s)
    opened = np.searchsorted(starts_s, starts_s, side="right")
    closed = np.searchsorted(np.sort(latest_s), starts_s, side="left")
    return float(starts_s[np.argmax(opened - closed)])
