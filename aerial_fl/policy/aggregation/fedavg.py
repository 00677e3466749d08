"""Federated averaging (McMahan et al., 2017)."""

from aerial_fl.policy.aggregation.base import Aggregate, Rule, Uploads, Workbench


class FedAvg(Rule):
    """The mean of the uploads that arrived, weighted by their sample counts."""

    def aggregate(self, uploads: Uploads, workbench: Workbench) -> Aggregate:
        shares = uploads.samples / uploads.samples.sum()
        return Aggregate(uploads.model + workbench.combine(shares, uploads.updates), shares)
