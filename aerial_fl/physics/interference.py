"""Interference from other cells (Ads et al., section II-B and eq. 5).

The interferers are a Poisson process on an endless plane, `height_m` above or below the receiver.
Its intensity at a horizontal distance z is thinned by 1 - exp(-pi lambda z^2), for the receiver's own cell.
"""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array
from aerial_fl.physics.geometry import link_length_m, los_probability
from aerial_fl.scenario.radio import NakagamiSettings

DRAWN_CELLS = 400
"""Interferers are drawn one by one in a disc of this many cells. Those beyond it add their mean."""

# Integrals over the plane are sums over rings, equally spaced in log radius, with an edge at the disc's rim.
_RING_STEP = 0.08
_RING_OFFSETS = (np.arange(-125, 175) + 0.5) * _RING_STEP
_TABLE_LOG_HEIGHTS = np.linspace(0, 15, 151)


class _Rings(NamedTuple):
    """The interferers by LoS state, pair of antenna lobes and ring, shape (2, 4, rings)."""

    senders: Array
    mean_w: Array
    beyond_disc_w: float


class Interference:
    def __init__(self, settings: NakagamiSettings) -> None:
        self._settings = settings
        self._exponents = np.array([settings.exponent_los, settings.exponent_nlos])
        self._shapes = np.array([settings.shape_los, settings.shape_nlos], dtype=np.float64)
        fog_main, drone_main = settings.fog_beamwidth_deg / 360, settings.drone_beamwidth_deg / 360
        self._lobe_chances = np.outer([fog_main, 1 - fog_main], [drone_main, 1 - drone_main]).ravel()
        gains = np.outer(
            [settings.fog_main_gain, settings.fog_side_gain],
            [settings.drone_main_gain, settings.drone_side_gain],
        )
        self._at_1m_w = gains.ravel() * settings.interferer_power_w * 10 ** (-settings.loss_at_1m_db / 10)
        self._cells_per_m2 = settings.interferers_per_km2 * 1e-6
        self._rings = lru_cache(maxsize=256)(self._make_rings)

    def draw_w(self, rng: np.random.Generator, height_m: float) -> float:
        """Draw the interferers' places, lobes, LoS states and fading, and add up what they deliver."""
        if not self._cells_per_m2:
            return 0.0
        settings = self._settings
        area, thinning, lobes, sight = rng.random((4, rng.poisson(DRAWN_CELLS)))
        nearer_cells = area * DRAWN_CELLS
        across_m = np.sqrt(nearer_cells / (np.pi * self._cells_per_m2))
        state = (sight >= los_probability(across_m, height_m, settings.los_a, settings.los_b)).astype(int)
        sent_w = self._at_1m_w[np.searchsorted(self._lobe_chances.cumsum()[:-1], lobes)]
        fading = rng.standard_gamma(self._shapes[state]) / self._shapes[state]
        received_w = sent_w * fading * link_length_m(across_m, height_m) ** -self._exponents[state]
        return received_w[thinning >= np.exp(-nearer_cells)].sum() + self._rings(height_m).beyond_disc_w

    def log_laplace(self, s: float, height_m: float, terms: int) -> list[float]:
        """(-s)^k / k! times the k-th derivative of ln E[exp(-s I)], for k from 0 to `terms` - 1."""
        if not self._cells_per_m2:
            return [0.0] * terms
        senders, mean_w, _ = self._rings(height_m)
        shapes = self._shapes[:, None, None]
        load = mean_w * (s / shapes)
        log_unharmed = -shapes * np.log1p(load)
        series = [float(np.vdot(senders, np.expm1(log_unharmed)))]
        if terms > 1:
            term, ratio = np.exp(log_unharmed), load / (1 + load)
            for k in range(1, terms):
                term *= ratio * ((shapes + k - 1) / k)
                series.append(float(np.vdot(senders, term)))
        return series

    def typical_w(self, height_m: ArrayLike) -> Array:
        """The level T at which E[exp(-I / T)] = 1/e, as it would be if I were constant.

        Unlike the mean, it is not ruled by the rare interferer that stands next to the receiver.
        """
        if not self._cells_per_m2:
            return np.zeros(np.shape(height_m))
        return np.exp(np.interp(np.log1p(height_m), _TABLE_LOG_HEIGHTS, self._log_typical_table))

    @cached_property
    def _log_typical_table(self) -> Array:
        return np.log([self._solve_typical_w(math.expm1(log_height)) for log_height in _TABLE_LOG_HEIGHTS])

    def _solve_typical_w(self, height_m: float) -> float:
        """Newton's method on logarithmic axes, where the curve is nearly straight."""
        rings = self._rings(height_m)
        level_w = float(np.vdot(rings.senders, rings.mean_w))
        for _ in range(50):
            value, slope = self.log_laplace(1 / level_w, height_m, 2)
            if abs(value + 1) < 1e-4:
                break
            level_w *= (-value) ** (-value / slope)
        return level_w

    def _make_rings(self, height_m: float) -> _Rings:
        nearer_cells = DRAWN_CELLS * np.exp(2 * _RING_OFFSETS)
        across_m = np.sqrt(nearer_cells / (np.pi * self._cells_per_m2))
        los = los_probability(across_m, height_m, self._settings.los_a, self._settings.los_b)
        senders = np.array([los, 1 - los]) * (2 * _RING_STEP * nearer_cells * -np.expm1(-nearer_cells))
        # What the rings beyond the last deliver falls geometrically, and slowly, so it stands for them all.
        senders[:, -1] /= -np.expm1((2 - self._exponents) * _RING_STEP)
        senders = senders[:, None, :] * self._lobe_chances[:, None]
        mean_w = self._at_1m_w[:, None] * link_length_m(across_m, height_m) ** -self._exponents[:, None, None]
        return _Rings(senders, mean_w, float((senders * mean_w)[..., _RING_OFFSETS > 0].sum()))
