"""Admission policies: who is asked to train."""

from collections.abc import Callable

from aerial_fl.policy.admission.adaptive import Adaptive
from aerial_fl.policy.admission.aggressive import Aggressive
from aerial_fl.policy.admission.base import Admission
from aerial_fl.policy.admission.conservative import Conservative
from aerial_fl.policy.admission.informed import Informed
from aerial_fl.scenario import Scenario

__all__ = ["POLICIES", "Admission", "make_admission"]

POLICIES: dict[str, Callable[[Scenario], Admission]] = {
    "conservative": Conservative,
    "aggressive": Aggressive,
    "informed": Informed,
    "adaptive": Adaptive,
}


def make_admission(scenario: Scenario) -> Admission:
    return POLICIES[scenario.admission.policy](scenario)
