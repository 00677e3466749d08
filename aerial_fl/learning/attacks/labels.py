"""Infers a drone's label distribution from the last two layers of its upload. It needs no samples."""

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.attacks.findings import Shares, blind_guess
from aerial_fl.learning.attacks.knowledge import Descent
from aerial_fl.learning.layout import Layout, Slot
from aerial_fl.learning.types import Vector

FEW_STEPS = 10
"""Up to so many steps, the model's predictions have not yet adapted to the drone's labels."""
SHARPNESS = 3
"""A class's share grows with about this power of the movement along its readout. Fitted on MNIST."""


def infer_labels(layout: Layout, classes: int, model: Vector, upload: Vector, descent: Descent) -> Shares:
    """(classes,) Each class's share of the samples. It is the blind guess if no output layer is trained."""
    matrices = [slot for slot in layout.trained if len(slot.shape) > 1]
    head = next((slot for slot in reversed(matrices) if slot.shape[0] == classes), None)
    if head is None:
        return blind_guess(classes)
    bias = next((s for s in layout.trained if s.start == head.stop and s.shape == (classes,)), None)
    hidden = next((s for s in reversed(matrices) if s.start < head.start), None)
    few_steps = descent.steps <= FEW_STEPS

    if bias and few_steps:
        # Under cross-entropy a bias's gradient is its class's mean prediction minus its share.
        evidence = blind_guess(classes) + _rows(bias, upload)[:, 0] / descent.length
    elif hidden and hidden.shape[0] * classes == head.size and not few_steps:
        # A sample moves the layer below along its own class's readout, and later steps do not undo that.
        readout = _rows(head, model) + _rows(head, upload)
        movement = np.einsum("ch,hi->ci", readout - readout.mean(axis=0), _rows(hidden, upload))
        evidence = np.linalg.norm(movement, axis=1) ** SHARPNESS
    else:
        # Where features are not negative, only a class's own samples raise its weights.
        evidence = np.maximum(np.sign(descent.length) * _rows(head, upload), 0).sum(axis=1)

    evidence = np.maximum(evidence, 0)
    return evidence / evidence.sum() if 0 < evidence.sum() < np.inf else blind_guess(classes)


def _rows(slot: Slot, flat: Vector) -> NDArray[np.float64]:
    return flat[slot.start : slot.stop].reshape(slot.shape[0], -1).astype(np.float64)
