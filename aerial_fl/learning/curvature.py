"""How strongly convex and how smooth the drones' losses are (power control paper, eqs. 11-14)."""

from typing import NamedTuple

import torch

from aerial_fl.learning.learner import Learner
from aerial_fl.learning.models import UnitFeatures
from aerial_fl.scenario import Drone

LOGISTIC_REGULARISATION = 0.01


class Curvature(NamedTuple):
    """Bounds on the eigenvalues of every drone's Hessian, at any weights."""

    alpha: float
    beta: float


def regularisation(learner: Learner) -> float:
    given = learner.scenario.corrected.regularisation
    if given is not None:
        return given
    return LOGISTIC_REGULARISATION if _is_logistic(learner) else 0.0


def curvature(learner: Learner) -> Curvature | None:
    """The task's constants, or None when it is not known to be strongly convex.

    The Hessian of a softmax's cross-entropy lies between 0, which it attains, and half the features' second
    moment (Böhning, 1992). The regularisation adds to both ends.
    """
    scenario = learner.scenario
    if scenario.corrected.alpha and scenario.corrected.beta:
        return Curvature(scenario.corrected.alpha, scenario.corrected.beta)
    alpha = regularisation(learner)
    if not _is_logistic(learner) or alpha == 0:
        return None
    if any(drone.data_path for drone in scenario.drones):
        # Such data may grow, and nobody else sees it. No features of length 1 have a larger moment than 1.
        return Curvature(alpha, alpha + 1 / 2)
    return Curvature(alpha, alpha + max(_largest_moment(learner, drone) for drone in scenario.drones) / 2)


def _is_logistic(learner: Learner) -> bool:
    return learner.scenario.task.model == "logistic" and learner.scenario.task.function is None


def _largest_moment(learner: Learner, drone: Drone) -> float:
    """The largest eigenvalue of X'X / n, for the drone's n rows of features X."""
    features = UnitFeatures()(learner.samples(drone).inputs.double())
    smaller = features @ features.T if len(features) < features.shape[1] else features.T @ features
    return float(torch.linalg.eigvalsh(smaller)[-1]) / len(features)
