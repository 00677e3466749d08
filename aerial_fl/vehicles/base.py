"""What every source of positions offers."""

from dataclasses import dataclass
from typing import Protocol

from aerial_fl.scenario import Position
from aerial_fl.scenario.vehicles import VehicleLink


@dataclass(frozen=True, slots=True)
class Fix:
    """What is known of a vehicle at one moment."""

    time_s: float
    """The clock by which the vehicle spends energy. It never runs backwards, even over a reboot."""
    position_m: Position | None
    """None when it is missing or stale."""
    charge_share: float | None = None
    """0 to 1, from telemetry; None when unknown."""
    problem: str = ""
    """Why there is no position, or else what is awaited."""
    settled: bool = True
    """False while it is worth waiting: for a first position, or for the vehicle to reach its goal."""


class Source(Protocol):
    live: bool
    """Whether it runs on a clock of its own, and not in model time."""

    def read(self, time_s: float) -> Fix:
        """The vehicle at this model time or, if it is live, now. It never blocks.

        Raises RunError when a vehicle that we started has failed.
        """

    def go_to(self, goal_m: Position) -> None:
        """Head for the goal if this vehicle may be commanded, and do nothing if not. It never blocks."""


@dataclass(frozen=True, slots=True)
class Vehicle:
    """What carries a drone's computer, or the fog."""

    name: str
    index: int
    """Its place in the fleet, from 0. The fog's follows the last drone's."""
    key: str
    """Where the scenario sets its link, for messages."""
    station_m: Position
    link: VehicleLink
    needs_charge: bool = False
    """Whether its charge comes from telemetry."""

    @property
    def system_id(self) -> int:
        """The MAVLink system that it is, unless we start it ourselves."""
        return self.link.system_id or self.index + 1
