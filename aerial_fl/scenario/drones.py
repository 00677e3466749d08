"""Each drone's own figures, once its entry, the fleet's defaults and the seed are put together."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from aerial_fl.scenario.fleet import ChargeSource, DroneEntry, FleetSettings
from aerial_fl.scenario.section import Position
from aerial_fl.scenario.streams import stream
from aerial_fl.scenario.vehicles import VehicleLink

DEFAULT_DRONES = 8
SIMULATED_MAX_POWER_W = 0.1
_PLAIN_NAME = re.compile(r"(?!(fog|radio|world|eavesdropper_\d+)$)[A-Za-z](_?[A-Za-z0-9])*", re.I | re.A)
_INHERITED = ("battery_j", "hover_power_w", "mass_kg", "bandwidth_hz", "cpu_hz")


@dataclass(frozen=True, slots=True)
class Drone:
    id: str
    index: int
    station_m: Position
    trust: float
    battery_j: float
    battery_capacity_j: float
    reserve_j: float
    charge_source: ChargeSource
    hover_power_w: float | None
    mass_kg: float
    max_power_w: float
    bandwidth_hz: float
    cpu_hz: float
    cycles_per_sample: float
    data_path: Path | None
    vehicle: VehicleLink


def safe_name(drone_id: str) -> str:
    """The drone's id in a form that suits a ROS namespace and a file name."""
    if _PLAIN_NAME.fullmatch(drone_id):
        return drone_id
    return "drone_" + re.sub(r"[^A-Za-z0-9]", lambda match: f"x{ord(match[0]):x}", drone_id)


def draw_position(fleet: FleetSettings, u: float, v: float, up_m: float) -> Position:
    """Map two uniform numbers in [0, 1) to a uniform point of the fleet's area."""
    if fleet.area_shape == "square":
        return ((u - 0.5) * fleet.area_m, (v - 0.5) * fleet.area_m, up_m)
    radius_m = fleet.area_m / 2 * math.sqrt(u)
    return (radius_m * math.cos(math.tau * v), radius_m * math.sin(math.tau * v), up_m)


def entries(fleet: FleetSettings) -> list[DroneEntry]:
    """The fleet's entries, cut or extended to its count."""
    count = fleet.count or len(fleet.drones) or DEFAULT_DRONES
    return [*fleet.drones[:count], *[DroneEntry()] * (count - len(fleet.drones))]


def resolve_drones(fleet: FleetSettings, seed: int) -> tuple[Drone, ...]:
    """The whole fleet. What is drawn for a drone does not depend on how many follow it."""
    listed = entries(fleet)
    uniforms = stream(seed, "fleet").random((len(listed), 3)).tolist()
    scores = [fleet.trust] * len(listed)
    if fleet.trust_beta:
        scores = stream(seed, "trust").beta(*fleet.trust_beta, len(listed)).tolist()

    drones = []
    for index, (entry, (u, v, w), score) in enumerate(zip(listed, uniforms, scores, strict=True)):
        own = {key: getattr(fleet if getattr(entry, key) is None else entry, key) for key in _INHERITED}
        capacity_j = entry.battery_capacity_j or fleet.battery_capacity_j
        capacity_j = capacity_j or max(fleet.battery_j, own["battery_j"])
        cycles = fleet.cycles_per_sample * (1 + fleet.cycles_spread * (2 * w - 1))
        drones.append(
            Drone(
                id=entry.id or f"drone_{index + 1}",
                index=index,
                station_m=entry.position_m or draw_position(fleet, u, v, fleet.altitude_m),
                trust=score if entry.trust is None else entry.trust,
                battery_capacity_j=capacity_j,
                reserve_j=fleet.reserve_share * capacity_j,
                charge_source=entry.charge_source or fleet.charge_source or "model",
                max_power_w=entry.max_power_w or fleet.max_power_w or SIMULATED_MAX_POWER_W,
                cycles_per_sample=entry.cycles_per_sample or cycles,
                data_path=entry.data_path,
                vehicle=entry.vehicle,
                **own,
            )
        )
    return tuple(drones)
