"""Weights that make up for lost uploads: eq. 6 of the trust paper."""

import numpy as np

from aerial_fl.policy.aggregation.base import Aggregate, Rule, Uploads, Workbench

LEAST_PROBABILITY = 1e-6
"""A real link can deliver an upload that the channel model gave no chance."""


class InverseProbability(Rule):
    """Each update counts by its samples over its chance of arriving.

    Divided by the samples of all who were asked, the step's expectation is FedAvg's with nothing lost.
    The paper divides by those that arrived, which makes up for the losses twice.
    """

    def aggregate(self, uploads: Uploads, workbench: Workbench) -> Aggregate:
        counted = uploads.asked_samples if self.settings.divide_by == "asked" else uploads.samples
        shares = uploads.samples / counted.sum() / np.maximum(uploads.success_probability, LEAST_PROBABILITY)
        step = workbench.combine(shares, uploads.updates)
        # Buffers are statistics, not steps: shares that sum to more than 1 could make a variance negative.
        step[uploads.parameter_count :] /= shares.sum()
        return Aggregate(uploads.model + step, shares)
