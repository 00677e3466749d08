"""What placement and bandwidth sharing add to PCSF's secrecy, and how long planning takes."""

import argparse
import time

import numpy as np

from aerial_fl.analysis.intervals import mean_and_margin
from aerial_fl.experiments.pcsf_layout import Layout
from aerial_fl.physics.secrecy import secrecy_rate_bps
from aerial_fl.policy.placement import believed_eavesdroppers_m, plan_goals, share_bandwidth
from aerial_fl.scenario import load_scenario

REAL_BATTERY = {"fleet.battery_j": 100_000, "fleet.reserve_share": 0.2}  # 28 Wh
MOVE = {"placement.radius_m": 100}
SHARE = {"power.share_bandwidth": True}
ROUGHLY_KNOWN = {"eavesdroppers.uncertainty_m": 100}
VARIANTS = {
    "PCSF": {},
    "Share bandwidth": SHARE,
    "Radius 50 m": {"placement.radius_m": 50},
    "Radius 100 m": MOVE,
    "Radius 200 m": {"placement.radius_m": 200},
    "Radius 100 m, share bandwidth": MOVE | SHARE,
    "Radius 100 m, 50 J battery": MOVE | {"fleet.battery_j": 50},
    "Radius 100 m, known to 100 m": MOVE | ROUGHLY_KNOWN,
    "The same, planned for the worst case": MOVE | ROUGHLY_KNOWN | {"placement.worst_case": True},
}


def measure(scenario):
    """Secrecy is against the true eavesdroppers; assured secrecy against the worst in the fog's boxes."""
    layout = Layout(scenario)
    layout.deploy()
    plan = layout.plan()
    assured_bps = secrecy_rate_bps(
        layout.channel,
        layout.positions_m,
        scenario.fog.position_m,
        believed_eavesdroppers_m(scenario),
        plan.power_w,
        layout.bandwidth_hz,
        uncertainty_m=scenario.eavesdroppers.uncertainty_m,
    )
    protected = np.mean(plan.secrecy_bps > 0)
    return plan.secrecy_bps.sum(), assured_bps.sum(), protected, plan.time_s, layout.travel_j.mean()


def compare(preset, seeds):
    print("| Plan | Sum secrecy (Mbit/s) | Times PCSF | Assured | Protected | FL time (ms) | Travel (J) |")
    print("|---|---|---|---|---|---|---|")
    baseline_bps = None
    for name, changes in VARIANTS.items():
        results = [measure(load_scenario(preset, {"seed": seed, **changes})) for seed in seeds]
        (secrecy_bps, assured_bps, protected, time_s, travel_j), margins = mean_and_margin(results)
        baseline_bps = baseline_bps or secrecy_bps
        print(
            f"| {name} | {secrecy_bps / 1e6:.1f} ± {margins[0] / 1e6:.1f} | {secrecy_bps / baseline_bps:.2f} "
            f"| {assured_bps / 1e6:.1f} | {protected:.1%} | {time_s * 1e3:.1f} | {travel_j:.0f} |"
        )


def timed(planner, layout):
    """The planner's result and its CPU time."""
    survey, started = layout.survey(), time.process_time()
    return planner(layout.scenario, layout.channel, survey), time.process_time() - started


def time_planning(preset):
    print("\n| Drones | Area's width (m) | Moved | Goals (s) | Bandwidth (s) |\n|---|---|---|---|---|")
    for count, area_m in [(100, 1000), (1000, 1000), (10_000, 1000), (10_000, 10_000)]:
        fleet = {"fleet.count": count, "fleet.area_m": area_m, "power.deadline_s": None}
        layout = Layout(load_scenario(preset, MOVE | fleet))
        (goals_m, goals_s), (_, bandwidth_s) = timed(plan_goals, layout), timed(share_bandwidth, layout)
        moved = (goals_m != layout.positions_m).any(axis=1).sum()
        print(f"| {count:,} | {area_m:,} | {moved:,} | {goals_s:.3f} | {bandwidth_s:.3f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--layouts", type=int, default=200)
    arguments = parser.parse_args()
    preset = load_scenario("pcsf_paper", REAL_BATTERY)
    compare(preset, range(arguments.first_seed, arguments.first_seed + arguments.layouts))
    time_planning(preset)
