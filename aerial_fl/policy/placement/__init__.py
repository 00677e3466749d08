"""Where the drones fly, and how they share the spectrum, so that they are harder to overhear."""

from aerial_fl.policy.placement.bandwidth import share_bandwidth
from aerial_fl.policy.placement.goals import plan_goals
from aerial_fl.policy.placement.survey import Survey, believed_eavesdroppers_m

__all__ = ["Survey", "believed_eavesdroppers_m", "plan_goals", "share_bandwidth"]
