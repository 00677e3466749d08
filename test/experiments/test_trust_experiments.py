import csv

import pytest

from aerial_fl.experiments import resilience, trust
from aerial_fl.experiments.trust_runs import QUICK, Measured, measure_all
from aerial_fl.policy.aggregation import RULES
from aerial_fl.scenario import load_scenario

TINY = {**QUICK, "fleet.count": 6, "data.samples_per_drone": 16, "rounds": 3, "timing.evaluate_every": 2}


def test_the_figures_come_from_real_runs(tmp_path):
    results = measure_all(trust.plan([100], TINY), tmp_path)
    trust.draw(results, tmp_path)
    with (tmp_path / "trust_fig3.csv").open() as file:
        rows = {(row["curve"], int(row["x"])): float(row["mean"]) for row in csv.DictReader(file)}
    assert rows == pytest.approx(
        {(curve, x): results[3, curve, 100].accuracy[x] for curve in trust.CURVES for x in (2, 3)}
    )
    assert (tmp_path / "trust_fig2.png").read_bytes().startswith(b"\x89PNG")


def test_every_rule_meets_every_attack_on_the_same_data_as_the_oracle():
    runs = resilience.plan([100], ["MNIST"], [0.2])
    attacked = {run: load_scenario("trust_paper", runs[run]) for run in runs if run.table == "20% hostile"}
    pairs = {(each.aggregation.rule, each.faults.kind) for each in attacked.values()}
    assert pairs == {(rule, kind) for rule in RULES for kind in resilience.ATTACKS} | {("fedavg", "absent")}
    assert len({(each.data, each.seed, each.faults.share) for each in attacked.values()}) == 1


def test_the_table_gives_means_over_seeds_and_the_worst_case(tmp_path):
    results = {
        resilience.Run("MNIST", "20% hostile", "median", case, seed): Measured({80: value + seed}, seed * 3)
        for case, value in (("alie", 60), ("ipm", 70))
        for seed in (0, 1)
    }
    row = resilience.report(results, tmp_path).splitlines()[-1]
    assert row.replace("|", " ").split() == ["median", "60.5", "70.5", "60.5", "1.5"]
