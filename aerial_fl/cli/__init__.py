"""The aerial-fl command. Each command imports what it needs when it runs, so that help is quick."""

import click

from aerial_fl.cli.doctor import doctor
from aerial_fl.cli.exits import Commands
from aerial_fl.cli.keys import keys
from aerial_fl.cli.nodes import drone, fog, member
from aerial_fl.cli.reporting import explain, report
from aerial_fl.cli.reproducing import reproduce
from aerial_fl.cli.running import prepare, run, simulate
from aerial_fl.cli.sweeping import sweep


@click.group(
    cls=Commands,
    commands=[run, simulate, sweep, reproduce, report, explain, fog, drone, keys, doctor, prepare, member],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="aerial_fl")
def main() -> None:
    """Federated learning for drone fleets on ROS 2 and PX4."""
