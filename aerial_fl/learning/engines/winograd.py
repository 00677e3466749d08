"""The matrices of Winograd's minimal filtering (Lavin and Gray 2016, eq. 7), by the Toom-Cook method."""

import numpy as np
import torch
from torch import Tensor

POINTS = (0, 1, -1, 2, -2, 1 / 2, -1 / 2)
"""Where polynomials are evaluated, besides infinity. More points would cost too many digits."""


def winograd_matrices(outputs: int, taps: int) -> tuple[Tensor, Tensor, Tensor]:
    """Matrices with which `back @ ((kernel @ w) * (signal @ x))` slides `w` along `x`.

    With n = outputs + taps - 1, they are `signal` (n, n), `kernel` (n, taps) and `back` (outputs, n).
    """
    size = outputs + taps - 1
    points = np.array(POINTS[: size - 1], dtype=float)

    def evaluation(terms: int) -> Tensor:
        return torch.from_numpy(np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]]))

    others = [np.delete(points, index) for index in range(size - 1)]
    signal = np.vstack([*(np.append(np.poly(roots)[::-1], 0) for roots in others), np.poly(points)[::-1]])
    scale = [*(np.prod(point - roots) for point, roots in zip(points, others, strict=True)), 1]
    return torch.from_numpy(signal), evaluation(taps) / torch.tensor(scale)[:, None], evaluation(outputs).T
