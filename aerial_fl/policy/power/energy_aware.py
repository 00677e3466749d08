"""The baseline that spends the least on the radio, and so the most on hovering."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array
from aerial_fl.policy.power.base import Duration, PowerPolicy
from aerial_fl.policy.power.problem import RoundProblem


class EnergyAware(PowerPolicy):
    def choose_duration(
        self, earliest_s: ArrayLike, latest_s: ArrayLike, deadline_s: float | None
    ) -> Duration:
        """The longest round for the same drones; the shortest when no battery or deadline bounds it."""
        shortest = super().choose_duration(earliest_s, latest_s, deadline_s)
        limits_s = np.delete(np.asarray(latest_s, dtype=np.float64), list(shortest.left_out))
        longest_s = float(limits_s.min(initial=np.inf if deadline_s is None else deadline_s))
        return replace(shortest, seconds=longest_s) if limits_s.size and longest_s < np.inf else shortest

    def power_w(self, problem: RoundProblem, duration_s: float) -> Array:
        return problem.least_power_w(duration_s)
