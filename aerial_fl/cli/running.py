"""`aerial-fl run` and `aerial-fl simulate`."""

from collections.abc import Callable
from pathlib import Path

import click


def _scenario_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--resume", is_flag=True, help="Go on with the run in the --out folder."),
        click.option(
            "--out", type=Path, metavar="DIR", help="The run folder; by default a new one in runs/."
        ),
        click.option(
            "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Override a setting, in YAML."
        ),
        click.argument("scenario"),
    ):
        command = option(command)
    return command


@click.command()
@_scenario_options
def run(scenario: str, assignments: tuple[str, ...], out: Path | None, resume: bool) -> None:
    """Run SCENARIO, a preset or a YAML file, as ROS 2 processes."""
    from aerial_fl.scenario.loading import load_scenario, parse_overrides, scenario_name

    settings = load_scenario(scenario, parse_overrides(assignments))
    from aerial_fl.ros.supervisor import supervise
    from aerial_fl.ros.swarm import prepare_swarm

    supervise(prepare_swarm(settings, out, resume=resume, name=scenario_name(scenario)))


@click.command()
@_scenario_options
def simulate(scenario: str, assignments: tuple[str, ...], out: Path | None, resume: bool) -> None:
    """Run SCENARIO, a preset or a YAML file, in one process, without ROS."""
    from aerial_fl.scenario.loading import load_scenario, parse_overrides, scenario_name

    settings = load_scenario(scenario, parse_overrides(assignments))
    from aerial_fl import simulation

    simulation.simulate(settings, out, resume=resume, progress=True, name=scenario_name(scenario))
