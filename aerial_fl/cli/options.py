"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

out_option = click.option(
    "--out", type=Path, metavar="DIR", help="The run folder; by default a new one in runs/."
)
resume_option = click.option("--resume", is_flag=True, help="Go on with the run in the --out folder.")
set_option = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Override a setting. The value is YAML."
)


def scenario_options(command: Callable[..., None]) -> Callable[..., None]:
    return click.argument("scenario")(set_option(command))
