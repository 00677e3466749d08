"""Gives suspect uploads a trial on the validation set.

A drone whose data nobody else has can look like an attacker, and the more so the longer it is left out.
But then the model lacks what it knows, and a little of its update lowers the validation loss.
"""

import numpy as np
from numpy.typing import NDArray

from aerial_fl.learning.types import Vector
from aerial_fl.policy.aggregation.base import State, Uploads, Workbench
from aerial_fl.policy.aggregation.screening import MAX_LENGTH, Findings
from aerial_fl.policy.aggregation.vectors import ratio

TRIALS = 4
"""In a round. Suspects take turns, and a trial's result holds until the next."""
DOSE = 0.03
USUAL_LENGTH = 1.5
GAIN_PER_LENGTH = 0.01
"""A suspect must take this share off the loss for each typical length that it has beyond the usual."""
COLLUDING_GAIN = 0.02


class Appeals:
    def __init__(self, fleet_size: int) -> None:
        self._tried_in = np.zeros(fleet_size, np.int64)
        self._gains = np.zeros(fleet_size)

    def hear(
        self, uploads: Uploads, findings: Findings, model: Vector, loss: float, workbench: Workbench
    ) -> tuple[dict[int, str], NDArray[np.float64]]:
        """The suspects that stay out, and the (n,) share of `loss` that each suspect took off `model`,
        which was made without them."""
        drones, suspects, trained = uploads.drones, findings.suspects, slice(uploads.parameter_count)
        self._gains[np.delete(drones, list(suspects))] = 0
        doses = DOSE * findings.shortening(MAX_LENGTH)
        for row in sorted(suspects, key=lambda row: (self._tried_in[drones[row]], row))[:TRIALS]:
            tried = model.copy()
            tried[trained] += doses[row] * uploads.updates[row, trained].astype(np.float64)
            self._gains[drones[row]] = ratio(loss - workbench.validate(tried).loss, abs(loss))
            self._tried_in[drones[row]] = uploads.round
        gains = self._gains[drones]
        needed = GAIN_PER_LENGTH * np.maximum(findings.length - USUAL_LENGTH, 0)
        rejected = {
            row: reason
            for row, reason in suspects.items()
            if gains[row] <= needed[row] + COLLUDING_GAIN * (reason == "colluding")
        }
        return rejected, gains

    def state(self) -> State:
        return {"tried_in": self._tried_in.copy(), "gains": self._gains.copy()}

    def restore(self, state: State) -> None:
        self._tried_in, self._gains = state["tried_in"].copy(), state["gains"].copy()
