"""Finds and undoes a common factor on all of an upload's weights, from the uploads alone."""

import numpy as np
from numpy.typing import NDArray

from aerial_fl.policy.aggregation.base import Uploads

MAX_PROBES = 1024
MIN_PROBES = 32
MAX_DRIFT = 0.5
"""A larger change of scale is left for the screening to judge."""
SHARP = 10
"""Training never moves all weights by a ratio that is so many times its own spread."""


def remove_drift(uploads: Uploads) -> NDArray[np.float64]:
    """Divide each upload's model by 1 + its drift, in place. Returns the (n,) drifts; most are exactly 0."""
    drifts = _estimate(uploads)
    for row in np.flatnonzero(drifts):
        drift = float(drifts[row])
        uploads.updates[row] = (uploads.updates[row] - drift * uploads.model) / (1 + drift)
    return drifts


def _estimate(uploads: Uploads) -> NDArray[np.float64]:
    """Training barely moves most of the large weights, so their median relative change is the drift."""
    sizes = np.abs(uploads.model[: uploads.parameter_count])
    large = np.flatnonzero(sizes > np.median(sizes))
    if len(large) < MIN_PROBES:
        return np.zeros(len(uploads.drones))
    probes = large[:: -(-len(large) // MAX_PROBES)]
    weights = uploads.model[probes].astype(np.float64)
    ranks = [int(share * len(probes)) for share in (0.4, 0.5, 0.6)]
    low, middle, high = np.transpose([np.sort(update[probes] / weights)[ranks] for update in uploads.updates])
    spread = high - low

    # A young model's weights do grow together. What most of the fleet shares is learning, and stays.
    natural = np.where(np.abs(middle) > SHARP * spread, 0, middle)
    shared = np.clip(0, *np.quantile(natural, [0.25, 0.75]))
    drifts = middle - shared
    noise = (
        spread if len(large) >= MAX_PROBES else SHARP * spread
    )  # a tiny model's training moves most weights
    return np.where((np.abs(drifts) > noise) & (np.abs(drifts) < MAX_DRIFT), drifts, 0)
