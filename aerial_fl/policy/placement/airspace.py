"""Keeps straight trips apart. Whole paths are compared, so it does not matter who flies when, or how fast."""

import numpy as np

from aerial_fl.physics.channel import Array

_ROUNDING_M = 1e-9
_FIRST_TRIES = 3


class Airspace:
    """N vehicles, each of which holds its position until it is cleared for a trip."""

    def __init__(self, starts_m: Array, separation_m: float, longest_trip_m: float) -> None:
        from scipy.spatial import KDTree

        self.goals_m = starts_m.copy()
        self._starts_m, self._separation_m = starts_m, separation_m
        self._reach_m = 2 * longest_trip_m + separation_m
        self._tree = KDTree(starts_m)

    def claim_first_clear(self, row: int, choices_m: Array) -> None:
        """Give a vehicle the first of its (K, 3) choices of goal that is clear, if one is."""
        near = np.array(self._tree.query_ball_point(self._starts_m[row], self._reach_m))
        for some_m in np.split(choices_m, [_FIRST_TRIES]):
            clear_m = np.delete(some_m, self._blocked(row, some_m, near[near != row]), axis=0)
            if len(clear_m):
                self.goals_m[row] = clear_m[0]
                return

    def _blocked(self, row: int, choices_m: Array, others: np.ndarray) -> np.ndarray:
        """The choices whose trips come too close to the others'."""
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
        return choice[paths_close | (_length_m(ends_m - goals_m) < self._separation_m)]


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
