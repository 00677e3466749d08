"""Checks and opens the sources that a scenario names."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from aerial_fl.errors import InputError
from aerial_fl.scenario import Drone, Scenario
from aerial_fl.scenario.drones import entries
from aerial_fl.scenario.vehicles import OriginSettings, VehicleLink
from aerial_fl.vehicles.base import Source, Vehicle
from aerial_fl.vehicles.connection import connection_of

KINDS = {
    "model": "aerial_fl.vehicles.model",
    "px4": "aerial_fl.vehicles.px4",
    "mavlink": "aerial_fl.vehicles.attached",
    "ros": "aerial_fl.vehicles.topics",
    "replay": "aerial_fl.vehicles.replay",
}
"""The module of each `vehicles.source`. Only the one in use is imported."""


class Kind(Protocol):
    """What each of those modules offers."""

    def check(self, scenario: Scenario, vehicles: Sequence[Vehicle]) -> None: ...

    def connect(
        self, scenario: Scenario, vehicles: Sequence[Vehicle], work_dir: Path
    ) -> AbstractContextManager[dict[int, Source]]:
        """The sources, by their vehicles' indices."""


@dataclass(frozen=True, slots=True)
class Sources:
    drones: dict[str, Source]
    """By id. Empty under `ros`, where each vehicle node subscribes for itself."""
    fog: Source | None


def check_vehicles(scenario: Scenario, drones: Sequence[Drone] | None = None, *, fog: bool = True) -> None:
    """Raise InputError if these drones' vehicles (by default all) or the fog's could not be opened here."""
    drones = scenario.drones if drones is None else drones
    if scenario.vehicles.attached:
        _check_declared_energy(scenario, drones)
    if vehicles := _vehicles(scenario, drones, fog):
        _kind(scenario).check(scenario, vehicles)


@contextmanager
def open_sources(
    scenario: Scenario, drones: Sequence[Drone], *, fog: bool, work_dir: Path
) -> Iterator[Sources]:
    """Open the sources at once; live ones connect and fly in threads of their own.

    Leaving lands and stops what we started. After KeyboardInterrupt it only stops it.
    """
    with _kind(scenario).connect(scenario, _vehicles(scenario, drones, fog), work_dir) as sources:
        by_id = {drone.id: sources[drone.index] for drone in drones if drone.index in sources}
        yield Sources(by_id, sources.get(len(scenario.drones)))


def shared_link(scenario: Scenario, link: VehicleLink) -> str | None:
    """A key that is equal for vehicles that one process must read, as they share a port or a device."""
    if scenario.vehicles.source != "mavlink":
        return None
    if link.connection is None and scenario.vehicles.connection is None:
        return None
    return connection_of(scenario, link, "vehicle").resource


def with_origin(scenario: Scenario) -> Scenario:
    """The scenario, with a default origin moved to the first log's start if that is out of its range."""
    if scenario.vehicles.source != "replay" or scenario.origin != OriginSettings():
        return scenario
    from aerial_fl.vehicles.replay import origin_for

    origin = origin_for(scenario, _vehicles(scenario, scenario.drones[:1], fog=False)[0])
    return scenario.model_copy(update={"origin": origin})


def _kind(scenario: Scenario) -> Kind:
    return cast(Kind, import_module(KINDS[scenario.vehicles.source]))


def _vehicles(scenario: Scenario, drones: Sequence[Drone], fog: bool) -> list[Vehicle]:
    vehicles = [
        Vehicle(
            drone.id,
            drone.index,
            f"fleet.drones.{drone.index}.vehicle",
            drone.station_m,
            drone.vehicle,
            needs_charge=drone.charge_source == "telemetry",
        )
        for drone in drones
    ]
    if fog and scenario.fog.vehicle is not None:
        index = len(scenario.drones)
        vehicles.append(
            Vehicle("the fog", index, "fog.vehicle", scenario.fog.position_m, scenario.fog.vehicle)
        )
    return vehicles


def _check_declared_energy(scenario: Scenario, drones: Sequence[Drone]) -> None:
    """No default can stand in for a real airframe's figures."""
    reasons = {
        "charge_source": "`telemetry`, or `model` where the reported charge is not real, as in SITL and HITL",
        "battery_capacity_j": "its charge when full (3600 J a watt-hour)",
        "hover_power_w": "as measured, since the rotor formula is an ideal minimum",
    }
    listed = entries(scenario.fleet)
    for drone in drones:
        missing = [
            f"fleet.{key}: {drone.id} is an attached vehicle and must declare this: {reason}"
            for key, reason in reasons.items()
            if getattr(listed[drone.index], key) is None and getattr(scenario.fleet, key) is None
        ]
        if missing:
            raise InputError("\n".join(missing))
