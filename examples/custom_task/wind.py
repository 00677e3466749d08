"""A task of your own: drones learn one map of the wind, each from readings around its own station."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from torch import nn

from aerial_fl.learning.task import Task
from aerial_fl.scenario import Drone, Scenario, stream

Array = NDArray[np.float64]

PATROL_RADIUS_M = 80
SENSOR_NOISE_M_S = 0.2


def make_task(scenario: Scenario) -> Task:
    half_width_m = scenario.fleet.area_m / 2

    def readings(who: str, centre_m: Array, reach_m: float, count: int) -> tuple[Array, Array]:
        """Places [count, 2], scaled to the area, and the wind there [count, 2], east and north in m/s.

        This one makes them up. Yours would read a log, named by `drone.data_path`.
        """
        generator = stream(scenario.seed, "wind", who)
        places = (centre_m + generator.uniform(-reach_m, reach_m, (count, 2))) / half_width_m
        east, north = places.T
        wind_m_s = np.column_stack([3 + 2 * np.sin(2 * north), 2 * east * north - east])
        return places, wind_m_s + generator.normal(0, SENSOR_NOISE_M_S, (count, 2))

    @cache  # it is called several times a round
    def drone_data(drone: Drone) -> tuple[Array, Array]:
        return readings(drone.id, np.array(drone.station_m[:2]), PATROL_RADIUS_M, 200)

    return Task(
        model=nn.Sequential(nn.Linear(2, 32), nn.Tanh(), nn.Linear(32, 2)),
        drone_data=drone_data,
        validation_data=readings("validation", np.zeros(2), half_width_m, 200),
        test_data=readings("test", np.zeros(2), half_width_m, 1000),
        loss=nn.functional.mse_loss,
    )
