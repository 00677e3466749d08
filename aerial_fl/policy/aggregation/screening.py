"""Picks out the uploads that do not look like honest training.

Honest drones with unlike data disagree on most of an update, with each other and with the validation set.
What they share is that each one's loss falls along the way that the model has been going: the heading.
An update that keeps pointing back along it is undoing what the fleet has learned.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.types import Vector
from aerial_fl.policy.aggregation.base import State, Uploads, Workbench
from aerial_fl.policy.aggregation.vectors import dots, length, lengths, lower_median, ratio

HEADING_DECAY = 0.97
"""The heading sums the model's steps, each fading by this factor a round."""
STANDING_RATE = 0.3
"""A drone's standing moves this far towards its latest agreement."""
AGREEMENT_RANGE = (-4, 2)
"""So that no single upload ruins a standing, or builds up credit to spend later."""
LEAST_TOLERANCE = 0.2
"""A standing may fall so far below 0, or by the spread of standings, which very unlike data widens."""
DISGRACED = -2
"""Below this standing, a drone can recover only with updates within `MAX_LENGTH`."""
MAX_LENGTH = 2
"""In typical lengths. The rule shortens longer updates to it."""
OVERSIZED = 10
"""In typical lengths."""
SETTLED = 0.25
"""Once the typical length is below this share of its peak, most drones have little left to learn. The
updates of those that do then look long, so `OVERSIZED` shrinks no further."""
COPY_DISTANCE = 0.02
"""As a share of the usual distance between updates."""


@dataclass(frozen=True)
class Findings:
    typical_length: float
    suspects: dict[int, str]
    """What is wrong with an upload, by its row."""
    length: NDArray[np.float64]
    """(n,) In typical lengths."""
    agreement: NDArray[np.float64]
    """(n,) With the heading: about 1 for an honest update and -1 for a reversed one."""
    standing: NDArray[np.float64]
    """(n,) The sender's recent agreement."""

    def shortening(self, max_length: float) -> NDArray[np.float64]:
        """(n,) The factor that brings each update within so many typical lengths."""
        return max_length / np.maximum(self.length, max_length)


class Screening:
    def __init__(self, fleet_size: int) -> None:
        self._heading: Vector = np.zeros(0)
        self._typical_length = self._peak_length = 0.0
        self._standing = np.zeros(fleet_size)

    def examine(self, uploads: Uploads, workbench: Workbench) -> Findings:
        updates = uploads.updates[:, : uploads.parameter_count]
        sizes = lengths(updates)
        copies = _copies(updates, sizes)
        reliable = ~copies & (self._standing[uploads.drones] >= -LEAST_TOLERANCE)
        if not reliable.any():
            reliable = ~reliable
        self._measure(lower_median(sizes[reliable]))
        if not self._heading.size:
            self._start_heading(uploads, workbench)

        relative = ratio(sizes, self._typical_length)
        cosines = ratio(dots(updates, self._heading), sizes * length(self._heading))
        # A long update counts by its whole reach; a short one cannot hide by being short.
        agreement = ratio(cosines * np.maximum(relative, 1), lower_median(np.abs(cosines[reliable])))
        standing = self._standing[uploads.drones]
        # Let in once by chance, an overlong update would bend the heading its own way and so stay in.
        barred = (standing < DISGRACED) & (relative > MAX_LENGTH)
        standing += STANDING_RATE * (np.clip(agreement, *AGREEMENT_RANGE) - standing) * ~barred
        self._standing[uploads.drones] = standing
        # The spread is read off the upper half, where attackers do not gather.
        middle, high = np.quantile(standing[reliable], [0.5, 0.84])
        tolerance = max(LEAST_TOLERANCE, high - middle)

        failed = {
            "opposes_fleet": (agreement < 0) & (standing < -tolerance) | barred,
            "oversized": sizes > OVERSIZED * max(self._typical_length, SETTLED * self._peak_length),
            "colluding": copies,
        }
        suspects = {row: reason for reason, rows in failed.items() for row in np.flatnonzero(rows).tolist()}
        return Findings(self._typical_length, suspects, relative, agreement, standing)

    def follow(self, step: Vector) -> None:
        """Take the model's latest step into the heading."""
        self._heading = HEADING_DECAY * self._heading + step[: len(self._heading)]

    def state(self) -> State:
        return {
            "heading": self._heading,
            "lengths": np.array([self._typical_length, self._peak_length]),
            "standing": self._standing.copy(),
        }

    def restore(self, state: State) -> None:
        self._heading = state["heading"]
        self._typical_length, self._peak_length = state["lengths"].tolist()
        self._standing = state["standing"].copy()

    def _measure(self, median_length: float) -> None:
        """The typical length changes gradually, since attackers may be most of one round's arrivals."""
        last = self._typical_length
        self._typical_length = min(max(median_length, last / 2), last * 2) if last else median_length
        self._peak_length = max(self._peak_length, self._typical_length)

    def _start_heading(self, uploads: Uploads, workbench: Workbench) -> None:
        """Before the first step, the fog's own training says which way is forward."""
        own = workbench.train_on_validation(uploads.model, uploads.round) - uploads.model
        own = np.nan_to_num(own[: uploads.parameter_count], posinf=0, neginf=0).astype(np.float64)
        self._heading = own * ratio(2 * self._typical_length, length(own))


def _copies(updates: Vector, sizes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """(n,) Updates that are all but equal to another, which different data never gives.

    Copies are equally long, so only neighbours in length are compared.
    """
    copies = np.zeros(len(sizes), bool)
    if len(sizes) < 3:
        return copies
    order = np.argsort(sizes, kind="stable")
    with np.errstate(over="ignore"):
        gaps = np.array([length(updates[a] - updates[b]) for a, b in pairwise(order)])
    # The first bound spares a fleet that agrees closely; the second, honest updates beside oversized ones.
    close = gaps < COPY_DISTANCE * np.minimum(np.quantile(gaps, 0.75), sizes[order[:-1]])
    copies[order[:-1][close]] = copies[order[1:][close]] = True
    return copies
