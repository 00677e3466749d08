"""The coordinate-wise trimmed mean (Yin et al., 2018)."""

import numpy as np

from aerial_fl.policy.aggregation.base import Aggregate, Rule, Uploads, Workbench


class TrimmedMean(Rule):
    """Each coordinate drops `hostile_share` of its values at either end."""

    def aggregate(self, uploads: Uploads, workbench: Workbench) -> Aggregate:
        count = len(uploads.drones)
        cut = int(self.settings.hostile_share * count)
        kept = np.sort(uploads.updates, axis=0)[cut : count - cut]
        return Aggregate(uploads.model + kept.mean(axis=0), np.full(count, 1 / count))
