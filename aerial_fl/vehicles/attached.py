"""The `mavlink` source: vehicles that someone else started and flies."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.scenario import Scenario
from aerial_fl.vehicles.base import Source, Vehicle
from aerial_fl.vehicles.connection import Connection, connection_of
from aerial_fl.vehicles.link import Link, LinkSource
from aerial_fl.vehicles.pilots import Guide, Observer
from aerial_fl.vehicles.ports import Port, open_port
from aerial_fl.vehicles.telemetry import Telemetry
from aerial_fl.vehicles.tracker import Tracker

_MAX_SYSTEM_ID = 255


def check(scenario: Scenario, vehicles: Sequence[Vehicle]) -> None:
    with ExitStack() as stack:
        for connection, members in _links(scenario, vehicles):
            stack.enter_context(_open(connection, members[0]))


@contextmanager
def connect(scenario: Scenario, vehicles: Sequence[Vehicle], work_dir: Path) -> Iterator[dict[int, Source]]:
    sources: dict[int, Source] = {}
    with ExitStack() as stack:
        for connection, members in _links(scenario, vehicles):
            pilots = {vehicle.index: _pilot(scenario, vehicle, connection) for vehicle in members}
            port = stack.enter_context(_open(connection, members[0]))
            link = stack.enter_context(Link(port, list(pilots.values())))
            sources |= {index: LinkSource(link, pilot) for index, pilot in pilots.items()}
        yield sources


def _links(scenario: Scenario, vehicles: Sequence[Vehicle]) -> list[tuple[Connection, list[Vehicle]]]:
    """Each connection once, with the vehicles on it."""
    links: dict[str, tuple[Connection, dict[int, Vehicle]]] = {}
    for vehicle in vehicles:
        connection = connection_of(scenario, vehicle.link, vehicle.key)
        _, members = links.setdefault(connection.resource, (connection, {}))
        other = members.setdefault(vehicle.system_id, vehicle)
        if other is not vehicle:
            raise InputError(
                f"{vehicle.key}.system_id: {other.name} and {vehicle.name} are both "
                f"system {vehicle.system_id} on {connection}"
            )
        if vehicle.system_id > _MAX_SYSTEM_ID:
            raise InputError(f"{vehicle.key}.system_id: set it, as ids end at {_MAX_SYSTEM_ID}")
    return [(connection, list(members.values())) for connection, members in links.values()]


def _open(connection: Connection, vehicle: Vehicle) -> "closing[Port]":
    key = vehicle.key if vehicle.link.connection else "vehicles"
    return closing(open_port(connection, f"{key}.connection"))


def _pilot(scenario: Scenario, vehicle: Vehicle, connection: Connection) -> Observer:
    name = f"system {vehicle.system_id} on {connection}"
    tracker = Tracker(scenario, name, needs_charge=vehicle.needs_charge, now_s=time.monotonic())
    kind = Guide if scenario.vehicles.allow_commands else Observer
    return kind(scenario, Telemetry(vehicle.system_id, tracker))
