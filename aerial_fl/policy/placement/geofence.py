"""Keeps trips inside a polygon, which need not be convex."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aerial_fl.physics.channel import Array


def stays_inside(
    corners_m: Sequence[tuple[float, float]], start_m: Array, goal_m: Array
) -> NDArray[np.bool_]:
    """Whether each straight trip ends inside the fence and never leaves it. Positions broadcast, (..., 3).

    A trip that ends inside has left the fence only if it crosses it twice or more.
    """
    shape = np.broadcast(start_m, goal_m).shape[:-1]
    if not corners_m:
        return np.ones(shape, dtype=bool)
    start, goal = start_m[..., 0] + 1j * start_m[..., 1], goal_m[..., 0] + 1j * goal_m[..., 1]
    corners = [complex(*corner_m) for corner_m in corners_m]
    inside, crossings = np.zeros(shape, dtype=bool), np.zeros(shape, dtype=int)
    for one, other in zip(corners, corners[1:] + corners[:1], strict=True):
        start_side, goal_side = _left_of(one, other, start), _left_of(one, other, goal)
        level_with_edge = (one.imag > goal.imag) != (other.imag > goal.imag)
        inside ^= level_with_edge & ((goal_side > 0) == (other.imag > one.imag))
        between_corners = (_left_of(start, goal, one) > 0) != (_left_of(start, goal, other) > 0)
        crossings += between_corners & (start_side * goal_side <= 0)
    return inside & (crossings <= 1)


Points = complex | NDArray[np.complexfloating]


def _left_of(tail: Points, head: Points, point: Points) -> Array:
    """Positive when the point lies to the left of the line from tail to head."""
    return (np.conj(head - tail) * (point - tail)).imag
