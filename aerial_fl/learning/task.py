"""A learning task: the model, the loss and the data."""

import copy
from collections.abc import Callable, Sized
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import Dataset, IterableDataset

from aerial_fl.errors import InputError
from aerial_fl.scenario import Drone


@dataclass(frozen=True)
class Samples:
    """Inputs and their targets, paired along the first axis."""

    inputs: Tensor
    targets: Tensor

    def __len__(self) -> int:
        return len(self.targets)


Data = Samples | tuple[Any, Any] | Dataset[Any]
"""Samples, a pair `(inputs, targets)` of tensors or arrays, or a Dataset of `(input, target)` pairs."""

Loss = Callable[[Tensor, Tensor], Tensor]


def from_scenario(*_: Drone) -> NoReturn:
    """Stands for data that a task leaves out, until `load_task` puts the scenario's in its place."""
    raise InputError("task: it leaves some data to the scenario, so it must go through load_task")


@dataclass(frozen=True, init=False)
class Task:
    """Each function is called only where its result is needed, so a drone needs only its own data.

    The model and the fog's data may be given as they are, in place of a function. Data that is left out comes
    from the scenario's `data` section.
    """

    model: Callable[[], nn.Module]
    """Builds the untrained model. torch's generator is seeded first."""

    drone_data: Callable[[Drone], Samples]
    """One drone's samples. It is called in every round, so the samples may grow."""

    validation_data: Callable[[], Samples]
    """The fog's samples, on which its policies decide."""

    test_data: Callable[[], Samples]
    """Samples for reporting only."""

    loss: Loss
    """The mean loss of a batch, from its outputs and targets."""

    identity: str
    """What machines must agree on that the model does not show, such as the order of the classes."""

    def __init__(
        self,
        model: nn.Module | Callable[[], nn.Module],
        drone_data: Callable[[Drone], Data] = from_scenario,
        validation_data: Data | Callable[[], Data] = from_scenario,
        test_data: Data | Callable[[], Data] = from_scenario,
        loss: Loss = nn.functional.cross_entropy,
        identity: str = "",
    ) -> None:
        for name, value in (("model", model), ("drone_data", drone_data), ("loss", loss)):
            if not callable(value):
                raise InputError(f"task: {name} must be a function, not {type(value).__name__}")
        vars(self).update(
            model=partial(copy.deepcopy, model) if isinstance(model, nn.Module) else model,
            drone_data=_as_source(drone_data, "drone_data"),
            validation_data=_as_source(validation_data, "validation_data"),
            test_data=_as_source(test_data, "test_data"),
            loss=loss,
            identity=identity,
        )


def _as_source(given: Data | Callable[..., Data], name: str) -> Callable[..., Samples]:
    """A function that gives Samples. It reads a Dataset again only when that is another one, or has grown."""
    if given is from_scenario:
        return cast(Callable[..., Samples], given)
    read: dict[tuple[Drone, ...], tuple[Data, Samples]] = {}

    def source(*drone: Drone) -> Samples:
        data = given(*drone) if callable(given) else given
        if not isinstance(data, Dataset):
            return _pair(data, name)
        known, samples = read.get(drone, (None, None))
        if samples is None or data is not known or (isinstance(data, Sized) and len(data) != len(samples)):
            samples = _collate(data, name)
            read[drone] = data, samples
        return samples

    return source


def _collate(dataset: Any, name: str) -> Samples:
    items = (
        list(dataset) if isinstance(dataset, IterableDataset) else [dataset[i] for i in range(len(dataset))]
    )
    if not items:
        return Samples(torch.empty(0), torch.empty(0))
    try:
        return _pair(torch.utils.data.default_collate(items), name)
    except (RuntimeError, TypeError) as error:
        raise InputError(f"task: the samples of {name} must be numbers of one shape: {error}") from None


def _pair(data: object, name: str) -> Samples:
    if isinstance(data, Samples):
        if isinstance(data.inputs, Tensor) and isinstance(data.targets, Tensor):
            return data
        data = data.inputs, data.targets
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise InputError(
            f"task: {name} must give (inputs, targets) or a Dataset of such pairs, not {type(data).__name__}"
        )
    try:
        inputs, targets = (
            part if isinstance(part, Tensor) else torch.from_numpy(np.require(part, requirements=("C", "W")))
            for part in data
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"task: {name} must give arrays of numbers: {error}") from None
    return Samples(inputs.detach(), targets.detach() if targets.is_floating_point() else targets.long())
