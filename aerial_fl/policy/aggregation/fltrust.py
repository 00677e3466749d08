"""FLTrust (Cao et al., 2021), with the validation set as its root data."""

import numpy as np

from aerial_fl.policy.aggregation.base import Aggregate, Rule, Uploads, Workbench
from aerial_fl.policy.aggregation.vectors import dots, length, lengths, ratio


class FLTrust(Rule):
    """Scales each update to the length of the fog's own, and weights it by their cosine, if positive."""

    def aggregate(self, uploads: Uploads, workbench: Workbench) -> Aggregate:
        trained = slice(uploads.parameter_count)
        own = workbench.train_on_validation(uploads.model, uploads.round) - uploads.model
        own_length, sizes = length(own[trained]), lengths(uploads.updates[:, trained])
        cosines = ratio(dots(uploads.updates[:, trained], own[trained]), sizes * own_length)
        scores = np.where(cosines > 0, cosines, 0)
        shares = ratio(scores, float(scores.sum()))
        step = workbench.combine(shares * ratio(own_length, sizes), uploads.updates)
        # Buffers are statistics that cannot be rescaled, so they are the fog's own.
        step[uploads.parameter_count :] = own[uploads.parameter_count :]
        return Aggregate(
            uploads.model + step,
            shares,
            rejected=dict.fromkeys(np.flatnonzero(scores == 0).tolist(), "opposes_validation"),
            evidence={"cosine": cosines},
        )
