"""Keeps straight trips apart. Whole paths are compared, so it does not matter who flies when, or how fast."""

import numpy as np

from aerial_fl.physics.channel import Array

_ROUNDING_M = 1e-9
_NEAREST = 24


class Airspace:
    """N vehicles, each of which holds its position until it is cleared for a trip."""

    def __init__(self, starts_m: Array, separation_m: float) -> None:
        from scipy.spatial import KDTree

        self.goals_m = starts_m.copy()
        self._starts_m, self._separation_m = starts_m, separation_m
        self._longest_trip_m = 0.0
        self._tree = KDTree(starts_m)

    def claim_first_clear(self, row: int, choices_m: Array) -> None:
        """Give a vehicle the first of its (K, 3) choices of goal that is clear, if one is."""
        start_m = self._starts_m[row]
        # In a crowd the nearest few block most trips, which saves comparing those with all the others.
        nearest = self._tree.query(start_m, k=min(_NEAREST, self._tree.n))[1]
        choices_m = self._clear_of(nearest, row, choices_m)
        if len(choices_m):
            reach_m = _length_m(choices_m - start_m).max() + self._longest_trip_m + self._separation_m
            choices_m = self._clear_of(
                np.array(self._tree.query_ball_point(start_m, reach_m)), row, choices_m
            )
        if len(choices_m):
            self.goals_m[row] = choices_m[0]
            self._longest_trip_m = max(self._longest_trip_m, float(_length_m(choices_m[0] - start_m)))

    def _clear_of(self, others: np.ndarray, row: int, choices_m: Array) -> Array:
        """The choices whose trips keep their distance from those of the others."""
        others = others[others != row]
        start_m, starts_m, goals_m = self._starts_m[row], self._starts_m[others], self.goals_m[others]
        low_m = np.minimum(starts_m, goals_m).T - self._separation_m
        high_m = np.maximum(starts_m, goals_m).T + self._separation_m
        boxes_meet = np.ones((len(choices_m), len(others)), dtype=bool)
        for axis in range(3):
            boxes_meet &= np.maximum(choices_m[:, axis, None], start_m[axis]) >= low_m[axis]
            boxes_meet &= np.minimum(choices_m[:, axis, None], start_m[axis]) <= high_m[axis]
        choice, other = np.nonzero(boxes_meet)
        ends_m, starts_m, goals_m = choices_m[choice], starts_m[other], goals_m[other]

        # Two that start too close may part, but come no closer.
        required_m = np.minimum(_length_m(starts_m - start_m) - _ROUNDING_M, self._separation_m)
        paths_close = segment_distance_m(start_m, ends_m, starts_m, goals_m) < required_m
        goals_close = _length_m(ends_m - goals_m) < self._separation_m
        return np.delete(choices_m, choice[paths_close | goals_close], axis=0)


def segment_distance_m(start_m: Array, end_m: Array, other_start_m: Array, other_end_m: Array) -> Array:
    """The least distance between two segments, either of which may be a point. All broadcast, (..., 3)."""
    own_m, other_m, apart_m = end_m - start_m, other_end_m - other_start_m, start_m - other_start_m
    own_m2, other_m2, shared_m2 = _dot(own_m, own_m), _dot(other_m, other_m), _dot(own_m, other_m)
    own_lead_m2, other_lead_m2 = _dot(own_m, apart_m), _dot(other_m, apart_m)
    # The nearest point of the endless lines, then each segment's nearest to the other's in turn.
    along = _share(shared_m2 * other_lead_m2 - own_lead_m2 * other_m2, own_m2 * other_m2 - shared_m2**2)
    other_along = _share(shared_m2 * along + other_lead_m2, other_m2)
    along = _share(shared_m2 * other_along - own_lead_m2, own_m2)
    return _length_m(apart_m + along[..., None] * own_m - other_along[..., None] * other_m)


def _share(part: Array, whole: Array) -> Array:
    """part / whole, within 0 and 1; 0 when the whole is."""
    return np.maximum(np.minimum(part, whole), 0) / np.where(whole > 0, whole, 1)


def _dot(one: Array, other: Array) -> Array:
    return np.einsum("...i,...i->...", one, other)


def _length_m(offset_m: Array) -> Array:
    return np.sqrt(_dot(offset_m, offset_m))
