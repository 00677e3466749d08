import hashlib

import pytest
from safetensors.torch import load_file
from swarms import tiny

from aerial_fl import load_scenario, simulate
from aerial_fl.learning.tasks import load_task


def test_every_mechanism_acts_in_the_demo_and_it_learns(tmp_path):
    run = simulate("demo", tmp_path)
    rounds, summary = list(run.folder.rounds()), run.summary
    seen = {(row["id"], row["outcome"]) for record in rounds for row in record["drones"]}
    assert {("echo", "lost_sinr"), ("foxtrot", "aggregated"), ("hotel", "battery_reserve")} <= seen
    assert {outcome for drone, outcome in seen if drone == "golf"} == {"hostile"}
    assert summary["updates_decoded_by_eavesdroppers"] > 0 == summary["updates_read_by_eavesdroppers"]
    assert summary["messages_dropped"] == {}
    assert summary["rounds_completed"] == len(rounds) == run.folder.scenario.rounds
    assert summary["model_sha256"] == hashlib.sha256(run.folder.model_file.read_bytes()).hexdigest()
    assert run.folder.report_file.exists()

    task = load_task(run.folder.scenario)
    model, test = task.model(), task.test_data()
    model.load_state_dict(load_file(run.folder.model_file))
    accuracy = (model.eval()(test.inputs).argmax(1) == test.targets).float().mean().item()
    assert summary["test_accuracy"] == pytest.approx(accuracy, abs=1e-3)
    assert accuracy > 0.9

    rates = [[row.get("secrecy_rate_bps", 0) for row in record["drones"]] for record in rounds]
    assert summary["secrecy_rate_bps"] == pytest.approx(sum(map(sum, rates)) / len(rounds))
    assert summary["protected_share"] == pytest.approx(
        sum(r > 0 for row in rates for r in row) / 8 / len(rounds)
    )


def test_the_saved_scenario_repeats_the_run_and_only_the_seed_changes_it(tmp_path):
    first = simulate(tiny(), tmp_path / "first")
    again = simulate(tmp_path / "first" / "scenario.yaml", tmp_path / "again")
    readable = simulate(tiny({"security.encrypt": False, "timing.evaluate_every": 1}), tmp_path / "readable")
    other = simulate(load_scenario(tiny(), {"seed": 1}), tmp_path / "other")
    digests = [run.summary["model_sha256"] for run in (first, again, readable, other)]
    assert digests[0] == digests[1] == digests[2] != digests[3]
