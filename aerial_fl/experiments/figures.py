"""Curves averaged over seeds, with confidence bands, saved as an image and as CSV."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from aerial_fl.analysis.intervals import mean_and_margin

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and markers differ too.
_STYLES = [
    ("#0072B2", "-", "o"),
    ("#E69F00", "--", "x"),
    ("#009E73", "-.", "s"),
    ("#CC79A7", ":", "^"),
    ("#D55E00", "-", "v"),
    ("#000000", "--", "+"),
]
_MOST_MARKERS = 12
_LEGEND_CHARACTERS = 56


@dataclass(frozen=True)
class Panel:
    """One pair of axes. Each curve holds its samples, shape (seeds, len(x)); NaN is a missing one."""

    title: str
    x_label: str
    y_label: str
    x: Sequence[float]
    curves: Mapping[str, ArrayLike]


def save_figure(stem: Path, panels: Sequence[Panel]) -> None:
    """Write the panels side by side to `stem`.png, and their numbers to `stem`.csv."""
    figure = Figure(figsize=(4.4 * len(panels), 3.9), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        _draw(axes, panel)
    figure.savefig(stem.with_suffix(".png"), dpi=100)

    with stem.with_suffix(".csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["panel", "x_label", "y_label", "curve", "x", "mean", "low_95", "high_95", "samples"])
        for panel in panels:
            for name, samples in panel.curves.items():
                mean, margin = mean_and_margin(samples)
                columns = panel.x, mean, mean - margin, mean + margin, np.isfinite(samples).sum(axis=0)
                labels = panel.title, panel.x_label, panel.y_label, name
                writer.writerows([*labels, *numbers] for numbers in zip(*columns, strict=True))


def _draw(axes: Axes, panel: Panel) -> None:
    for index, (name, samples) in enumerate(panel.curves.items()):
        colour, dashes, marker = _STYLES[index % len(_STYLES)]
        mean, margin = mean_and_margin(samples)
        every = 1 + (len(panel.x) - 1) // _MOST_MARKERS
        axes.plot(
            panel.x, mean, dashes, color=colour, marker=marker, markersize=5, markevery=every, label=name
        )
        axes.fill_between(panel.x, mean - margin, mean + margin, color=colour, alpha=0.15, linewidth=0)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    if all(isinstance(value, int) for value in panel.x):
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    columns = max(1, _LEGEND_CHARACTERS // (5 + max(map(len, panel.curves))))
    axes.legend(
        loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=columns, frameon=False, fontsize="small"
    )
