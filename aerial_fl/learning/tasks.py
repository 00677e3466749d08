"""Builds the task that a scenario names."""

from functools import cache

import torch

from aerial_fl.learning.data.arrays import Arrays
from aerial_fl.learning.data.fleet import FleetData
from aerial_fl.learning.models import MODELS
from aerial_fl.learning.task import Samples, Task
from aerial_fl.scenario import Drone, Scenario


def load_task(scenario: Scenario) -> Task:
    """The scenario's task. No samples are read until they are asked for."""
    data = FleetData(scenario)
    shares: dict[int, Samples] = {}

    def drone_data(drone: Drone) -> Samples:
        if drone.index not in shares:
            shares[drone.index] = _samples(data.drone(drone))
        return shares[drone.index]

    return Task(
        model=lambda: MODELS[scenario.task.model](data.input_shape, data.class_count),
        drone_data=drone_data,
        validation_data=cache(lambda: _samples(data.validation())),
        test_data=cache(lambda: _samples(data.test())),
    )


def _samples(arrays: Arrays) -> Samples:
    return Samples(torch.from_numpy(arrays.inputs), torch.from_numpy(arrays.labels))
