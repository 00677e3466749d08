"""No power control: every drone sends at its cap, as in Ads et al."""

import math
from dataclasses import replace

import numpy as np

from aerial_fl.physics.channel import Array
from aerial_fl.policy.power.base import PowerPolicy
from aerial_fl.policy.power.problem import RoundProblem


class Fixed(PowerPolicy):
    def window(self, problem: RoundProblem) -> tuple[Array, Array]:
        """A gate that no power clears leaves only the cap."""
        return super().window(replace(problem, threshold=math.inf))

    def power_w(self, problem: RoundProblem, duration_s: float) -> Array:
        return problem.max_power_w * np.ones(np.shape(problem.sinr_per_watt))
