"""One drone's local training, with every random choice settled. Both engines start from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.task import Samples
from aerial_fl.learning.types import Vector


@dataclass(frozen=True, slots=True)
class Job:
    weights: Vector
    samples: Samples
    epochs: int
    batch_sizes: list[int]
    """The number of samples in each step, epoch after epoch."""
    seed: int

    def draw(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """The rows of `samples` in the order of use, and a key for each step's dropout."""
        rng, count = np.random.default_rng(self.seed), len(self.samples)
        order = np.concatenate([rng.permutation(count) for _ in range(self.epochs)])
        keys = rng.bit_generator.random_raw(len(self.batch_sizes)).astype(np.int32)
        return order.repeat(sum(self.batch_sizes) // len(order)), keys


def cut_epoch(count: int, batch_size: int, pairs: bool) -> list[int]:
    """The sizes of an epoch's batches.

    BatchNorm needs `pairs`: a last sample on its own then joins the batch before it, and a drone's only
    sample is taken twice.
    """
    full, rest = divmod(count, batch_size)
    if pairs and count == 1:
        return [2]
    if pairs and rest == 1:
        return [batch_size] * (full - 1) + [batch_size + 1]
    return [batch_size] * full + [rest] * (rest > 0)
