"""What the fog knows of the world besides its drones' messages."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aerial_fl.policy.placement import believed_eavesdroppers_m
from aerial_fl.protocol.messages import Point
from aerial_fl.roles.kit import Kit


class FogFix(NamedTuple):
    position_m: Point | None
    settled: bool


class Senses:
    def __init__(self, kit: Kit, locate: Callable[[float], FogFix]) -> None:
        self.locate = locate
        """The fog's own position at a model time. It never blocks."""
        self.sightings_m: list[Point] | None = None
        """Eavesdroppers' positions from the user's own sensors, which replace the scenario's."""
        self._kit = kit
        self._errors_m = believed_eavesdroppers_m(kit.scenario) - np.reshape(
            kit.scenario.eavesdroppers_m, (-1, 3)
        )

    def eavesdroppers_m(self, time_s: float) -> list[Point]:
        """Where the fog believes them to be."""
        if self.sightings_m is not None:
            return self.sightings_m
        believed_m = np.reshape(self._kit.scenario.eavesdroppers_at(time_s), (-1, 3)) + self._errors_m
        return [(east, north, up) for east, north, up in believed_m.tolist()]
