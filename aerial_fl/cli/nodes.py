"""The commands that run one ROS 2 process. Each takes `--ros-args` at its end."""

import ctypes
import os
import signal
import sys
from pathlib import Path

import click

from aerial_fl.cli.options import out_option, resume_option, scenario_options

_PR_SET_PDEATHSIG = 1


def _follow_launcher(context: click.Context, option: click.Parameter, launcher: int | None) -> None:
    """Die with the launcher, even if it is killed. All that we write is safe against that."""
    if launcher is None:
        return
    context.meta["launched"] = True
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != launcher:
        sys.exit(1)


launcher_option = click.option(
    "--launcher", type=int, hidden=True, expose_value=False, callback=_follow_launcher
)


@click.command()
@scenario_options
@out_option
@resume_option
@launcher_option
def fog(scenario: str, assignments: tuple[str, ...], out: Path | None, resume: bool) -> None:
    """Run the fog of a real fleet."""
    from aerial_fl.ros.swarm import require_ros
    from aerial_fl.scenario.loading import parse_overrides

    require_ros()
    from aerial_fl.ros.field import run_fog

    run_fog(scenario, parse_overrides(assignments), out, resume=resume)


@click.command()
@scenario_options
@click.option("--id", "drone_id", required=True, metavar="ID", help="This drone's id in the scenario.")
@click.option("--out", type=Path, metavar="DIR", help="Where to keep the latest model; by default in runs/.")
@launcher_option
def drone(scenario: str, assignments: tuple[str, ...], drone_id: str, out: Path | None) -> None:
    """Run one drone of a real fleet."""
    from aerial_fl.ros.swarm import require_ros
    from aerial_fl.scenario.loading import parse_overrides

    require_ros()
    from aerial_fl.ros.field import run_drone

    run_drone(scenario, parse_overrides(assignments), drone_id, out)


@click.command(hidden=True)
@click.argument("folder", type=Path)
@click.option("--fog", is_flag=True)
@click.option("--world", is_flag=True)
@click.option("--drone", "drone_ids", multiple=True)
@launcher_option
def member(folder: Path, fog: bool, world: bool, drone_ids: tuple[str, ...]) -> None:
    """Run one process of the simulated swarm whose run folder is FOLDER."""
    from aerial_fl.ros.member import run_simulated
    from aerial_fl.storage.run_folder import RunFolder

    run_simulated(RunFolder(folder), drone_ids, fog=fog, world=world)
