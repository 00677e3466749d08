"""The fading channel of Ads et al., sections II-B and III-A."""

import math

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array
from aerial_fl.physics.geometry import link_length_m, los_probability, receivers_m, separation_m
from aerial_fl.physics.interference import Interference
from aerial_fl.scenario.radio import NakagamiSettings


class NakagamiChannel:
    """Each link has a line of sight or not, fades, and suffers interference from other cells.

    The other cells' senders are at this sender's height. An eavesdropper has the fog's antenna, aimed at
    the sender, and its own independent interference. It is in the sender's main lobe only when it lies within
    half a beamwidth of the direction to the fog. Noise is a fixed power, so bandwidth changes no SINR.
    """

    def __init__(self, settings: NakagamiSettings) -> None:
        self._settings = settings
        self._interference = Interference(settings)
        self._receiver_gain = settings.fog_main_gain * 10 ** (-settings.loss_at_1m_db / 10)
        self._form = {"exact": self._exact, "alzer": self._alzer}[settings.success_form]

    def sinr_per_watt(self, sender_m: ArrayLike, fog_m: ArrayLike, bandwidth_hz: ArrayLike) -> Array:
        """The mean received power, over the noise and the typical interference."""
        return self._settings.drone_main_gain * self._isotropic_per_watt(sender_m, fog_m, bandwidth_hz)

    def overheard_per_watt(
        self, sender_m: ArrayLike, fog_m: ArrayLike, listener_m: ArrayLike, bandwidth_hz: ArrayLike
    ) -> Array:
        sender_gain = self._sender_gain(sender_m, fog_m, listener_m)
        return sender_gain * self._isotropic_per_watt(sender_m, listener_m, bandwidth_hz)

    def draw_sinr(
        self,
        rng: np.random.Generator,
        sender_m: ArrayLike,
        fog_m: ArrayLike,
        listeners_m: ArrayLike,
        power_w: float,
        bandwidth_hz: float,
    ) -> Array:
        """The fog's draw comes first, so it does not depend on who else listens."""
        settings = self._settings
        places_m = receivers_m(fog_m, listeners_m)
        at_1m_w = power_w * self._receiver_gain * self._sender_gain(sender_m, fog_m, places_m)
        sinr = []
        for across_m, height_m in zip(*separation_m(sender_m, places_m), strict=True):
            with_sight, without = self._states(across_m, height_m)
            _, shape, path_gain = with_sight if rng.random() < with_sight[0] else without
            gain = path_gain * rng.gamma(shape, 1 / shape)
            sinr.append(gain / (settings.noise_w + self._interference.draw_w(rng, height_m)))
        return at_1m_w * np.array(sinr)

    def success_probability(
        self,
        sender_m: ArrayLike,
        fog_m: ArrayLike,
        power_w: ArrayLike,
        bandwidth_hz: ArrayLike,
        threshold: float,
    ) -> Array:
        """Eq. 4, in the form that the settings name."""
        links = np.broadcast(*separation_m(sender_m, fog_m), power_w, bandwidth_hz)
        chances = [
            self._success(across_m, height_m, watts, threshold) for across_m, height_m, watts, _ in links
        ]
        return np.reshape(chances, links.shape)[()]

    def _states(self, across_m: ArrayLike, height_m: ArrayLike) -> list[tuple[Array, int, Array]]:
        """The chance, Nakagami shape and path gain of a link with a line of sight, and of one without."""
        settings = self._settings
        los = los_probability(across_m, height_m, settings.los_a, settings.los_b)
        length_m = link_length_m(across_m, height_m)
        return [
            (los, settings.shape_los, length_m**-settings.exponent_los),
            (1 - los, settings.shape_nlos, length_m**-settings.exponent_nlos),
        ]

    def _isotropic_per_watt(
        self, sender_m: ArrayLike, receiver_m: ArrayLike, bandwidth_hz: ArrayLike
    ) -> Array:
        across_m, height_m = separation_m(sender_m, receiver_m)
        mean_gain = sum(chance * path_gain for chance, _, path_gain in self._states(across_m, height_m))
        floor_w = self._settings.noise_w + self._interference.typical_w(height_m)
        return self._receiver_gain * mean_gain / floor_w * np.ones(np.shape(bandwidth_hz))

    def _sender_gain(self, sender_m: ArrayLike, fog_m: ArrayLike, listener_m: ArrayLike) -> Array:
        settings = self._settings
        aim_m, toward_m = np.subtract(fog_m, sender_m), np.subtract(listener_m, sender_m)
        lengths_m2 = np.sqrt(np.square(aim_m).sum(-1) * np.square(toward_m).sum(-1))
        edge = math.cos(math.radians(settings.drone_beamwidth_deg / 2)) - 1e-12
        in_main_lobe = (aim_m * toward_m).sum(-1) >= edge * lengths_m2
        return np.where(in_main_lobe, settings.drone_main_gain, settings.drone_side_gain)

    def _success(self, across_m: float, height_m: float, power_w: float, threshold: float) -> float:
        if power_w <= 0:
            return 0.0
        at_1m_w = power_w * self._receiver_gain * self._settings.drone_main_gain
        total = sum(
            chance * self._form(float(threshold / (at_1m_w * path_gain)), shape, height_m)
            for chance, shape, path_gain in self._states(across_m, height_m)
        )
        return min(max(float(total), 0.0), 1.0)

    def _log_laplace(self, s: float, height_m: float, terms: int) -> list[float]:
        """As `Interference.log_laplace`, of the interference and the noise together."""
        series = self._interference.log_laplace(s, height_m, terms)
        series[0] -= s * self._settings.noise_w
        if terms > 1:
            series[1] += s * self._settings.noise_w
        return series

    def _alzer(self, s: float, shape: int, height_m: float) -> float:
        """Alzer's upper bound on the chance that the fading exceeds s times the interference and noise."""
        scale = shape * math.factorial(shape) ** (-1 / shape)
        return -sum(
            (-1) ** n * math.comb(shape, n) * math.exp(self._log_laplace(n * scale * s, height_m, 1)[0])
            for n in range(1, shape + 1)
        )

    def _exact(self, s: float, shape: int, height_m: float) -> float:
        """That chance itself: the first `shape` Taylor terms of the Laplace transform, from its log's."""
        logs = self._log_laplace(shape * s, height_m, shape)
        terms = [math.exp(logs[0])]
        for n in range(1, shape):
            terms.append(sum(k * logs[k] * terms[n - k] for k in range(1, n + 1)) / n)
        return sum(terms)
