"""Shares the fleet's bands out so that its secrecy rate is highest.

A drone that would finish early gives up the band that it does not need. Secrecy is concave in bandwidth, so
handing out slices in order of what they add is optimal, to within the width of a slice.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from aerial_fl.physics.channel import Array, Channel
from aerial_fl.physics.secrecy import rate_advantage_bps, rate_bps
from aerial_fl.policy.placement.outlook import Outlook, column
from aerial_fl.policy.placement.survey import Survey
from aerial_fl.scenario import Scenario

NARROWEST_SHARE = 0.01
"""A drone keeps at least this share of its own band."""

_SLICES = 24
_HALVINGS = 36


def share_bandwidth(scenario: Scenario, channel: Channel, survey: Survey) -> Array:
    """Each drone's band in hertz, shape (n,). The total is kept, and at full power the round is no longer."""
    if not survey.drones:
        return np.zeros(0)
    outlook = Outlook(scenario, channel, survey)
    own_hz = outlook.bandwidth_hz

    def sinr(bandwidth_hz: Array) -> Array:
        return outlook.power_w * outlook.at_fog(outlook.positions_m, bandwidth_hz)

    def secrecy_bps(bandwidth_hz: Array) -> Array:
        overheard = outlook.power_w * outlook.overheard(outlook.positions_m, bandwidth_hz)
        return rate_advantage_bps(sinr(bandwidth_hz), overheard, bandwidth_hz)

    def upload_s(bandwidth_hz: Array) -> Array:
        last_gate_db = scenario.threshold_db(scenario.rounds)
        if scenario.power.rate == "secrecy":
            sent_bps = secrecy_bps(bandwidth_hz)
        elif scenario.power.rate == "threshold" and last_gate_db is not None:
            sent_bps = rate_bps(10 ** (last_gate_db / 10), bandwidth_hz)
        else:
            sent_bps = rate_bps(sinr(bandwidth_hz), bandwidth_hz)
        with np.errstate(divide="ignore"):
            return column(survey.upload_bits) / sent_bps

    # A longer upload also takes more charge, in every round.
    rounds = scenario.power.planned.rounds if scenario.power.planned else scenario.rounds
    affordable_s = upload_s(own_hz) + np.maximum(column(survey.spare_j), 0) / (rounds * outlook.power_w)
    allowance_s = np.fmin(outlook.upload_allowance_s(upload_s(own_hz)), affordable_s)
    narrowest_hz = _furthest(own_hz, own_hz * NARROWEST_SHARE, lambda hz: upload_s(hz) <= allowance_s)
    widest_hz = _furthest(
        own_hz, np.full_like(own_hz, own_hz.sum()), lambda hz: sinr(hz) >= outlook.lowest_sinr
    )

    steps = np.linspace(0, 1, _SLICES + 1)
    ladder_hz = np.hstack(
        [narrowest_hz * (own_hz / narrowest_hz) ** steps[:-1], own_hz * (widest_hz / own_hz) ** steps]
    )
    return _climb(ladder_hz, secrecy_bps(ladder_hz), own_hz.sum())


def _furthest(good_hz: Array, limit_hz: Array, acceptable: Callable[[Array], NDArray[np.bool_]]) -> Array:
    """How far each band can go from an acceptable one towards the limit, by bisection."""
    for _ in range(_HALVINGS):
        middle_hz = np.sqrt(good_hz * limit_hz)
        good = acceptable(middle_hz)
        good_hz, limit_hz = np.where(good, middle_hz, good_hz), np.where(good, limit_hz, middle_hz)
    return good_hz


def _climb(ladder_hz: Array, secrecy_bps: Array, total_hz: float) -> Array:
    """Start each drone at the foot of its ladder, and hand out the best slices until the total is spent."""
    slices_hz = np.maximum(np.diff(ladder_hz), 0).T
    gains = np.diff(secrecy_bps).T / np.where(slices_hz > 0, slices_hz, 1)
    # Among equal gains lower slices come first, so a band that helps nobody else stays with its owner.
    order = np.argsort(-gains.round(6), axis=None, kind="stable")
    wanted_hz = slices_hz.ravel()[order]
    left_hz = total_hz - ladder_hz[:, 0].sum() - (wanted_hz.cumsum() - wanted_hz)
    owners = order % len(ladder_hz)
    return ladder_hz[:, 0] + np.bincount(owners, np.clip(left_hz, 0, wanted_hz))
