"""Ways to make an update's parameters smaller. Each gives tensors whose shapes never change."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.types import Vector
from aerial_fl.protocol.codec import Dropped
from aerial_fl.scenario.operation import LinkSettings

Tensors = dict[str, NDArray[Any]]


class Compressor(Protocol):
    def compress(self, values: Vector) -> Tensors:
        """The (count,) values must be finite."""

    def expand(self, tensors: Tensors) -> Vector:
        """The tensors have the shapes and types that `compress` gives, but may hold anything."""


class Int8:
    """Rounds to 255 levels. Each block has its own scale, since layers' updates differ greatly in size."""

    BLOCK = 256

    def __init__(self, count: int, settings: LinkSettings) -> None:
        self._count = count

    def compress(self, values: Vector) -> Tensors:
        blocks = self._blocks(values)
        scales = np.abs(blocks).max(axis=1) / 127
        blocks /= np.where(scales > 0, scales, 1)[:, None]
        levels = np.rint(blocks, out=blocks).clip(-127, 127, out=blocks)  # a subnormal scale is inexact
        return {"levels": levels.astype(np.int8).ravel()[: self._count], "scales": scales}

    def expand(self, tensors: Tensors) -> Vector:
        return (self._blocks(tensors["levels"]) * tensors["scales"][:, None]).ravel()[: self._count]

    def _blocks(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.pad(values, (0, -self._count % self.BLOCK)).reshape(-1, self.BLOCK)


class TopK:
    """Keeps the largest values, and of equal ones the first."""

    def __init__(self, count: int, settings: LinkSettings) -> None:
        self._count, self._kept = count, math.ceil(count * settings.top_k_share)

    def compress(self, values: Vector) -> Tensors:
        sizes = np.abs(values)
        smallest = np.partition(sizes, -self._kept)[-self._kept]
        kept = sizes > smallest
        kept[np.flatnonzero(sizes == smallest)[: self._kept - np.count_nonzero(kept)]] = True
        return {"places": np.flatnonzero(kept).astype(np.uint32), "kept": values[kept]}

    def expand(self, tensors: Tensors) -> Vector:
        places, kept = tensors["places"], tensors["kept"]
        if places[-1] >= self._count or (places[1:] <= places[:-1]).any():
            raise Dropped("wrong_shape")
        values = np.zeros(self._count, kept.dtype)
        values[places] = kept
        return values


COMPRESSORS: dict[str, Callable[[int, LinkSettings], Compressor]] = {"int8": Int8, "top_k": TopK}
