"""The coordinate-wise median (Yin et al., 2018)."""

import numpy as np

from aerial_fl.policy.aggregation.base import Aggregate, Rule, Uploads, Workbench


class Median(Rule):
    def aggregate(self, uploads: Uploads, workbench: Workbench) -> Aggregate:
        count = len(uploads.drones)
        return Aggregate(uploads.model + np.median(uploads.updates, axis=0), np.full(count, 1 / count))
