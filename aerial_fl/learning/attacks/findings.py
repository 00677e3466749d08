"""What an eavesdropper made of one upload. Nothing here needs torch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Shares = NDArray[np.float64]
"""(classes,) Each class's share of a drone's samples."""

Images = NDArray[np.float32]
"""(count, channels, height, width), in the units of the model's inputs."""


class Findings(NamedTuple):
    label_shares: Shares | None = None
    images: Images | None = None


def blind_guess(classes: int) -> Shares:
    return np.full(classes, 1 / classes)
