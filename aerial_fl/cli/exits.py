"""How commands end: one message, and an exit code that tells the truth."""

import os
import signal
import sys
from types import FrameType
from typing import Any

import click

from aerial_fl.errors import InputError, RunError

INTERRUPTED = 130
NODE_COMMANDS = ("fog", "drone", "member")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """rclpy reads `--ros-args` and what follows from the command line for itself."""
        if "--ros-args" in args and args[0] in NODE_COMMANDS:
            args = args[: args.index("--ros-args")]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        def interrupt(number: int, frame: FrameType | None) -> None:
            if ctx.meta.get("launched"):  # both the terminal and the launcher signal it
                for stop in _STOP_SIGNALS:
                    signal.signal(stop, lambda *_: None)
            raise KeyboardInterrupt

        for number in _STOP_SIGNALS:
            signal.signal(number, interrupt)
        code = 0
        try:
            super().invoke(ctx)
        except (InputError, RunError) as error:
            click.echo(f"Error: {error}", err=True)
            code = 2 if isinstance(error, InputError) else 1
        except KeyboardInterrupt:
            if not ctx.meta.get("launched"):
                click.echo("Interrupted.", err=True)
            code = INTERRUPTED
        if ctx.invoked_subcommand in NODE_COMMANDS:
            sys.stdout.flush()
            os._exit(code)  # its worker may be deep in training that nobody waits for any more
        sys.exit(code)
