"""What every format of data is read into."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


class Arrays(NamedTuple):
    inputs: NDArray[np.float32]
    """[samples, ...]; images are [samples, channels, height, width]."""

    labels: Indices
    """[samples] class indices."""


class Collection(Protocol):
    """Stored samples. Their labels are cheap to know; inputs become floats only when taken."""

    @property
    def labels(self) -> Indices: ...

    @property
    def input_shape(self) -> tuple[int, ...]: ...

    def take(self, indices: Indices) -> Arrays: ...
