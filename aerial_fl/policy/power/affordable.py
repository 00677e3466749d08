"""The powers at which a drone can afford its upload: the roots of Yao and Ansari's eqs. 44 and 46.

An upload at power p costs (p + idle_w) x upload_s(p). With the rate written as nats(p) a second and hertz,
it fits into an energy when

    surplus(p) = watts_per_nat x nats(p) - p - idle_w >= 0,

where watts_per_nat is the energy over the upload's nats per hertz. The surplus is concave, so the affordable
powers are an interval. Callers silence NumPy's warnings: NaN stands for "none".
"""

import math

import numpy as np

from aerial_fl.physics.channel import Array
from aerial_fl.policy.power.problem import RoundProblem, Values

_ROUNDING = 1e-14
_NEWTON_STEPS = 200


def highest_power_w(problem: RoundProblem, energy_j: Values, idle_w: Values) -> Array:
    """The highest affordable power up to the cap, or NaN."""
    cap_w = problem.max_power_w
    at_cap_s = problem.upload_s(cap_w)
    if ((cap_w + idle_w) * at_cap_s <= energy_j).all():
        return cap_w * np.ones(np.broadcast(at_cap_s, energy_j, idle_w).shape)
    if problem.fixed_rate_bps is not None:
        power_w = np.minimum(energy_j / at_cap_s - idle_w, cap_w)
    else:
        watts_per_nat = _watts_per_nat(problem, energy_j)
        start_w = np.fmin(_upper_root_w(problem.sinr_per_watt, watts_per_nat, idle_w), cap_w)
        rises = watts_per_nat * (problem.sinr_per_watt - problem.overheard_per_watt) > 1
        power_w = _walk(problem, watts_per_nat, idle_w, np.where(rises, start_w, np.nan), direction=-1)
    return np.where(power_w > 0, power_w, np.nan)


def lowest_power_w(problem: RoundProblem, energy_j: Values, idle_w: Values) -> Array:
    """The lowest affordable power from the problem's floor up, for drones that can afford any."""
    if problem.fixed_rate_bps is not None:
        return problem.floor_w()
    return _walk(problem, _watts_per_nat(problem, energy_j), idle_w, problem.floor_w(), direction=1)


def _watts_per_nat(problem: RoundProblem, energy_j: Values) -> Array:
    return np.divide(energy_j * problem.bandwidth_hz, problem.upload_bits * math.log(2))


def _upper_root_w(sinr_per_watt: Values, watts_per_nat: Array, idle_w: Values) -> Array:
    """The upper root at Shannon's rate, in closed form; NaN at and beyond Lambert W's branch point.

    With x = ln(1 + SINR) the surplus vanishes where e^x + c = a x, so x = c/a - W(-e^(c/a) / a).
    """
    from scipy.special import lambertw

    a, c = sinr_per_watt * watts_per_nat, sinr_per_watt * idle_w - 1
    argument = -np.exp(c / a) / a
    nats = c / a - lambertw(np.where(argument > 1e-5 - 1 / math.e, argument, np.nan), k=-1).real
    return np.expm1(nats) / sinr_per_watt


def _walk(
    problem: RoundProblem, watts_per_nat: Array, idle_w: Values, power_w: Array, direction: int
) -> Array:
    """Go up (+1) or down (-1) to the first affordable power, by Newton's method; NaN if there is none.

    From outside the interval it never overshoots. From the closed form it has nothing left to do,
    except at the secrecy rate, which has no closed form.
    """
    at_fog, overheard = problem.sinr_per_watt, problem.overheard_per_watt
    for _ in range(_NEWTON_STEPS):
        lead = (at_fog - overheard) / (1 + overheard * power_w)
        earned_w = watts_per_nat * np.log1p(lead * power_w)
        short = earned_w < (power_w + idle_w) * (1 - _ROUNDING)
        if not short.any():
            break
        gain = watts_per_nat * lead / (1 + at_fog * power_w)
        next_w = (idle_w + gain * power_w - earned_w) / (gain - 1)
        onward = ((gain - 1) * direction > 0) & (next_w > 0)
        power_w = np.where(short, np.where(onward, next_w, np.nan), power_w)[()]
    return power_w
