"""The air-to-ground channel of Yao and Ansari, section III-C: mean path loss and noise, nothing random."""

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array
from aerial_fl.physics.geometry import link_length_m, los_probability, receivers_m, separation_m
from aerial_fl.scenario.radio import PathLossSettings

SPEED_OF_LIGHT_M_S = 3e8


class MeanPathLossChannel:
    """Antennas are isotropic, and each drone has its band to itself."""

    def __init__(self, settings: PathLossSettings) -> None:
        self._settings = settings
        self._noise_w_per_hz = 10 ** (settings.noise_dbm_per_hz / 10 - 3)

    def gain(self, sender_m: ArrayLike, receiver_m: ArrayLike) -> Array:
        """Received over sent power. The losses with and without a line of sight are averaged in dB."""
        settings = self._settings
        across_m, height_m = separation_m(sender_m, receiver_m)
        los = los_probability(across_m, height_m, settings.los_a, settings.los_b)
        excess_db = los * settings.excess_los_db + (1 - los) * settings.excess_nlos_db
        wavelengths = link_length_m(across_m, height_m) * (settings.carrier_hz / SPEED_OF_LIGHT_M_S)
        return np.exp(excess_db * (-np.log(10) / 10)) / np.square(4 * np.pi * wavelengths)

    def sinr_per_watt(self, sender_m: ArrayLike, fog_m: ArrayLike, bandwidth_hz: ArrayLike) -> Array:
        """G / (N0 B) of eq. 17."""
        return self.gain(sender_m, fog_m) / np.multiply(self._noise_w_per_hz, bandwidth_hz)

    def overheard_per_watt(
        self, sender_m: ArrayLike, fog_m: ArrayLike, listener_m: ArrayLike, bandwidth_hz: ArrayLike
    ) -> Array:
        """The same of eq. 18."""
        return self.sinr_per_watt(sender_m, listener_m, bandwidth_hz)

    def draw_sinr(
        self,
        rng: np.random.Generator,
        sender_m: ArrayLike,
        fog_m: ArrayLike,
        listeners_m: ArrayLike,
        power_w: float,
        bandwidth_hz: float,
    ) -> Array:
        return power_w * self.sinr_per_watt(sender_m, receivers_m(fog_m, listeners_m), bandwidth_hz)

    def success_probability(
        self,
        sender_m: ArrayLike,
        fog_m: ArrayLike,
        power_w: ArrayLike,
        bandwidth_hz: ArrayLike,
        threshold: float,
    ) -> Array:
        sinr = np.multiply(power_w, self.sinr_per_watt(sender_m, fog_m, bandwidth_hz))
        return (sinr > threshold).astype(np.float64)
