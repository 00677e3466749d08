"""Yao and Ansari's Algorithm 1, which cross-checks the closed form and shares no arithmetic with it.

It supposes each drone in turn to be the slowest, so it takes O(N^2) bisections. Three faults of the
pseudo-code are mended, each marked below. It knows only Shannon's rate, as the paper does.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.policy.power.problem import RoundProblem

_TIE = 1 + 1e-9
_BISECTION_WIDTH = 1e-13


class Solution(NamedTuple):
    duration_s: float
    power_w: list[float]
    secrecy_bps: float


class _Drone(NamedTuple):
    sinr_per_watt: float
    overheard_per_watt: float
    bandwidth_hz: float
    upload_bits: float
    computing_s: float
    hover_w: float
    spare_j: float
    max_power_w: float

    def rate_bps(self, sinr: float) -> float:
        return self.bandwidth_hz * math.log1p(sinr) / math.log(2)

    def finish_s(self, power_w: float) -> float:
        return self.computing_s + self.upload_bits / self.rate_bps(self.sinr_per_watt * power_w)

    def secrecy_bps(self, power_w: float) -> float:
        at_fog, overheard = self.sinr_per_watt * power_w, self.overheard_per_watt * power_w
        return max(self.rate_bps(at_fog) - self.rate_bps(overheard), 0)

    def highest_power_w(self, hovered_s: float, idle_w: float) -> float:
        """The upper root of eq. 44 (`idle_w` is the hover power) or eq. 46 (it is 0), capped; or NaN."""
        per_watt = self.sinr_per_watt
        scale_w = (
            (self.spare_j - self.hover_w * hovered_s) * self.bandwidth_hz / self.upload_bits / math.log(2)
        )

        def affordable(power_w: float) -> bool:
            return scale_w * math.log1p(per_watt * power_w) >= power_w + idle_w

        low_w = high_w = scale_w - 1 / per_watt  # where eqs. 45 and 47 vanish
        if low_w <= 0 or not affordable(low_w):
            return math.nan
        while affordable(high_w):
            low_w, high_w = high_w, 2 * high_w
        while high_w - low_w > _BISECTION_WIDTH * high_w:
            middle_w = (low_w + high_w) / 2
            low_w, high_w = (middle_w, high_w) if affordable(middle_w) else (low_w, middle_w)
        power_w = min(low_w, self.max_power_w)
        return power_w if affordable(power_w) else math.nan


def algorithm1(problem: RoundProblem, eavesdropper_per_watt: ArrayLike, deadline_s: float) -> Solution | None:
    """The best plan for one round of N drones, or None if there is none."""
    columns = np.broadcast_arrays(
        np.atleast_1d(problem.sinr_per_watt),
        eavesdropper_per_watt,
        problem.bandwidth_hz,
        problem.upload_bits,
        problem.computing_s,
        problem.hover_w,
        problem.budget_j - problem.computing_j,
        problem.max_power_w,
    )
    drones = [_Drone(*row) for row in np.transpose(columns).tolist()]
    candidates = []
    for slowest in drones:
        slowest_w = slowest.highest_power_w(slowest.computing_s, slowest.hover_w)
        duration_s = slowest.finish_s(slowest_w)
        powers_w = [
            slowest_w if drone is slowest else drone.highest_power_w(duration_s, 0) for drone in drones
        ]
        plan = list(zip(drones, powers_w, strict=True))
        # Eq. 48, mended twice: the slowest drone must meet the deadline too, and ties pass despite rounding.
        if duration_s <= deadline_s and all(
            drone.finish_s(watts) <= duration_s * _TIE for drone, watts in plan
        ):
            secrecy_bps = sum(drone.secrecy_bps(watts) for drone, watts in plan)
            candidates.append(Solution(duration_s, powers_w, secrecy_bps))
    # A rejected candidate is dropped. The pseudo-code scores it 0, which a feasible one may score too.
    return max(candidates, key=lambda candidate: candidate.secrecy_bps, default=None)
