"""Figures 3 to 8 of Yao and Ansari, averaged over random layouts of the `pcsf_paper` preset."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.progress import Progress

from aerial_fl.experiments.figures import Panel, save_figure
from aerial_fl.experiments.pcsf_layout import Layout
from aerial_fl.physics.channel import Array
from aerial_fl.physics.convergence import global_rounds
from aerial_fl.physics.geometry import as_points
from aerial_fl.physics.secrecy import rate_advantage_bps
from aerial_fl.scenario import load_scenario, stream

LAYOUTS = 200
QUICK_LAYOUTS = 20
BOX_M = 100
BOX_DRAWS = 1000

POLICIES = {"PCSF": "pcsf", "Delay-aware": "delay_aware", "Energy-aware": "energy_aware"}
KNOWLEDGE = ("PCSF", "PCSF-imperfect", "Worst case in the box")
MEASURES = ("Sum secrecy rate (Mbit/s)", "FL time (ms)", "Fleet's energy (J)")


def _policies(layout: Layout) -> Array:
    """Each measure under each policy, shape (3, 3); NaN when the layout is infeasible."""
    plans = map(layout.plan, POLICIES.values())
    return np.transpose(
        [(p.secrecy_bps.sum() / 1e6, p.time_s * 1e3, p.energy_j.sum()) if p else [np.nan] * 3 for p in plans]
    )


def _knowledge(layout: Layout) -> Array:
    """Secrecy with eavesdroppers in their places, on average in boxes around them, and at worst; (1, 3)."""
    scenario, plan = layout.scenario, layout.plan()
    if plan is None:
        return np.full((1, 3), np.nan)
    centres_m = as_points(scenario.eavesdroppers_m)[:, None, None]
    offsets = stream(scenario.seed, "boxes").uniform(-0.5, 0.5, (len(centres_m), BOX_DRAWS, 1, 3))
    drawn_m = centres_m + offsets * (BOX_M, BOX_M, 0)
    overheard = layout.channel.overheard_per_watt(
        layout.positions_m, scenario.fog.position_m, drawn_m, layout.bandwidth_hz
    ).max(axis=0)
    sinr = plan.power_w * layout.problem().sinr_per_watt
    on_average_bps = rate_advantage_bps(sinr, plan.power_w * overheard, layout.bandwidth_hz).mean(axis=0)
    return (
        np.sum([[plan.secrecy_bps, on_average_bps, layout.secrecy_bps(plan.power_w, BOX_M)]], axis=-1) / 1e6
    )


class Sweep(NamedTuple):
    figure: int
    x_label: str
    x: Sequence[float]
    key: str
    panels: int
    setting: Callable[[float], float] = lambda x: x
    measure: Callable[[Layout], Array] = _policies
    curves: Sequence[str] = tuple(POLICIES)


SWEEPS = (
    Sweep(3, "Drones", range(10, 21, 2), "fleet.count", 3),
    Sweep(4, "Eavesdroppers", range(2, 8), "eavesdroppers.count", 1),
    Sweep(5, "Deadline (ms)", range(60, 111, 10), "power.deadline_s", 2, lambda ms: ms / 1e3),
    Sweep(6, "Battery (J)", (1.0, 1.2, 1.4, 1.6, 1.8, 2.0), "fleet.battery_j", 2),
    Sweep(
        7,
        "Global accuracy (1e-4)",
        range(2, 8),
        "power.planned.rounds",
        2,
        lambda accuracy: global_rounds(alpha=2, beta=4, eta=1 / 3, accuracy=accuracy * 1e-4),
    ),
    Sweep(8, "Eavesdroppers", range(2, 8), "eavesdroppers.count", 1, measure=_knowledge, curves=KNOWLEDGE),
)


def reproduce(out: Path, quick: bool) -> None:
    """Write pcsf_fig3.png and .csv, and so on, into `out`. Every point uses the same seeds, from 0."""
    out.mkdir(parents=True, exist_ok=True)
    preset, seeds = load_scenario("pcsf_paper"), range(QUICK_LAYOUTS if quick else LAYOUTS)
    with Progress() as progress:
        for sweep in SWEEPS:
            results = []
            for seed in progress.track(seeds, description=f"Fig. {sweep.figure}"):
                changes = [{"seed": seed, sweep.key: sweep.setting(x)} for x in sweep.x]
                results.append([sweep.measure(Layout(load_scenario(preset, change))) for change in changes])
            save_figure(out / f"pcsf_fig{sweep.figure}", _panels(sweep, np.array(results)))


def _panels(sweep: Sweep, results: Array) -> list[Panel]:
    """`results` has shape (seeds, x, measures, curves)."""
    return [
        Panel(
            f"Fig. {sweep.figure}{'abc'[panel] if sweep.panels > 1 else ''}",
            sweep.x_label,
            MEASURES[panel],
            sweep.x,
            {name: results[:, :, panel, curve] for curve, name in enumerate(sweep.curves)},
        )
        for panel in range(sweep.panels)
    ]
