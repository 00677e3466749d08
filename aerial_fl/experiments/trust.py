"""Figures 2 and 3 of Ads et al.: accuracy by round under each admission policy."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from aerial_fl.experiments.figures import Panel, save_figure
from aerial_fl.experiments.trust_runs import ORACLE, QUICK, RESILIENT, SEEDS, Changes, Measured, measure_all

Run = tuple[int, str, int]
"""Figure, curve and seed."""

TRUST_BETAS = {2: (8, 1), 3: (8, 2)}
CURVES: dict[str, Changes] = {
    "Conservative": {"admission.policy": "conservative"},
    "Aggressive": {"admission.policy": "aggressive"},
    "Informed": {},
    "Resilient (ours)": RESILIENT,
    "Oracle": ORACLE,
}


def reproduce(out: Path, quick: bool) -> None:
    """Write trust_fig2.png and .csv, and the same for Fig. 3, into `out`."""
    runs = plan(SEEDS[:3], {**QUICK, "rounds": 40}) if quick else plan(SEEDS, {})
    draw(measure_all(runs, out), out)


def plan(seeds: Iterable[int], common: Changes) -> dict[Run, Changes]:
    return {
        (figure, curve, seed): {"seed": seed, "fleet.trust_beta": beta, **changes, **common}
        for seed in seeds
        for figure, beta in TRUST_BETAS.items()
        for curve, changes in CURVES.items()
    }


def draw(results: Mapping[Run, Measured], out: Path) -> None:
    rounds = sorted(next(iter(results.values())).accuracy)
    for figure, (alpha, beta) in TRUST_BETAS.items():
        curves = {
            curve: [
                [measured.accuracy[round] for round in rounds]
                for run, measured in results.items()
                if run[:2] == (figure, curve)
            ]
            for curve in CURVES
        }
        title = f"Fig. {figure}: trust from Beta({alpha}, {beta})"
        save_figure(out / f"trust_fig{figure}", [Panel(title, "Round", "Test accuracy (%)", rounds, curves)])
