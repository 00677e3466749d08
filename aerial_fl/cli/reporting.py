"""`aerial-fl report` and `aerial-fl explain`."""

from pathlib import Path

import click


@click.command()
@click.argument("runs", nargs=-1, required=True, type=Path, metavar="RUN...")
@click.option(
    "--out",
    type=Path,
    metavar="FILE",
    help="The page; by default report.html in the one folder given, or else comparison.html here.",
)
def report(runs: tuple[Path, ...], out: Path | None) -> None:
    """Write a run's page, or compare several runs or a sweep."""
    from aerial_fl.analysis.report import report_on

    click.echo(report_on(runs, out))


@click.command()
@click.argument("run", type=Path)
@click.option("--drone", required=True, metavar="ID", help="The drone's id.")
@click.option("--round", "number", type=int, metavar="N", help="The round, from 1; by default the last.")
def explain(run: Path, drone: str, number: int | None) -> None:
    """Say why a drone did or did not count in a round of RUN."""
    from aerial_fl.analysis import explanation
    from aerial_fl.storage.run_folder import RunFolder

    click.echo("\n".join(explanation.explain(RunFolder(run), drone, number)))
