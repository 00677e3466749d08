"""Every aggregation rule under drift and under each attack, as tables."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from aerial_fl.experiments.trust_runs import (
    FLAWLESS,
    ORACLE,
    QUICK,
    RESILIENT,
    SEEDS,
    Changes,
    Measured,
    measure_all,
)
from aerial_fl.policy.aggregation import RULES

SETTINGS: dict[str, Changes] = {
    "MNIST": {},
    "Fashion-MNIST": {"data.name": "fashion_mnist"},
    "MNIST, moving": {"vehicles.orbit_radius_m": 40},
}
"""The baselines run in the first only."""
BASELINES: dict[str, Changes] = {
    rule: {"admission.policy": "aggressive", "aggregation.rule": rule}
    for rule in RULES
    if rule != "resilient"
}
DRIFTS: dict[str, Changes] = {
    "Beta(8,2)": {"fleet.trust_beta": (8, 2)},
    "Beta(8,1)": {"fleet.trust_beta": (8, 1)},
    "no faults": {"faults.kind": "none"},
}
ATTACKS: dict[str, Changes] = {
    "drift": {"faults.kind": "drift", "faults.strength": 0.1},
    **{
        kind: {"faults.kind": kind}
        for kind in ("sign_flip", "noise", "scale", "label_flip", "alie", "ipm", "nan")
    },
}
HOSTILE_SHARES = (0.2, 0.4)
EARLY_ROUND = 80
_DRIFT = "drift"


class Run(NamedTuple):
    setting: str
    table: str
    method: str
    case: str
    seed: int


def reproduce(out: Path, quick: bool) -> None:
    """Print the tables, and write them to resilience.md and every run's figures to resilience.csv."""
    runs: dict[Run, Changes]
    if quick:
        small = {**QUICK, "fleet.count": 10, "rounds": 20, "timing.evaluate_every": 10}
        runs = {run: {**changes, **small} for run, changes in plan(SEEDS[:1], ["MNIST"], [0.2]).items()}
    else:
        runs = plan(SEEDS, SETTINGS, HOSTILE_SHARES)
    print(report(measure_all(runs, out), out))


def plan(seeds: Iterable[int], settings: Iterable[str], shares: Sequence[float]) -> dict[Run, Changes]:
    cells: dict[tuple[str, str, str, str], Changes] = {}
    for setting in settings:
        baselines = BASELINES if setting == "MNIST" else {}
        # Where the drones are does not matter to an ideal channel, so those runs are shared.
        still = {"vehicles.orbit_radius_m": 0}
        for case, fault in DRIFTS.items():
            methods = {"oracle": {**ORACLE, **still}, "resilient": RESILIENT, "informed": {}, **baselines}
            cells |= {(setting, _DRIFT, name, case): {**fault, **each} for name, each in methods.items()}
        for share in shares:
            absent = {**FLAWLESS, **still, "faults.kind": "absent", "faults.strength": None}
            methods = {"absent": absent, "resilient": RESILIENT, **baselines}
            for case, attack in ATTACKS.items():
                fault = {"data.split": "dirichlet", "faults.share": share, **attack}
                table = f"{share:.0%} hostile"
                cells |= {(setting, table, name, case): {**fault, **each} for name, each in methods.items()}
    return {
        Run(*cell, seed): {"seed": seed, "timing.evaluate_every": EARLY_ROUND, **SETTINGS[cell[0]], **changes}
        for seed in seeds
        for cell, changes in cells.items()
    }


def report(results: Mapping[Run, Measured], out: Path) -> str:
    """Write both files. Returns the tables, as Markdown."""
    with (out / "resilience.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*Run._fields, "round", "test_accuracy_percent", "honest_turned_away_percent"])
        for run, each in results.items():
            writer.writerows(
                [*run, round, f"{value:.2f}", f"{each.turned_away:.2f}"]
                for round, value in each.accuracy.items()
            )

    tables: dict[tuple[str, str], dict[str, dict[str, list[Measured]]]] = defaultdict(dict)
    for run, each in results.items():
        tables[run.setting, run.table].setdefault(run.method, {}).setdefault(run.case, []).append(each)
    rounds = sorted(next(iter(results.values())).accuracy)
    text = "\n".join(
        f"### {setting}, {table}: mean test accuracy (%) at round {round}\n\n{_table(rows, round)}"
        for (setting, table), rows in tables.items()
        for round in (rounds[-1:] if table == _DRIFT else rounds)
    )
    (out / "resilience.md").write_text(text, encoding="utf-8")
    return text


def _table(rows: Mapping[str, Mapping[str, list[Measured]]], round: int) -> str:
    """Rows are methods and columns cases. Honest uploads turned away are those of the method's worst case."""
    lines = [["method", *next(iter(rows.values())), "worst", "honest turned away (%)"]]
    for method, cases in rows.items():
        means = [fmean(each.accuracy[round] for each in seeds) for seeds in cases.values()]
        turned_away = max(fmean(each.turned_away for each in seeds) for seeds in cases.values())
        lines.append([method, *(f"{value:.1f}" for value in (*means, min(means), turned_away))])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
