"""What every format of data is read into."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from aerial_fl.errors import InputError
from aerial_fl.scenario.mistakes import suggestion

MAX_BYTES = 16 * 2**30
"""Of the samples that one drone, or the fog, holds in memory."""

Indices = NDArray[np.int64]

Classes = Callable[[], tuple[str, ...]]
"""Gives the whole fleet's class names, in index order."""


class Arrays(NamedTuple):
    inputs: NDArray[np.float32]
    """[samples, ...]; images are [samples, channels, height, width]."""

    labels: Indices
    """[samples] class indices."""


class Collection(Protocol):
    """Stored samples, read on first use. Inputs become floats only when they are taken."""

    @property
    def class_names(self) -> tuple[str, ...]:
        """The classes that this collection knows of, which may be fewer than the fleet's."""

    @property
    def labels(self) -> Indices:
        """[samples] indices into the fleet's classes."""

    @property
    def input_shape(self) -> tuple[int, ...]: ...

    def take(self, indices: Indices) -> Arrays: ...

    def check(self) -> None:
        """Raise InputError if the samples cannot be read, without reading more than that takes."""


def check_size(place: object, samples: int, input_shape: tuple[int, ...]) -> None:
    size = 4 * samples * math.prod(input_shape)
    if size > MAX_BYTES:
        raise InputError(
            f"{place}: {samples:,} samples of shape {input_shape} take {size / 2**30:,.0f} GiB, and "
            f"the limit is {MAX_BYTES // 2**30} GiB; use fewer or smaller ones"
        )


def unknown_class(place: object, name: str, classes: Sequence[str]) -> InputError:
    hint = suggestion(name, classes) or "; list them all in data.classes"
    return InputError(
        f"{place}: {name!r} is not one of the fleet's classes ({', '.join(classes):.200}){hint}"
    )
