"""A sweep's results as tables: a row a run, and means over the seeds."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from aerial_fl.analysis.measures import HEADLINES, Estimate, estimate, measures
from aerial_fl.scenario.grid import Point
from aerial_fl.simulation.sweep.batch import Result
from aerial_fl.storage.files import write_atomically

Runs = Sequence[tuple[Point, Result]]
Row = dict[str, Any]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def run_rows(runs: Runs, out: Path) -> list[Row]:
    return [
        {
            **point.settings,
            "seed": point.seed,
            "status": result.status,
            **figures,
            **{key: result.summary.get(key) for key in ("model_sha256", "engine", "device")},
            "folder": str(result.path.relative_to(out)),
            "problem": result.error or result.summary["reason"],
        }
        for (point, result), figures in zip(runs, _measures(runs), strict=True)
    ]


def mean_rows(runs: Runs) -> list[Row]:
    """A row for each setting and measure."""
    rows = []
    for settings, _, estimates in _by_setting(runs):
        for name, (mean, margin, count) in estimates.items():
            low, high = (None, None) if mean is None or margin is None else (mean - margin, mean + margin)
            rows.append(
                {**settings, "measure": name, "runs": count, "mean": mean, "low_95": low, "high_95": high}
            )
    return rows


def means_table(runs: Runs, width: int) -> Table:
    """As many of the headline measures as fit a terminal of this width."""
    keys = list(runs[0][0].settings)
    lines = [[*keys, "runs", *(headline.heading for headline in HEADLINES)]]
    for settings, statuses, estimates in _by_setting(runs):
        short = [f"{statuses.count(word)} {word}" for word in ("stopped", "failed") if word in statuses]
        count = f"{len(statuses)} ({', '.join(short)})" if short else str(len(statuses))
        cells = (headline.text(estimates.get(headline.key)) for headline in HEADLINES)
        lines.append([*settings.values(), count, *cells])
    ends = accumulate(max(map(len, column)) + 2 for column in zip(*lines, strict=True))
    shown = max(len(keys) + 2, sum(end < width for end in ends))

    caption = "Means, with 95% confidence intervals; means.csv has more"
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, caption=caption)
    for at, heading in enumerate(lines[0][:shown]):
        table.add_column(Text(heading), justify="left" if at < len(keys) else "right", overflow="fold")
    for line in lines[1:]:
        table.add_row(*map(Text, line[:shown]))
    return table


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, cells) for cells in [*rows[:1], *(row.values() for row in rows)])
    write_atomically(path, text.getvalue().encode(errors="backslashreplace"))


def _inert(cell: object) -> object:
    """A spreadsheet takes a cell that starts with an apostrophe as text, never as a formula."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _measures(runs: Runs) -> list[Row]:
    """Every run gets every column. An outcome that a run never saw counts 0."""
    found = [measures(result.summary) for _, result in runs]
    names = dict.fromkeys(name for figures in found for name in figures)
    outcomes = sorted(name for name in names if name.startswith("outcome_"))
    blank: Row = dict.fromkeys([*(name for name in names if name not in outcomes), *outcomes])
    return [blank | dict.fromkeys(outcomes, 0) | figures if figures else blank for figures in found]


def _by_setting(runs: Runs) -> list[tuple[dict[str, str], list[str], dict[str, Estimate]]]:
    groups = []
    for settings, members in groupby(zip(runs, _measures(runs), strict=True), lambda m: m[0][0].settings):
        ended, figures = zip(*members, strict=True)
        estimates = {name: estimate([row[name] for row in figures]) for name in figures[0]}
        groups.append((settings, [result.status for _, result in ended], estimates))
    return groups
