"""A learning task: the model, the loss and the data."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from aerial_fl.scenario import Drone


@dataclass(frozen=True)
class Samples:
    """Inputs and their targets, paired along the first axis."""

    inputs: Tensor
    targets: Tensor

    def __len__(self) -> int:
        return len(self.targets)


@dataclass(frozen=True)
class Task:
    """Each function is called only where its result is needed, so a drone needs only its own data."""

    model: Callable[[], nn.Module]
    """Builds the untrained model. torch's generator is seeded first."""

    drone_data: Callable[[Drone], Samples]
    """One drone's samples. It is called in every round, so the samples may grow."""

    validation_data: Callable[[], Samples]
    """The fog's samples, on which its policies decide."""

    test_data: Callable[[], Samples]
    """Samples for reporting only."""

    loss: Callable[[Tensor, Tensor], Tensor] = torch.nn.functional.cross_entropy
    """The mean loss of a batch, from its outputs and targets."""
