"""What `aerial-fl sweep` does: run a grid, and write its tables and its report."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from aerial_fl.analysis.report import RESULTS_FILE, write_comparison
from aerial_fl.errors import InputError, RunError
from aerial_fl.scenario import Scenario
from aerial_fl.scenario.grid import Grid, Point
from aerial_fl.scenario.loading import scenario_name
from aerial_fl.scenario.section import absolute
from aerial_fl.simulation.sweep.batch import run_many
from aerial_fl.simulation.sweep.store import LOCK_FILE
from aerial_fl.simulation.sweep.tables import mean_rows, means_table, run_rows, write_csv
from aerial_fl.storage.run_folder import RUNS

_LOG_WIDTH = 250


def sweep(grid: Grid, out: Path | None, *, workers: int | None, ray: str | None) -> None:
    """The default folder is named after the grid, so the same command always continues the same sweep."""
    out = absolute(out or RUNS / f"{scenario_name(grid.source)}-sweep-{grid.digest}")
    if out.is_dir() and any(out.iterdir()) and not (out / LOCK_FILE).exists():
        raise InputError(f"{out} is not empty, and holds no sweep; choose another folder")
    points: list[Point] = []

    def scenarios() -> Iterator[tuple[str, Scenario]]:
        for point, scenario in grid.runs():
            points.append(point)
            yield point.label, scenario

    results = run_many(scenarios(), out, workers=workers, ray=ray)
    runs = list(zip(points, results.values(), strict=True))
    write_csv(out / RESULTS_FILE, run_rows(runs, out))
    write_csv(out / "means.csv", mean_rows(runs))
    if folders := [result.folder for result in results.values() if not result.error]:
        write_comparison(folders, out / "report.html")

    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    console.print(means_table(runs, console.width))
    console.print(f"Sweep folder: {out}", soft_wrap=True)
    if failed := len(runs) - len(folders):
        raise RunError(f"{failed:,} of {len(runs):,} runs failed; the same command tries them again")
