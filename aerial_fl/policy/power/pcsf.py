"""Power control for secure federated learning: the optimum of Yao and Ansari's problem P0."""

import numpy as np

from aerial_fl.physics.channel import Array
from aerial_fl.policy.power.affordable import highest_power_w
from aerial_fl.policy.power.base import PowerPolicy
from aerial_fl.policy.power.problem import RoundProblem


class Pcsf(PowerPolicy):
    """Secrecy never falls with power, and the shortest round leaves every drone the most energy for it."""

    def power_w(self, problem: RoundProblem, duration_s: float) -> Array:
        """The highest power that the budget allows after hovering for the round (eq. 46)."""
        with np.errstate(all="ignore"):
            radio_j = problem.budget_j - problem.computing_j - problem.hover_w * duration_s
            # At the edge of a window the two agree, but for rounding.
            return np.fmax(highest_power_w(problem, radio_j, 0.0), problem.least_power_w(duration_s))
