"""The battery monitor and the power controller, as their figures show in a run's records."""

import math
from itertools import pairwise

import numpy as np
import pytest
from swarms import outcomes, summary, tiny

from aerial_fl import PowerPolicy, RunError, simulate


def run(tmp_path, overrides, **options):
    return list(
        simulate(tiny({"channel.threshold": None} | overrides), tmp_path / "run", **options).folder.rounds()
    )


def test_each_round_costs_its_computing_radio_and_hovering(tmp_path):
    rounds = run(tmp_path, {"timing.interval_s": 2})
    for before, after in pairwise(rounds):
        assert after["time_s"] == pytest.approx(before["time_s"] + before["duration_s"] + 2)
        for was, now in zip(before["drones"], after["drones"], strict=True):
            spent_j = was["computing_j"] + was["radio_j"] + was["hover_j"]
            assert was["battery_j"] - now["battery_j"] == pytest.approx(spent_j, rel=1e-9)
    first = rounds[0]["drones"][0]
    assert first["computing_s"] == pytest.approx(40 * 3e6 / 2e9)
    assert first["computing_j"] == pytest.approx(40 * 3e6 * 1e-28 * 2e9**2)
    assert first["radio_j"] == pytest.approx(first["power_w"] * first["upload_bits"] / first["rate_bps"])
    slowest_s = max(row["computing_s"] + row["upload_s"] for row in rounds[0]["drones"])
    assert rounds[0]["duration_s"] == pytest.approx(slowest_s)


def test_the_planned_upload_is_the_models_true_size(tmp_path):
    first = run(tmp_path, {"task.model": "cnn", "rounds": 1})[0]["drones"][0]
    assert 21_840 * 32 < first["upload_bits"] < 21_840 * 32 + 8 * 300


def test_thin_air_costs_more(tmp_path):
    stations = [{"position_m": [0, 0, up_m]} for up_m in (10, 3000)]
    low, high = run(tmp_path, {"fleet.drones": stations, "fleet.count": 2, "channel.model": "ideal"})[0][
        "drones"
    ]
    assert high["hover_j"] / low["hover_j"] == pytest.approx(math.sqrt(1.167 / 0.864), rel=0.01)


def test_a_drone_that_cannot_last_sits_out_and_then_withdraws_while_the_rest_go_on(tmp_path):
    rounds = run(tmp_path, {"fleet.drones.1.battery_j": 54_300, "timing.interval_s": 1})
    assert [outcomes(record)[1] for record in rounds] == ["battery_single_drone"] * 2 + ["battery_reserve"]
    assert all(outcomes(record)[::2] == ["aggregated"] * 2 for record in rounds)


def test_a_drone_that_would_miss_the_deadline_sits_out(tmp_path):
    rounds = run(tmp_path, {"fleet.drones.2.cpu_hz": 1e6, "power.deadline_s": 10})
    assert all(outcomes(record) == ["aggregated", "aggregated", "deadline"] for record in rounds)


def test_a_run_in_which_nobody_can_go_on_says_why_and_keeps_its_results(tmp_path):
    with pytest.raises(RunError, match=r"no drone could take part in round 1: battery cannot last .* \(3\)"):
        run(tmp_path, {"fleet.battery_j": 1})
    assert summary(tmp_path / "run")["status"] == "stopped"
    assert (tmp_path / "run" / "model.safetensors").exists()
    for _ in range(3):  # the last of these has no round left to try
        with pytest.raises(RunError, match="no drone could take part"):
            run(tmp_path, {"fleet.battery_j": 1}, resume=True)


@pytest.mark.parametrize(("asked_w", "sent_w"), [(0.05, 0.05), (9.0, 0.1)])
def test_a_users_power_policy_is_followed_up_to_the_cap(tmp_path, asked_w, sent_w):
    class Steady(PowerPolicy):
        def power_w(self, problem, duration_s):
            return np.float64(asked_w)

    rounds = run(tmp_path, {"rounds": 1}, power_policy=Steady())
    assert [row["power_w"] for row in rounds[0]["drones"]] == [sent_w] * 3
