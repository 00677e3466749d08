"""The page that compares runs. Those that differ only in their seeds are averaged."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from aerial_fl.analysis.intervals import mean_and_margin
from aerial_fl.analysis.measures import HEADLINES, estimate
from aerial_fl.analysis.report.families import shares
from aerial_fl.analysis.report.history import Thinned, summary_so_far, with_progress
from aerial_fl.analysis.report.page import render, short
from aerial_fl.analysis.summary import CUT_OFF, Summary
from aerial_fl.roles.fog.state import Row
from aerial_fl.scenario.differences import differing
from aerial_fl.storage.run_folder import RunFolder

MAX_GROUPS = 200
"""The most accurate ones are shown."""
MAX_POINTS = 200
_MOST_KEYS_IN_A_LABEL = 4
_MOST_DIFFERENCES = 100
_AXES = ("test_accuracy", "time_s", "energy_j")

Members = list[tuple[RunFolder, Summary]]


def comparison_page(folders: Sequence[RunFolder]) -> bytes:
    groups = _grouped(folders)
    differences = list(differing([_settings(members[0][0]) for members in groups]))
    by_keys = 0 < len(differences) <= _MOST_KEYS_IN_A_LABEL
    rows = []
    for at, members in enumerate(groups):
        folder = members[0][0]
        label = ", ".join(values[at] for _, values in differences) if by_keys else folder.path.name
        rows.append(_row(label if len(label) <= 100 else label[:99] + "…", members))
    ranked = sorted(range(len(rows)), key=lambda at: -(rows[at]["estimates"][0].mean or 0))
    shown = sorted(ranked[:MAX_GROUPS])
    best = rows[ranked[0]]
    best_settings = ", ".join(f"{key} {values[ranked[0]]}" for key, values in differences)
    return render(
        "comparison.html",
        run_count=len(folders),
        group_count=len(groups),
        label_keys=", ".join(key for key, _ in differences) if by_keys else "run",
        differences=[]
        if by_keys
        else [(key, [values[at] for at in shown]) for key, values in differences[:_MOST_DIFFERENCES]],
        headlines=HEADLINES,
        rows=[rows[at] for at in shown],
        best=best if best["estimates"][0].mean is not None else None,
        best_name=best_settings if by_keys else best["label"],
        rivals=sum(_overlaps(best, rows[at]) for at in ranked[1:]),
        legend=shares(sum((rows[at]["counts"] for at in shown), Counter())),
        data={
            "groups": [
                {"label": rows[at]["label"], "estimates": rows[at]["estimates"], "curve": _curve(groups[at])}
                for at in shown
            ]
        },
    )


def _settings(folder: RunFolder) -> dict[str, Any]:
    return folder.scenario.model_dump(mode="json", exclude={"seed": True, "training": {"cores"}})


def _grouped(folders: Sequence[RunFolder]) -> list[Members]:
    """A repeated seed or a cut-off run would falsify a mean, so it stands apart."""
    groups: dict[tuple[int, int, str], Members] = defaultdict(list)
    repeats: Counter[tuple[int, int]] = Counter()
    for folder in folders:
        setting, summary = hash(repr(_settings(folder))), summary_so_far(folder)
        apart = str(folder.path) if summary["status"] in CUT_OFF else ""
        repeats[setting, folder.scenario.seed] += not apart
        groups[setting, repeats[setting, folder.scenario.seed], apart].append((folder, summary))
    found = list(groups.values())
    return [[member] for member in found[0]] if len(found) == 1 else found


def _row(label: str, members: Members) -> Row:
    summaries = [summary for _, summary in members]
    counts: Counter[str] = sum((Counter(summary["outcomes"]) for summary in summaries), Counter())
    statuses = Counter(summary["status"] for summary in summaries if summary["status"] != "completed")
    return {
        "label": label,
        "runs": len(members),
        "remark": ", ".join(f"{count} {status}" for status, count in statuses.items()),
        "estimates": [estimate([summary.get(line.key) for summary in summaries]) for line in HEADLINES],
        "counts": counts,
        "outcomes": shares(counts),
    }


def _overlaps(best: Row, other: Row) -> bool:
    """Whether the two accuracies' confidence intervals do."""
    ours, theirs = best["estimates"][0], other["estimates"][0]
    if ours.margin is None or theirs.margin is None:
        return False
    return ours.mean - ours.margin <= theirs.mean + theirs.margin


def _curve(members: Members) -> list[Row]:
    """Each round's mean over the runs that reached it."""
    samples: dict[int, list[list[float]]] = defaultdict(list)
    for folder, summary in members:
        for _, progress in with_progress(folder, summary):
            if progress["test_accuracy"] is not None:
                samples[progress["round"]].append([progress[key] for key in _AXES])
    rounds = Thinned[int](MAX_POINTS)
    for number in sorted(samples):
        rounds.add(number)
    points = []
    for number in rounds.items():
        means, margins = mean_and_margin(np.array(samples[number]))
        point = dict(zip(_AXES, map(short, means), strict=True))
        points.append({"round": number, **point, "margin": short(margins[0])})
    return points
