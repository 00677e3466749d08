"""What every channel model offers.

Positions are arrays whose last axis is east, north and up in metres. All arguments broadcast.
SINRs and thresholds are linear power ratios.
"""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


class Channel(Protocol):
    def sinr_per_watt(self, sender_m: ArrayLike, fog_m: ArrayLike, bandwidth_hz: ArrayLike) -> Array:
        """The typical SINR at the fog for each watt sent. Plans are made with it."""

    def overheard_per_watt(
        self, sender_m: ArrayLike, fog_m: ArrayLike, listener_m: ArrayLike, bandwidth_hz: ArrayLike
    ) -> Array:
        """The same at an eavesdropper, while the sender aims at the fog."""

    def draw_sinr(
        self,
        rng: np.random.Generator,
        sender_m: ArrayLike,
        fog_m: ArrayLike,
        listeners_m: ArrayLike,
        power_w: float,
        bandwidth_hz: float,
    ) -> Array:
        """One upload's SINR at the fog and then at each of the M listeners, shape (1 + M,)."""

    def success_probability(
        self,
        sender_m: ArrayLike,
        fog_m: ArrayLike,
        power_w: ArrayLike,
        bandwidth_hz: ArrayLike,
        threshold: float,
    ) -> Array:
        """The chance that the SINR at the fog exceeds the threshold."""
