"""A drone's share of the power control problem (Yao and Ansari, problem P0), for one round."""

import math
from dataclasses import dataclass

import numpy as np

from aerial_fl.physics.channel import Array
from aerial_fl.physics.secrecy import rate_advantage_bps

Values = float | Array
"""One drone's figure, or an array of a fleet's."""

_FAINTEST_W = 1e-30
_GATE_MARGIN = 1 + 1e-9


@dataclass(frozen=True, slots=True)
class RoundProblem:
    """A drone computes, uploads, and hovers until the round ends, all within its budget."""

    sinr_per_watt: Values
    bandwidth_hz: Values
    upload_bits: Values
    computing_s: Values
    computing_j: Values
    hover_w: Values
    budget_j: Values
    max_power_w: Values
    fixed_rate_bps: Values | None = None
    """Send at this rate whatever the power, instead of as fast as the link allows."""
    overheard_per_watt: Values = 0
    """Above 0, send at the secrecy rate against this listener."""
    threshold: float = 0
    """The SINR gate, as a ratio. A drone sends hard enough to clear it, or else at its cap."""

    def rate_bps(self, power_w: Values) -> Array:
        if self.fixed_rate_bps is not None:
            return self.fixed_rate_bps * np.ones(np.shape(power_w))
        return rate_advantage_bps(
            power_w * self.sinr_per_watt, power_w * self.overheard_per_watt, self.bandwidth_hz
        )

    def upload_s(self, power_w: Values) -> Array:
        """How long the upload takes; infinite when the rate is 0."""
        with np.errstate(divide="ignore", over="ignore"):
            return self.upload_bits / self.rate_bps(power_w)

    def energy_j(self, power_w: Values, duration_s: Values) -> Array:
        """What a round of this duration costs (eq. 28)."""
        return power_w * self.upload_s(power_w) + self.computing_j + self.hover_w * duration_s

    def floor_w(self) -> Array:
        """The least power that is of any use, however long the round."""
        sinr: Values = self.threshold
        if self.fixed_rate_bps is not None:
            sinr = np.maximum(sinr, np.expm1(math.log(2) * self.fixed_rate_bps / self.bandwidth_hz))
        clearing_w = np.divide(sinr * _GATE_MARGIN, self.sinr_per_watt)
        return np.minimum(np.fmax(clearing_w, _FAINTEST_W), self.max_power_w)

    def least_power_w(self, duration_s: Values) -> Array:
        """The least power that finishes in this time (eq. 33), or the cap if none does."""
        if self.fixed_rate_bps is not None:
            return self.floor_w()
        with np.errstate(all="ignore"):
            upload_s = np.maximum(duration_s - self.computing_s, 0)
            sinr = np.expm1(math.log(2) * self.upload_bits / (self.bandwidth_hz * upload_s))
            power_w = sinr / np.maximum(self.sinr_per_watt - self.overheard_per_watt * (1 + sinr), 0)
        return np.maximum(np.fmin(power_w, self.max_power_w), self.floor_w())
