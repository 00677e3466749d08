"""Builds the task that a scenario names."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import torch

from aerial_fl.learning.data.arrays import Arrays
from aerial_fl.learning.data.fleet import FleetData
from aerial_fl.learning.models import MODELS
from aerial_fl.learning.task import Samples, Task, from_scenario
from aerial_fl.learning.task_function import call_task_function
from aerial_fl.scenario import Drone, Scenario


def load_task(scenario: Scenario, task: Task | None = None) -> Task:
    """The given task or else the scenario's, with the scenario's data wherever it has none of its own.

    No samples are loaded until they are asked for.
    """
    data = FleetData(scenario)
    if task is None and scenario.task.function:
        task = call_task_function(scenario)
    task = task or Task(lambda: MODELS[scenario.task.model](data.input_shape, len(data.classes)))
    shares: dict[int, tuple[Arrays, Samples]] = {}

    def drone_data(drone: Drone) -> Samples:
        arrays, known = data.drone(drone), shares.get(drone.index)
        if known is None or known[0] is not arrays:
            known = shares[drone.index] = arrays, _samples(arrays)
        return known[1]

    def own_or(own: Callable[..., Samples], ours: Callable[..., Samples]) -> Callable[..., Samples]:
        return ours if own is from_scenario else own

    uses_ours = from_scenario in (task.drone_data, task.validation_data, task.test_data)
    return replace(
        task,
        identity=task.identity + (data.identity if uses_ours else ""),
        drone_data=own_or(task.drone_data, drone_data),
        validation_data=own_or(task.validation_data, cache(lambda: _samples(data.validation()))),
        test_data=own_or(task.test_data, cache(lambda: _samples(data.test()))),
    )


def _samples(arrays: Arrays) -> Samples:
    return Samples(torch.from_numpy(arrays.inputs), torch.from_numpy(arrays.labels))
