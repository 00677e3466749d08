"""Gradient inversion: searches for images whose gradient points the same way as an upload.

The objective is that of Geiping et al., "Inverting gradients" (2020): cosine distance plus total variation.
"""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from aerial_fl.learning.attacks.findings import Images, Shares
from aerial_fl.learning.attacks.knowledge import Descent, SampleFormat
from aerial_fl.learning.learner import Learner
from aerial_fl.learning.types import Vector
from aerial_fl.learning.workers import seeded

STEP_SIZE = 0.1
"""At the start, as a share of the range of pixel values. It falls to zero along a cosine."""
SMOOTHING = 3.0
"""The weight of total variation, relative to the distance that is left: a close match is not blurred."""


def spread_labels(shares: Shares, count: int) -> NDArray[np.int64]:
    """(count,) Labels in these shares, rounded by largest remainder."""
    counts, remainders = np.divmod(shares * count, 1)
    counts[np.argsort(-remainders, kind="stable")[: count - int(counts.sum())]] += 1
    return np.repeat(np.arange(len(shares)), counts.astype(np.int64))


def reconstruct(
    learner: Learner,
    form: SampleFormat,
    model: Vector,
    upload: Vector,
    descent: Descent,
    labels: NDArray[np.int64],
    seed: int,
) -> Images:
    """(len(labels), *form.shape) An image for each label.

    Several steps are taken for one gradient, at the mean of the points on a straight path where they start.
    """
    assert form.value_range is not None
    layout, (low, high) = learner.layout, form.value_range
    module = learner.module(model + upload * ((1 - 1 / descent.steps) / 2))
    layout.start_training(module)
    for part in module.modules():
        if isinstance(part, nn.modules.dropout._DropoutNd):  # the drone's masks are unknown
            part.eval()
    parameters = layout.parameters(module)
    seen = torch.tensor(upload[: layout.parameter_count], dtype=torch.float64, device=layout.device)
    direction = nn.functional.normalize(-math.copysign(1, descent.length) * seen, dim=0).to(layout.dtype)
    targets = torch.from_numpy(labels).to(layout.device)

    def mismatch(pixels: Tensor) -> Tensor:
        loss = learner.task.loss(module(low + (high - low) * pixels), targets)
        gradients = torch.autograd.grad(loss, parameters, create_graph=True, materialize_grads=True)
        gradient = nn.functional.normalize(torch.cat([part.reshape(-1) for part in gradients]), dim=0)
        variation = sum(pixels.diff(dim=axis).abs().sum() for axis in (2, 3)) / pixels.numel()
        distance = (gradient - direction).square().sum() / 2
        return distance + SMOOTHING * distance.detach() * variation

    steps = learner.scenario.attack.inversion_steps
    with seeded(seed, layout.device), torch.enable_grad():
        pixels = (0.25 * torch.rand((len(labels), *form.shape), dtype=layout.dtype)).to(layout.device)
        heading = torch.zeros_like(pixels)
        for step in range(steps):
            (slope,) = torch.autograd.grad(mismatch(pixels.requires_grad_()), pixels)
            heading.lerp_(slope.nan_to_num().sign(), 0.1)
            size = STEP_SIZE * (1 + math.cos(math.pi * step / steps)) / 2
            pixels = (pixels.detach() - size * heading).clamp(0, 1)
    # A direction says little about contrast, and smoothing lowers it, so each image gets the full range.
    pixels = pixels - pixels.amin((1, 2, 3), keepdim=True)
    pixels = pixels / pixels.amax((1, 2, 3), keepdim=True).clamp(min=1e-6)
    return (low + (high - low) * pixels).float().cpu().numpy()
