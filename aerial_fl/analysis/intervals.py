"""Means over seeds, and how sure they are."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit


def mean_and_margin(samples: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean over the first axis, and the half-width of its 95% confidence interval (Student's t).

    NaN samples are skipped. The margin is NaN with fewer than two samples.
    """
    values = np.asarray(samples, dtype=np.float64)
    count = np.isfinite(values).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, axis=0) / count
        variance = np.nansum((values - mean) ** 2, axis=0) / (count - 1)
        return mean, stdtrit(count - 1, 0.975) * np.sqrt(variance / count)
