"""Products of updates. `einsum` does not call BLAS, so no result depends on a thread count."""

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.types import Vector


def lengths(rows: Vector) -> NDArray[np.float64]:
    """(n,) The Euclidean length of each of the (n, d) rows."""
    return np.sqrt(np.einsum("nd,nd->n", rows, rows, dtype=np.float64))


def length(vector: Vector) -> float:
    return float(lengths(vector[None])[0])


def dots(rows: Vector, vector: Vector) -> NDArray[np.float64]:
    """(n,) `rows @ vector`."""
    return np.einsum("nd,d->n", rows, vector, dtype=np.float64)


def ratio(above: NDArray[np.float64] | float, below: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """`above / below`, and 0 where `below` is 0."""
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below != 0)


def lower_median(values: NDArray[np.float64]) -> float:
    """A median that the larger half of the values cannot raise, even among two."""
    return float(np.sort(values)[(len(values) - 1) // 2])
