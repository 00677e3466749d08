"""How hard each drone sends, and how long a round lasts."""

from aerial_fl.policy.power.base import Duration, PowerPolicy
from aerial_fl.policy.power.energy_aware import EnergyAware
from aerial_fl.policy.power.fixed import Fixed
from aerial_fl.policy.power.pcsf import Pcsf
from aerial_fl.policy.power.problem import RoundProblem

__all__ = ["Duration", "PowerPolicy", "RoundProblem", "make_power_policy"]

POLICIES: dict[str, type[PowerPolicy]] = {
    "pcsf": Pcsf,
    "delay_aware": Pcsf,  # the shortest round at the highest powers is also the most secret one
    "energy_aware": EnergyAware,
    "fixed": Fixed,
}


def make_power_policy(name: str) -> PowerPolicy:
    return POLICIES[name]()
