"""One drone's local training, with every random choice made. Both engines start from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.task import Samples
from aerial_fl.learning.types import Vector
from aerial_fl.scenario.training import TrainingSettings


@dataclass(frozen=True, slots=True)
class Job:
    weights: Vector
    samples: Samples
    order: NDArray[np.int64]
    """The rows of `samples` in the order of use, epoch after epoch."""
    batch_sizes: list[int]
    """How many of `order` each step takes."""
    keys: NDArray[np.int32]
    """A seed for each step's dropout."""


def plan(
    weights: Vector, samples: Samples, settings: TrainingSettings, rng: np.random.Generator, pairs: bool
) -> Job:
    """Shuffle each epoch and cut it into batches.

    BatchNorm needs `pairs`: a last sample on its own then joins the batch before it, and a drone's only
    sample is taken twice.
    """
    count = len(samples)
    full, rest = divmod(count, settings.batch_size)
    sizes = [settings.batch_size] * full + [rest] * (rest > 0)
    order = np.concatenate([rng.permutation(count) for _ in range(settings.epochs)])
    if pairs and count == 1:
        sizes, order = [2], order.repeat(2)
    elif pairs and rest == 1:
        sizes[-2:] = [settings.batch_size + 1]
    sizes *= settings.epochs
    return Job(weights, samples, order, sizes, rng.bit_generator.random_raw(len(sizes)).astype(np.int32))
