"""Only authenticated drones take part."""

import numpy as np
from numpy.typing import NDArray

from aerial_fl.policy.admission.base import Admission


class Conservative(Admission):
    def refusals(self, round: int, available: NDArray[np.bool_]) -> dict[int, str]:
        return self._refuse_tiers("hostile", "risky")
