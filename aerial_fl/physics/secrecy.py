"""Data rates and secrecy rates (Yao and Ansari, eqs. 17-20).

`senders_m` has shape (..., 3) and `eavesdroppers_m` shape (M, 3). Results have shape (...).
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array, Channel
from aerial_fl.physics.geometry import as_points

_LINKS_AT_ONCE = 2**16


def rate_bps(sinr: ArrayLike, bandwidth_hz: ArrayLike) -> Array:
    """Shannon's rate (eqs. 17 and 18)."""
    return np.log1p(sinr) / math.log(2) * np.asarray(bandwidth_hz)


def rate_advantage_bps(sinr: ArrayLike, overheard_sinr: ArrayLike, bandwidth_hz: ArrayLike) -> Array:
    """By how much the first SINR's rate exceeds the second's, or 0 (eq. 19)."""
    lead = np.maximum(np.subtract(sinr, overheard_sinr), 0)
    return rate_bps(lead / np.add(1, overheard_sinr), bandwidth_hz)


def strongest_listener_per_watt(
    channel: Channel,
    senders_m: ArrayLike,
    fog_m: ArrayLike,
    eavesdroppers_m: ArrayLike,
    bandwidth_hz: ArrayLike,
    collude: bool = False,
    uncertainty_m: float = 0,
) -> Array:
    """The best eavesdropper's SINR for each watt sent, or the sum of all when they collude; 0 with none.

    With `uncertainty_m`, an upper bound for eavesdroppers anywhere in squares of that width: each stands at
    its square's nearest point, and the sender's antenna is taken to point at it.
    """
    shape = np.broadcast(np.asarray(senders_m)[..., 0], bandwidth_hz).shape
    listeners_m = as_points(eavesdroppers_m).reshape(-1, *[1] * len(shape), 3)
    combine = np.add if collude else np.maximum
    step = 1 + _LINKS_AT_ONCE // (1 + math.prod(shape))
    strongest = np.zeros(shape)[()]
    for first in range(0, len(listeners_m), step):
        some_m = listeners_m[first : first + step]
        if uncertainty_m:
            reach_m = np.array([uncertainty_m / 2, uncertainty_m / 2, 0])
            nearest_m = np.clip(np.asarray(senders_m), some_m - reach_m, some_m + reach_m)
            heard = channel.sinr_per_watt(senders_m, nearest_m, bandwidth_hz)
        else:
            heard = channel.overheard_per_watt(senders_m, fog_m, some_m, bandwidth_hz)
        strongest = combine(strongest, combine.reduce(heard))
    return strongest


def secrecy_rate_bps(
    channel: Channel,
    senders_m: ArrayLike,
    fog_m: ArrayLike,
    eavesdroppers_m: ArrayLike,
    power_w: ArrayLike,
    bandwidth_hz: ArrayLike,
    collude: bool = False,
    uncertainty_m: float = 0,
) -> Array:
    """Each sender's secrecy rate (eq. 19). Their sum is the system's (eq. 20)."""
    at_fog = channel.sinr_per_watt(senders_m, fog_m, bandwidth_hz)
    overheard = strongest_listener_per_watt(
        channel, senders_m, fog_m, eavesdroppers_m, bandwidth_hz, collude, uncertainty_m
    )
    return rate_advantage_bps(np.multiply(power_w, at_fog), np.multiply(power_w, overheard), bandwidth_hz)
