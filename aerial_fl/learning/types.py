"""What the rest of the package knows of learning. Nothing here needs torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aerial_fl.scenario import Drone

Vector = NDArray[np.floating[Any]]
"""A model's changing values, flat: trained parameters first, then buffers. Often read-only."""


@dataclass(frozen=True, slots=True)
class Score:
    loss: float
    accuracy: float


@dataclass(frozen=True, slots=True)
class TrainingRequest:
    """One drone's local training in one round. The same request always gives the same result."""

    drone: Drone
    round: int
    weights: Vector
    flip_labels: bool = False
