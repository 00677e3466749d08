"""The aerial-fl command. Each command imports what it needs when it runs, so that help is quick."""

import signal
import sys
from typing import Any

import click

from aerial_fl.cli.keys import keys
from aerial_fl.cli.running import run, simulate
from aerial_fl.errors import InputError, RunError

INTERRUPTED = 130


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except (InputError, RunError) as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(2 if isinstance(error, InputError) else 1)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)


@click.group(
    cls=_Commands, commands=[run, simulate, keys], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="aerial_fl")
def main() -> None:
    """Federated learning for drone fleets on ROS 2 and PX4."""
