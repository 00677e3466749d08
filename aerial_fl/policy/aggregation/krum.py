"""Krum (Blanchard et al., 2017). Its cost grows with the square of the fleet."""

import numpy as np

from aerial_fl.policy.aggregation.base import Aggregate, Rule, Uploads, Workbench
from aerial_fl.policy.aggregation.vectors import lengths


class Krum(Rule):
    """Takes the one update that lies closest to its n - f - 2 nearest neighbours, f being hostile."""

    def aggregate(self, uploads: Uploads, workbench: Workbench) -> Aggregate:
        updates, count = uploads.updates.astype(np.float64), len(uploads.drones)
        neighbours = max(1, count - int(self.settings.hostile_share * count) - 2)
        # The nearest of all is the update itself, at a distance of 0.
        scores = np.array([np.sort(lengths(updates - own) ** 2)[: neighbours + 1].sum() for own in updates])
        chosen = int(np.argmin(scores))
        return Aggregate(
            uploads.model + uploads.updates[chosen],
            shares=(np.arange(count) == chosen).astype(np.float64),
            rejected={row: "not_chosen" for row in range(count) if row != chosen},
            evidence={"krum_score": scores},
        )
