"""Loss and accuracy of a model's outputs."""

import math

import torch
from torch import Tensor

from aerial_fl.learning.types import Score

WORST_LOSS = torch.finfo(torch.float32).max
"""Stands for a loss that is not finite, so that scores can always be compared and saved."""


def tally(outputs: object, targets: Tensor) -> tuple[float, float]:
    """What a batch got wrong, and how many predictions it made. `score` adds these up.

    Class indices are compared with the largest output along axis 1. Anything else of the targets' size
    is a regression, which counts squared errors.
    """
    if not isinstance(outputs, Tensor):
        return math.inf, 0
    if outputs.numel() == targets.numel():
        return float((outputs.reshape(targets.shape).double() - targets.double()).square().sum()), 0
    if outputs.dim() > 1 and outputs[:, 0].shape == targets.shape:
        return float((outputs.argmax(1) != targets).sum()), targets.numel()
    return math.inf, 0


def score(loss: float, wrong: float, predictions: float, targets: Tensor) -> Score:
    """Accuracy is the share of right classes; for a regression, of the variance explained; otherwise 0."""
    if not math.isfinite(loss):
        return Score(WORST_LOSS, 0.0)
    scale = predictions or float((targets.double() - targets.double().mean(0)).square().sum())
    return Score(loss, (scale - wrong) / scale if wrong < scale else 0.0)
