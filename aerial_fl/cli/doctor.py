"""`aerial-fl doctor`: runs the checks that other commands start with, and goes on after one fails."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from aerial_fl.cli.options import set_option
from aerial_fl.errors import InputError, RunError

if TYPE_CHECKING:
    from aerial_fl.scenario import Drone, Scenario

_LIBRARIES = "torch, aerial_fl.simulation.single, aerial_fl.vehicles.attached, aerial_fl.vehicles.replay"
_ROS_LIBRARIES = "rclpy.node, diagnostic_msgs.msg, nav_msgs.msg, sensor_msgs.msg, visualization_msgs.msg"
_IMPORT_TIMEOUT_S = 300


class _Report:
    def __init__(self) -> None:
        self.problems = 0

    def check(self, subject: str, check: Callable[[], str], *, needed: bool = True) -> bool:
        """Print what the check returns, or else its advice. A part that is not `needed` gets only a note."""
        try:
            verdict, colour, text = "ok", "green", check()
        except InputError as error:
            verdict, colour, text = ("mend", "red", str(error)) if needed else ("note", "yellow", str(error))
            self.problems += needed
        text = text.replace("\n", "\n" + " " * 16)
        click.echo(f"{click.style(f'{verdict:6}', fg=colour)}{subject:10}{text}")
        return verdict == "ok"


@click.command()
@click.argument("scenario", required=False)
@set_option
@click.option("--drone", "drone_id", metavar="ID", help="Check this machine as that drone of a real fleet.")
@click.option("--fog", is_flag=True, help="Check this machine as the fog of a real fleet.")
def doctor(scenario: str | None, assignments: tuple[str, ...], drone_id: str | None, fog: bool) -> None:
    """Check the interpreter, ROS, PX4, ports, data and keys, and say how to mend them."""
    report = _Report()
    if not report.check("Python", _python):
        raise RunError("mend the interpreter first")

    from aerial_fl.learning.data import check_data
    from aerial_fl.scenario.loading import load_scenario, parse_overrides

    settings = load_scenario(scenario or "px4_sitl", parse_overrides(assignments))
    real = fog or drone_id is not None
    drones = [drone for drone in settings.drones if drone.id == drone_id or not real]
    if drone_id is not None and not drones:
        raise InputError(f"--drone: {drone_id!r} is not in the fleet")
    fog = fog or not real

    def data() -> str:
        check_data(settings, drones, fog)
        return f"{settings.task.function or settings.data.name} can be read"

    source = settings.vehicles.source
    report.check("ROS", _ros, needed=real or source == "ros")
    built = report.check("PX4", lambda: _px4(settings), needed=scenario is not None and source == "px4")
    if built or source != "px4":
        report.check("Vehicles", lambda: _vehicles(settings, drones, fog), needed=scenario is not None)
    report.check("Data", data)
    report.check("Keys", lambda: _keys(settings, drones, fog, real))
    if report.problems:
        raise RunError(f"{report.problems} to mend")


def _import_error(modules: str) -> str:
    """In a process of its own, since a library that was built for another Python can crash."""
    command = [sys.executable, "-c", f"import {modules}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=_IMPORT_TIMEOUT_S)
    errors = [line for line in done.stderr.splitlines() if "Error" in line and not line.startswith(" ")]
    return "" if done.returncode == 0 else errors[-1] if errors else f"exit code {done.returncode}"


def _python() -> str:
    if error := _import_error(_LIBRARIES):
        raise InputError(
            f"{sys.executable} cannot load our libraries: {error}\n"
            "Run `make setup` and use .venv; under colcon, build with `.venv/bin/python -m colcon build`."
        )
    return f"{platform.python_version()} at {sys.executable}"


def _ros() -> str:
    from aerial_fl.ros.swarm import require_ros

    require_ros()
    if error := _import_error(_ROS_LIBRARIES):
        raise InputError(
            f"ROS 2 does not load: {error}\n"
            "A sourced ROS 2 needs the Python that it was built for, the common_interfaces packages, "
            "and no `ros` extra installed beside it."
        )
    launcher = "`ros2 launch` is there" if shutil.which("ros2") else "`ros2 launch` needs a sourced ROS 2"
    return f"rclpy loads, in domain {os.environ.get('ROS_DOMAIN_ID') or 0}; {launcher}"


def _px4(settings: Scenario) -> str:
    from aerial_fl.vehicles.sitl import find_build

    return str(find_build(settings.vehicles))


def _vehicles(settings: Scenario, drones: Sequence[Drone], fog: bool) -> str:
    from aerial_fl.vehicles.sources import check_vehicles, with_origin

    check_vehicles(with_origin(settings), drones, fog=fog)
    source = settings.vehicles.source
    return f"the `{source}` source can be opened" + ", and its ports are free" * (
        source in ("px4", "mavlink")
    )


def _keys(settings: Scenario, drones: Sequence[Drone], fog: bool, real: bool) -> str:
    from aerial_fl.hosting.preparation import check_real_links
    from aerial_fl.storage.keys import FOG_FILE, read_drone_key, read_keys

    if not real and settings.security.keys is None:
        return "a simulation makes its own" if settings.security.encrypt else "none, as encryption is off"
    folder = check_real_links(settings)
    if real and drones:
        read_drone_key(folder, drones[0].id)
    known = read_keys(folder / FOG_FILE) if fog else {}
    if fog and (keyless := [drone.id for drone in settings.drones if drone.id not in known]):
        raise InputError(
            f"{folder / FOG_FILE} has no key for {', '.join(keyless)}, which cannot join; "
            "run `aerial-fl keys create`, with --renew for a revoked drone"
        )
    return f"{folder} holds those that this machine needs"
