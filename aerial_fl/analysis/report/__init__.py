"""Self-contained pages about one run, or several."""

import csv
from collections.abc import Sequence
from pathlib import Path

from aerial_fl.analysis.report.comparison import comparison_page
from aerial_fl.analysis.report.run import run_page
from aerial_fl.errors import InputError
from aerial_fl.scenario.section import absolute
from aerial_fl.storage.files import write_atomically
from aerial_fl.storage.run_folder import RunFolder

RESULTS_FILE = "results.csv"
"""A sweep's table of runs."""


def write_report(folder: RunFolder) -> None:
    write_atomically(folder.report_file, run_page(folder))


def write_comparison(folders: Sequence[RunFolder], path: Path) -> None:
    write_atomically(path, comparison_page(folders))


def report_on(paths: Sequence[Path], out: Path | None = None) -> Path:
    """Write the page for these runs, sweeps or folders of runs, and return where it is."""
    paths = [absolute(path) for path in paths]
    folders = list({run.path: run for path in paths for run in map(RunFolder, _runs_in(path))}.values())
    out = absolute(out or (paths[0] / "report.html" if len(paths) == 1 else "comparison.html"))
    if out.suffix.lower() not in (".html", ".htm") or not out.parent.is_dir():
        raise InputError(f"--out {out}: expected an .html file in a folder that exists")
    write_atomically(out, run_page(folders[0]) if len(folders) == 1 else comparison_page(folders))
    return out


def _runs_in(path: Path) -> list[Path]:
    """A sweep that has ended stands for the runs of its table, not for those of earlier grids."""
    if (path / "run.json").exists():
        return [path]
    found = sorted(file.parent for under in (path, path / "runs") for file in under.glob("[!.]*/run.json"))
    if (path / RESULTS_FILE).is_file():
        with (path / RESULTS_FILE).open(newline="", encoding="utf-8-sig", errors="replace") as file:
            listed = [path / (row.get("folder") or "") for row in csv.DictReader(file)]
        found = [run for run in listed if (run / "run.json").exists()] or found
    return found or [path]
