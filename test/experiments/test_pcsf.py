"""The power control paper's figures, and that real runs do what its array model predicts."""

import csv
import math

import numpy as np
import pytest

from aerial_fl.experiments import pcsf
from aerial_fl.experiments.pcsf_layout import Layout
from aerial_fl.physics import make_channel
from aerial_fl.scenario import load_scenario
from aerial_fl.simulation import simulate

LITTLE_TO_LEARN = {
    "rounds": 2,
    "task.model": "logistic",
    "training.solver": "sgd",
    "training.epochs": 1,
    "training.cores": 1,
    "data.samples_per_drone": 20,
    "timing.evaluate_every": 0,
}
MOVING = {"fleet.battery_j": 1e5, "placement.radius_m": 100}


@pytest.fixture
def run(tmp_path):
    def run(changes):
        scenario, rounds = load_scenario("pcsf_paper", LITTLE_TO_LEARN | changes), []
        summary = simulate(scenario, tmp_path / "run", on_round=rounds.append).summary
        return scenario, rounds, summary

    return run


def figures(record, key):
    return np.array([drone[key] for drone in record["drones"]])


def test_the_preset_gives_the_papers_secrecy_over_200_layouts():
    preset = load_scenario("pcsf_paper")
    secrecy_bps = np.array(
        [Layout(load_scenario(preset, {"seed": seed})).plan().secrecy_bps for seed in range(200)]
    )
    assert secrecy_bps.sum(axis=1).mean() == pytest.approx(30e6, rel=0.1)
    assert np.mean(secrecy_bps > 0) == pytest.approx(0.39, abs=0.03)


def test_every_figure_is_drawn(tmp_path, monkeypatch):
    monkeypatch.setattr(pcsf, "QUICK_LAYOUTS", 2)
    pcsf.reproduce(tmp_path, quick=True)
    assert sorted(path.stem for path in tmp_path.glob("*.png")) == [
        f"pcsf_fig{number}" for number in range(3, 9)
    ]
    rows = list(csv.DictReader((tmp_path / "pcsf_fig5.csv").read_text().splitlines()))
    time_ms = [
        float(row["mean"]) for row in rows if (row["panel"], row["curve"]) == ("Fig. 5b", "Energy-aware")
    ]
    assert time_ms[:5] == pytest.approx([60, 70, 80, 90, 100])


@pytest.mark.parametrize(
    "changes",
    [
        {"training.solver": "corrected", "corrected.max_iterations": 1},
        {"fleet.battery_j": 0.53},  # too little for some to send at the cap
        {"power.policy": "energy_aware"},
        {"power.policy": "fixed", "eavesdroppers.collude": True},
        MOVING,
        MOVING | {"power.share_bandwidth": True},
        MOVING | {"eavesdroppers.uncertainty_m": 100, "placement.worst_case": True},
    ],
    ids=str,
)
def test_a_run_records_what_the_arrays_predict(run, changes):
    scenario, rounds, summary = run(changes)
    layout = Layout(scenario)
    layout.deploy()
    plan = layout.plan(scenario.power.policy)

    first = rounds[0]
    assert figures(first, "position_m") == pytest.approx(layout.positions_m)
    assert figures(first, "battery_j") == pytest.approx(scenario.fleet.battery_j - layout.travel_j, rel=1e-9)
    assert figures(first, "bandwidth_hz") == pytest.approx(layout.bandwidth_hz)
    assert figures(first, "power_w") == pytest.approx(plan.power_w)
    assert figures(first, "secrecy_rate_bps") == pytest.approx(plan.secrecy_bps)
    assert first["duration_s"] * 137 == pytest.approx(plan.time_s)
    spent_j = figures(first, "battery_j") - figures(rounds[1], "battery_j")
    assert spent_j * 137 == pytest.approx(plan.energy_j)
    assert summary["outcomes"] == {"aggregated": 32}
    assert summary["secrecy_rate_bps"] == pytest.approx(plan.secrecy_bps.sum(), rel=1e-3)
    assert summary["protected_share"] == np.mean(plan.secrecy_bps > 0)


@pytest.mark.parametrize("changes", [{}, {"power.share_bandwidth": True}], ids=str)
def test_at_the_secrecy_rate_the_unprotected_hold_back_and_nothing_leaks(run, changes):
    scenario, rounds, summary = run(
        {"power.rate": "secrecy", "fleet.battery_j": 1e5, "power.deadline_s": None} | changes
    )
    protected = Layout(scenario).secrecy_bps(3) > 0
    assert figures(rounds[0], "outcome").tolist() == np.where(protected, "aggregated", "no_secrecy").tolist()
    for drone in np.array(rounds[0]["drones"])[protected]:
        assert drone["rate_bps"] == pytest.approx(drone["secrecy_rate_bps"])
    assert summary["updates_read_by_eavesdroppers"] == 0


def test_moving_lets_drones_that_held_back_take_part(run):
    scenario, rounds, _ = run(MOVING | {"power.rate": "secrecy", "power.deadline_s": None})
    assert np.sum(figures(rounds[0], "outcome") == "aggregated") > np.sum(Layout(scenario).secrecy_bps(3) > 0)


def test_the_radio_loses_uploads_as_often_as_the_exact_form_says(run):
    places_m, each = [(40, 0, 0), (130, 0, 0)], 100
    scenario, rounds, _ = run(
        {
            "rounds": 6,
            "fleet.count": None,
            "fleet.drones": [{"position_m": place_m} for place_m in places_m for _ in range(each)],
            "fleet.max_power_w": 0.01,
            "fleet.hover_power_w": 0,
            "fog.position_m": (0, 0, 45),
            "eavesdroppers.count": 0,
            "data.samples_per_drone": 2,
            "power.deadline_s": None,
            "channel": {"model": "nakagami", "threshold": {"start_db": 10, "end_db": 1, "step_db": 9}},
        }
    )
    arrived = np.array([figures(record, "outcome") != "lost_sinr" for record in rounds]).reshape(-1, 2, each)
    for threshold_db, uploads in [(10, arrived[:1]), (1, arrived[1:])]:
        chances = make_channel(scenario.channel).success_probability(
            places_m, (0, 0, 45), 0.01, 2e6, 10 ** (threshold_db / 10)
        )
        for chance, share in zip(chances, uploads.mean(axis=(0, 2)), strict=True):
            assert abs(share - chance) < 4 * math.sqrt(chance * (1 - chance) / (len(uploads) * each))
