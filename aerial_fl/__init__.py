"""Federated learning for drone fleets on ROS 2 and PX4.

The names below are the Python API. Each is imported on first use, as some bring torch with them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aerial_fl.errors import InputError, RunError
    from aerial_fl.learning.task import Samples, Task
    from aerial_fl.policy.aggregation.base import Aggregate, Rule, Uploads, Workbench
    from aerial_fl.policy.power import PowerPolicy, RoundProblem
    from aerial_fl.scenario import Drone, Scenario, load_scenario
    from aerial_fl.simulation import Run, simulate
    from aerial_fl.storage.run_folder import RunFolder

__all__ = [
    "Aggregate",
    "Drone",
    "InputError",
    "PowerPolicy",
    "RoundProblem",
    "Rule",
    "Run",
    "RunError",
    "RunFolder",
    "Samples",
    "Scenario",
    "Task",
    "Uploads",
    "Workbench",
    "load_scenario",
    "simulate",
]

_HOMES = (
    "errors",
    "scenario",
    "policy.power",
    "policy.aggregation.base",
    "storage.run_folder",
    "simulation",
    "learning.task",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
