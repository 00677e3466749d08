"""A channel that loses nothing, for studying the learning alone."""

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array
from aerial_fl.physics.geometry import as_points

SINR_PER_WATT = 1e7


class IdealChannel:
    """Every receiver, eavesdroppers included, has the same high SINR wherever it is."""

    def sinr_per_watt(self, sender_m: ArrayLike, fog_m: ArrayLike, bandwidth_hz: ArrayLike) -> Array:
        return self.overheard_per_watt(sender_m, fog_m, fog_m, bandwidth_hz)

    def overheard_per_watt(
        self, sender_m: ArrayLike, fog_m: ArrayLike, listener_m: ArrayLike, bandwidth_hz: ArrayLike
    ) -> Array:
        links = np.broadcast(np.subtract(sender_m, listener_m)[..., 0], bandwidth_hz)
        return np.full(links.shape, SINR_PER_WATT)[()]

    def draw_sinr(
        self,
        rng: np.random.Generator,
        sender_m: ArrayLike,
        fog_m: ArrayLike,
        listeners_m: ArrayLike,
        power_w: float,
        bandwidth_hz: float,
    ) -> Array:
        return np.full(1 + len(as_points(listeners_m)), power_w * SINR_PER_WATT)

    def success_probability(
        self,
        sender_m: ArrayLike,
        fog_m: ArrayLike,
        power_w: ArrayLike,
        bandwidth_hz: ArrayLike,
        threshold: float,
    ) -> Array:
        return np.ones(np.broadcast(self.sinr_per_watt(sender_m, fog_m, bandwidth_hz), power_w).shape)[()]
