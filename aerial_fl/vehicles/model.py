"""The `model` source: vehicles that are wherever they were told to be."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from aerial_fl.scenario import Position, Scenario
from aerial_fl.vehicles.base import Fix, Source, Vehicle

_GOLDEN_ANGLE_RAD = math.pi * (3 - math.sqrt(5))


class ModelSource:
    """Holds its station, or circles it anticlockwise. It reaches a goal in no time."""

    live = False

    def __init__(self, station_m: Position, radius_m: float, speed_m_s: float, phase_rad: float) -> None:
        self._centre_m = station_m
        self._radius_m = radius_m
        self._speed_m_s = speed_m_s
        self._phase_rad = phase_rad

    def read(self, time_s: float) -> Fix:
        if not self._radius_m:
            return Fix(time_s, self._centre_m)
        east_m, north_m, up_m = self._centre_m
        angle_rad = self._phase_rad + self._speed_m_s * time_s % (math.tau * self._radius_m) / self._radius_m
        east_m += self._radius_m * math.cos(angle_rad)
        north_m += self._radius_m * math.sin(angle_rad)
        return Fix(time_s, (east_m, north_m, up_m))

    def go_to(self, goal_m: Position) -> None:
        self._centre_m = goal_m


def check(scenario: Scenario, vehicles: Sequence[Vehicle]) -> None:
    """A model needs nothing from outside the scenario."""


@contextmanager
def connect(scenario: Scenario, vehicles: Sequence[Vehicle], work_dir: Path) -> Iterator[dict[int, Source]]:
    radius_m, speed_m_s = scenario.vehicles.orbit_radius_m, scenario.fleet.speed_m_s
    yield {
        # The golden angle spreads the phases of a fleet of any size.
        vehicle.index: ModelSource(vehicle.station_m, radius_m, speed_m_s, vehicle.index * _GOLDEN_ANGLE_RAD)
        for vehicle in vehicles
    }
