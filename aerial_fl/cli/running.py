"""The commands that run a whole simulated swarm."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from aerial_fl.cli.options import out_option, resume_option, scenario_options

if TYPE_CHECKING:
    from aerial_fl.ros.processes import Swarm


@click.command()
@scenario_options
@out_option
@resume_option
def simulate(scenario: str, assignments: tuple[str, ...], out: Path | None, resume: bool) -> None:
    """Run SCENARIO, a preset or a YAML file, in one process, without ROS."""
    from aerial_fl.scenario.loading import load_scenario, parse_overrides, scenario_name

    settings = load_scenario(scenario, parse_overrides(assignments))
    from aerial_fl import simulation

    simulation.simulate(settings, out, resume=resume, progress=True, name=scenario_name(scenario))


@click.command()
@scenario_options
@out_option
@resume_option
def run(scenario: str, assignments: tuple[str, ...], out: Path | None, resume: bool) -> None:
    """Run SCENARIO, a preset or a YAML file, as ROS 2 processes."""
    from aerial_fl.ros.supervisor import supervise

    supervise(_swarm(scenario, assignments, out, resume))


@click.command(hidden=True)
@scenario_options
@out_option
@resume_option
def prepare(scenario: str, assignments: tuple[str, ...], out: Path | None, resume: bool) -> None:
    """Prepare what `run` would start, and print it as JSON for `ros2 launch`."""
    click.echo(_swarm(scenario, assignments, out, resume).to_json())


def _swarm(scenario: str, assignments: tuple[str, ...], out: Path | None, resume: bool) -> "Swarm":
    from aerial_fl.scenario.loading import load_scenario, parse_overrides, scenario_name

    settings = load_scenario(scenario, parse_overrides(assignments))
    from aerial_fl.ros.swarm import prepare_swarm

    return prepare_swarm(settings, out, resume=resume, name=scenario_name(scenario))
