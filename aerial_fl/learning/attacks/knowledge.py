"""What an eavesdropper is taken to know in advance: the architecture, the settings and a sample's format."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from aerial_fl.learning.learner import Learner
from aerial_fl.scenario import Scenario


@dataclass(frozen=True)
class SampleFormat:
    shape: tuple[int, ...]
    classes: int
    value_range: tuple[float, float] | None
    """The darkest and the brightest pixel. None when samples are not grey or colour images."""


def sample_format(learner: Learner) -> SampleFormat | None:
    """None unless the task gives each sample one class. Of the validation set, only its format is used."""
    samples = learner.validation_samples
    inputs, targets = samples.inputs, samples.targets
    if targets.is_floating_point() or targets.dim() != 1:
        return None
    blanks = torch.zeros((2, *inputs.shape[1:]), dtype=inputs.dtype, device=learner.device)
    with torch.no_grad():
        outputs = learner.module(learner.layout.initial)(blanks)
    if not isinstance(outputs, Tensor) or outputs.dim() != 2 or outputs.shape[1] < 2:
        return None
    pictures = inputs.is_floating_point() and inputs.dim() == 4 and inputs.shape[1] in (1, 3)
    low, high = (float(inputs.min()), float(inputs.max())) if pictures else (0.0, 0.0)
    return SampleFormat(tuple(inputs.shape[1:]), outputs.shape[1], (low, high) if low < high else None)


@dataclass(frozen=True)
class Descent:
    """The steps that an upload sums. A gradient is one step backwards, of size 1."""

    steps: float
    """Infinite when the settings do not tell."""
    length: float
    """The update is about minus this times the mean gradient."""


GRADIENT = Descent(1, -1.0)


def local_descent(scenario: Scenario) -> Descent:
    """A round of SGD with momentum, from the settings alone."""
    training, samples = scenario.training, scenario.data.samples_per_drone
    if samples is None or training.solver == "corrected":
        return Descent(math.inf, math.inf)
    steps, momentum = training.epochs * math.ceil(samples / training.batch_size), training.momentum
    warm_up = momentum * (1 - momentum**steps) / (1 - momentum)
    return Descent(steps, training.learning_rate * (steps - warm_up) / (1 - momentum))
