"""Aggregation rules: how updates become the next model."""

from collections.abc import Callable

from aerial_fl.policy.aggregation.base import Rule
from aerial_fl.policy.aggregation.fedavg import FedAvg
from aerial_fl.policy.aggregation.fltrust import FLTrust
from aerial_fl.policy.aggregation.inverse_probability import InverseProbability
from aerial_fl.policy.aggregation.krum import Krum
from aerial_fl.policy.aggregation.median import Median
from aerial_fl.policy.aggregation.resilient import Resilient
from aerial_fl.policy.aggregation.trimmed_mean import TrimmedMean
from aerial_fl.scenario import Scenario

__all__ = ["RULES", "Rule", "make_rule"]

RULES: dict[str, Callable[[Scenario], Rule]] = {
    "fedavg": FedAvg,
    "inverse_probability": InverseProbability,
    "median": Median,
    "trimmed_mean": TrimmedMean,
    "krum": Krum,
    "fltrust": FLTrust,
    "resilient": Resilient,
}


def make_rule(scenario: Scenario) -> Rule:
    return RULES[scenario.aggregation.rule](scenario)
