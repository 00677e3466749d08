"""Prepares a simulated swarm: its run folder, its keys and its list of processes."""

import importlib.util
import sys
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.hosting.preparation import check_inputs, open_folder
from aerial_fl.ros.processes import Process, Swarm
from aerial_fl.scenario import Drone, Scenario
from aerial_fl.scenario.drones import safe_name
from aerial_fl.storage.keys import provision_simulation
from aerial_fl.vehicles.sources import shared_link, with_origin

MAX_PROCESSES = 100
"""DDS has ports for about 120 participants on one machine."""
LANDING_S = 300.0
LEAVING_S = 15.0

LOCAL_DISCOVERY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise InputError(
            "ROS 2 is not available: source it, or install this package with its `ros` extra. "
            "`aerial-fl simulate` needs no ROS."
        )


def prepare_swarm(scenario: Scenario, out: Path | None, *, resume: bool, name: str) -> Swarm:
    require_ros()
    scenario = with_origin(scenario)
    with_fog, groups = _group_by_link(scenario)
    if len(groups) > MAX_PROCESSES:
        raise InputError(
            f"fleet.count: at most {MAX_PROCESSES} drones run as processes; use `aerial-fl simulate`"
        )
    check_inputs(scenario)
    folder = open_folder(scenario, out, resume=resume, name=name)
    with folder.locked():
        provision_simulation(folder.id, [drone.id for drone in scenario.drones])

    def command(drones: list[Drone], *parts: str) -> list[str]:
        own = [f"--drone={drone.id}" for drone in drones]
        return [sys.executable, "-m", "aerial_fl", "member", str(folder.path), *parts, *own]

    return Swarm(
        [
            Process("fog", "fog", command(with_fog, "--fog")),
            Process("world", "world", command([], "--world")),
            *(Process(safe_name(group[0].id), "drone", command(group)) for group in groups),
        ],
        environment=LOCAL_DISCOVERY | ONE_THREAD,
        linger_s=LANDING_S if scenario.vehicles.source == "px4" else LEAVING_S,
    )


def _group_by_link(scenario: Scenario) -> tuple[list[Drone], list[list[Drone]]]:
    """A process a drone, but a port has one reader: drones that share one, or the fog's, share a process."""
    groups: dict[str | int, list[Drone]] = {}
    for drone in scenario.drones:
        groups.setdefault(shared_link(scenario, drone.vehicle) or drone.index, []).append(drone)
    fog_link = scenario.fog.vehicle and shared_link(scenario, scenario.fog.vehicle)
    return groups.pop(fog_link, []) if fog_link else [], list(groups.values())
