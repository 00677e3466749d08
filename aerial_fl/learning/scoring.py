"""What accuracy means for each kind of task."""

import torch
from torch import Tensor

WORST_LOSS = torch.finfo(torch.float32).max
"""Stands for a loss that is not finite, so that scores can always be compared and saved."""


def predictions(outputs: object, targets: Tensor) -> Tensor:
    """What `accuracy` needs of a batch's outputs, shaped as its targets. NaN if the two do not match."""
    if isinstance(outputs, Tensor) and outputs.numel() == targets.numel():
        return outputs.reshape(targets.shape).float()
    if isinstance(outputs, Tensor) and outputs.dim() > 1 and outputs[:, 0].shape == targets.shape:
        return outputs.argmax(1)
    return torch.full(targets.shape, torch.nan)


def accuracy(predicted: Tensor, targets: Tensor) -> float:
    """From 0 to 1: the share of right classes or yes-or-no answers, or else of the variance explained."""
    if not predicted.isfinite().all():
        return 0.0
    if not predicted.is_floating_point():
        return float((predicted == targets).double().mean())
    if ((targets == 0) | (targets == 1)).all():
        are_probabilities = predicted.min() >= 0 and predicted.max() <= 1
        return float(((predicted > (0.5 if are_probabilities else 0)) == targets).double().mean())
    targets = targets.double()
    error, variation = (float((targets - guess).square().sum()) for guess in (predicted, targets.mean(0)))
    return 1 - error / variation if error < variation else 0.0
