"""`aerial-fl sweep`."""

from pathlib import Path

import click


@click.command()
@click.argument("scenario")
@click.option("--vary", multiple=True, metavar="KEY=[A,B]", help="A setting and the values to try, in YAML.")
@click.option(
    "--seeds",
    default="1",
    metavar="SEEDS",
    help="How many (5), or which (0-4 or 3,7,11); by default the scenario's one.",
)
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Override a setting, in YAML.")
@click.option("--out", type=Path, metavar="DIR", help="The sweep's folder; by default one in runs/.")
@click.option(
    "--workers", type=click.IntRange(1, 4096), metavar="N", help="Runs at once; by default one a core."
)
@click.option("--ray", metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT, or `auto`.")
def sweep(
    scenario: str,
    vary: tuple[str, ...],
    seeds: str,
    assignments: tuple[str, ...],
    out: Path | None,
    workers: int | None,
    ray: str | None,
) -> None:
    """Simulate SCENARIO for a grid of settings and seeds.

    After an interruption, the same command goes on where it stopped.
    """
    from aerial_fl.scenario.grid import Grid, parse_seeds, parse_varied
    from aerial_fl.scenario.loading import parse_overrides

    grid = Grid(scenario, parse_overrides(assignments), parse_varied(vary), parse_seeds(seeds))
    grid.check()  # before the slower imports
    from aerial_fl.simulation.sweep import command

    command.sweep(grid, out, workers=workers, ray=ray)
