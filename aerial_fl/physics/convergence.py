"""Bounds on the iterations of the power control paper's gradient-corrected solver.

Every drone's loss is `alpha`-strongly convex and `beta`-smooth (eqs. 11-14).
"""

import math


def local_iterations(alpha: float, beta: float, delta: float, accuracy: float) -> int:
    """Gradient steps of size `delta` after which the local accuracy of eq. 8 holds (Lemma 3)."""
    _check(alpha, beta, accuracy)
    if not 0 < delta < 2 / beta:
        raise ValueError(f"delta must lie between 0 and 2 / beta = {2 / beta:g}, but is {delta:g}")
    return math.ceil(-2 * math.log(accuracy) / ((2 - delta * beta) * delta * alpha))


def global_rounds(alpha: float, beta: float, eta: float, accuracy: float) -> int:
    """Rounds, with `eta` in eq. 3, after which the global accuracy of eq. 10 holds (Lemma 4)."""
    _check(alpha, beta, accuracy)
    if not 0 < eta < alpha / beta:
        raise ValueError(f"eta must lie between 0 and alpha / beta = {alpha / beta:g}, but is {eta:g}")
    return math.ceil(-2 * beta**2 * math.log(accuracy) / ((2 * alpha - beta * eta) * alpha * eta))


def _check(alpha: float, beta: float, accuracy: float) -> None:
    if not 0 < alpha <= beta:
        raise ValueError(f"alpha must lie between 0 and beta = {beta:g}, but is {alpha:g}")
    if not 0 < accuracy <= 1:
        raise ValueError(f"the accuracy must lie between 0 and 1, but is {accuracy:g}")
