"""What the fog knows of the world besides its drones' messages."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aerial_fl.policy.placement import believed_eavesdroppers_m
from aerial_fl.protocol.messages import Point
from aerial_fl.roles.fog.round import Round, decibels
from aerial_fl.roles.kit import Kit


class FogFix(NamedTuple):
    position_m: Point | None
    settled: bool


class Measurement(NamedTuple):
    """An SINR that the fog's real radio reported for a drone's link."""

    place: int
    sinr_db: float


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
        self._measured: dict[int, tuple[float, float]] = {}

    def eavesdroppers_m(self, time_s: float) -> list[Point]:
        """Where the fog believes them to be."""
        if self.sightings_m is not None:
            return self.sightings_m
        believed_m = np.reshape(self._kit.scenario.eavesdroppers_at(time_s), (-1, 3)) + self._errors_m
        return [(east, north, up) for east, north, up in believed_m.tolist()]

    def measure(self, measurement: Measurement, now_s: float) -> None:
        if math.isfinite(measurement.sinr_db):
            self._measured[measurement.place] = (measurement.sinr_db, now_s)

    def sinr_db(self, round: Round, place: int, bandwidth_hz: float, now_s: float) -> tuple[float, str]:
        """A real link's SINR, and whether it is `measured` or `estimated`."""
        sinr_db, measured_s = self._measured.get(place, (0.0, -math.inf))
        if now_s - measured_s <= self._kit.scenario.vehicles.stale_after_s:
            return sinr_db, "measured"
        sender_m, fog_m = np.array(round.offers[place].position_m), np.array(round.fog_m)
        per_watt = float(self._kit.channel.sinr_per_watt(sender_m, fog_m, bandwidth_hz))
        return decibels(per_watt * round.commitments[place].power_w), "estimated"
