"""What an aggregation rule is given, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.types import Score, Vector
from aerial_fl.scenario import Scenario

State = dict[str, NDArray[Any]]
"""What a policy remembers between rounds. It is saved with each round."""


@dataclass(frozen=True)
class Uploads:
    """A round's n >= 1 usable uploads, in fleet order. All of their values are finite."""

    round: int
    model: Vector
    """(d,) The model that the drones started from."""
    parameter_count: int
    """The first so many of the d values are trained; the rest are buffers, such as BatchNorm's."""
    drones: NDArray[np.int64]
    """(n,) Each sender's place in the fleet."""
    updates: Vector
    """(n, d) Each sender's model minus `model`. A rule may correct it in place."""
    samples: NDArray[np.float64]
    """(n,) The sample counts that the senders claim."""
    trust: NDArray[np.float64]
    """(n,) Their current trust scores."""
    success_probability: NDArray[np.float64]
    """(n,) The chance that each upload had of arriving."""
    asked_samples: NDArray[np.float64]
    """The claimed sample count of every drone that was asked to train, whether it arrived or not."""


class Workbench(Protocol):
    """The fog's validation set and its arithmetic."""

    def validate(self, weights: Vector) -> Score:
        """Loss and accuracy on the validation set."""

    def train_on_validation(self, weights: Vector, round: int) -> Vector:
        """The model that a drone would reach with the validation set as its data."""

    def combine(self, shares: NDArray[np.float64], rows: Vector) -> Vector:
        """`shares @ rows`, summed in a fixed order."""


@dataclass(frozen=True)
class Aggregate:
    model: Vector
    """What the next round starts from."""
    shares: NDArray[np.float64]
    """(n,) The weight that each upload got."""
    rejected: Mapping[int, str] = field(default_factory=dict)
    """Why an upload was turned away, by its row in `Uploads`."""
    evidence: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    """Named figures, each (n,), that are recorded with each upload and shown to the admission policy."""
    saved: Vector | None = None
    """The run's result so far, where that is not `model`."""
    judges_honesty: bool = False
    """Whether being in `rejected` is misconduct, which may cost a drone its trust."""


class Rule(ABC):
    def __init__(self, scenario: Scenario) -> None:
        self.settings = scenario.aggregation

    @abstractmethod
    def aggregate(self, uploads: Uploads, workbench: Workbench) -> Aggregate: ...

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:  # noqa: B027 (a rule without memory has nothing to restore)
        """Take up what `state` returned."""
