"""How close an eavesdropper came to the truth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.attacks.findings import Images, Shares

BEST_PSNR_DB = 100.0


class Match(NamedTuple):
    originals: Images
    guesses: Images
    psnr_db: float
    """The mean over the pairs."""


def label_shares(labels: NDArray[np.int64], classes: int) -> Shares:
    """Labels outside the classes, such as a loss's `ignore_index`, do not count."""
    counts = np.bincount(labels[(labels >= 0) & (labels < classes)], minlength=classes)
    return counts / max(1, counts.sum())


def label_error(guess: Shares, truth: Shares) -> float:
    """The total variation distance: the share of samples that the guess puts in a wrong class."""
    return float(np.abs(guess - truth).sum() / 2)


def match_images(originals: Images, guesses: Images, peak: float) -> Match:
    """Pair guesses with originals one to one, for the least squared error. `peak` is the pixels' range."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and most runs never get here

    truth, guessed = (images.reshape(len(images), -1) for images in (originals, guesses))
    errors = np.stack([np.square(truth - guess).mean(axis=1, dtype=float) for guess in guessed], axis=1)
    rows, columns = linear_sum_assignment(errors)
    psnr_db = -10 * np.log10(np.maximum(errors[rows, columns] / peak**2, 10 ** (-BEST_PSNR_DB / 10)))
    return Match(originals[rows], guesses[columns], float(psnr_db.mean()))
