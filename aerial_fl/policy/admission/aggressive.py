"""Authenticated and risky drones take part in every round."""

import numpy as np
from numpy.typing import NDArray

from aerial_fl.policy.admission.base import Admission


class Aggressive(Admission):
    def refusals(self, round: int, available: NDArray[np.bool_]) -> dict[int, str]:
        return self._refuse_tiers("hostile")
