"""Distances and angles between the two ends of a link."""

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array

NEAREST_M = 1.0
"""Path-loss laws hold only in the far field, so a shorter link counts as this long."""


def separation_m(one_m: ArrayLike, other_m: ArrayLike) -> tuple[Array, Array]:
    """The horizontal and the vertical distance, whichever end is above."""
    offset_m = np.subtract(one_m, other_m, dtype=np.float64)
    return np.hypot(offset_m[..., 0], offset_m[..., 1]), np.abs(offset_m[..., 2])


def link_length_m(across_m: ArrayLike, height_m: ArrayLike) -> Array:
    """The 3-D distance that path loss is worked out for."""
    return np.maximum(np.sqrt(np.square(across_m) + np.square(height_m)), NEAREST_M)


def los_probability(across_m: ArrayLike, height_m: ArrayLike, a: float, b: float) -> Array:
    """The chance of a line of sight (Yao and Ansari, section III-C; Ads et al., eq. 2)."""
    elevation_deg = np.arctan2(height_m, across_m) * (180 / np.pi)
    return 1 / (1 + a * np.exp(np.minimum(b * (a - elevation_deg), 600)))


def as_points(positions_m: ArrayLike) -> Array:
    """Any number of positions, even none, with shape (M, 3)."""
    return np.asarray(positions_m, dtype=np.float64).reshape(-1, 3)


def receivers_m(fog_m: ArrayLike, listeners_m: ArrayLike) -> Array:
    """The fog and then the M listeners, shape (1 + M, 3)."""
    return np.concatenate([as_points(fog_m), as_points(listeners_m)])
