"""`aerial-fl reproduce`."""

from importlib import import_module
from pathlib import Path

import click


@click.command()
@click.argument("study", type=click.Choice(["pcsf", "trust", "resilience"]))
@click.option("--quick", is_flag=True, help="Fewer seeds and rounds, for a first look.")
@click.option("--out", type=Path, metavar="DIR", help="Where to write; by default a folder in runs/.")
def reproduce(study: str, quick: bool, out: Path | None) -> None:
    """Redraw a paper's figures (pcsf, trust), or compare the aggregation rules under attack (resilience)."""
    from aerial_fl.errors import InputError

    out = out or Path("runs", f"reproduce-{study}{'-quick' * quick}")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out {out}: {error.strerror}") from None
    import_module(f"aerial_fl.experiments.{study}").reproduce(out, quick)
    click.echo(f"Results: {out.resolve()}")
