import pytest
from click.testing import CliRunner
from swarms import TINY
from sweep_cases import TINY_OPTIONS, read_csv

from aerial_fl.cli import main
from aerial_fl.scenario.grid import Grid, Point, parse_seeds, parse_varied
from aerial_fl.simulation.sweep import Result
from aerial_fl.simulation.sweep.tables import mean_rows, run_rows, write_csv


@pytest.mark.parametrize(
    ("text", "seeds"),
    [("5", 5), ("0", [0]), ("[7]", [7]), ("0-2", [0, 1, 2]), ("3, 7,11", [3, 7, 11]), ("[1 4-5]", [1, 4, 5])],
)
def test_seeds_are_a_count_or_a_list(text, seeds):
    assert parse_seeds(text) == seeds


def test_a_grid_is_the_product_of_its_keys_and_seeds():
    varied = parse_varied(["training.learning_rate = [1e-3, 0.1]", "fog.position_m=[[0,0,0], [5,0,9]]"])
    runs = list(Grid("demo", TINY | {"seed": 10}, varied, 2).runs())
    assert [(s.training.learning_rate, s.fog.position_m[2], s.seed) for _, s in runs] == [
        (rate, up_m, seed) for rate in (0.001, 0.1) for up_m in (0, 9) for seed in (10, 11)
    ]
    assert runs[3][0].label == "training.learning_rate=1e-3, fog.position_m=[5, 0, 9], seed=11"


def test_brackets_are_optional():
    assert parse_varied(["faults.kind=none,drift"]) == {"faults.kind": ["none", "drift"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--vary", "power.policy=[pcsf,fixd]"], "--vary power.policy: "),
        (["--vary", "training.epocs=[1,2]"], "did you mean 'epochs'"),
        (["--vary", "training.batch_size"], "expected KEY=[a, b"),
        (["--vary", "training.batch_size=[1,2"], "--vary training.batch_size: "),
        (["--vary", "training.batch_size=[1,1]"], "given twice"),
        (["--vary", "seed=[1,2]"], "--seeds"),
        (["--vary", "rounds=[1,2]"], "both --set and --vary"),
        (["--vary", "vehicles.source=[model,px4]"], "cannot share live vehicles"),
        (["--vary", "data.path=[no/such/data]"], "data.path=no/such/data, seed=0: "),
        (["--vary", "training.batch_size=[1,2]", "--seeds", "5001"], "10,002 runs"),
        (["--seeds", "0-99999999999"], "at most 10,000"),
        (["--seeds", "4-2"], "expected a count"),
        (["--seeds", "1,1"], "given twice"),
    ],
)
def test_a_mistake_anywhere_is_refused_before_any_run(tmp_path, options, message):
    done = CliRunner().invoke(main, ["sweep", "demo", *TINY_OPTIONS, *options, "--out", tmp_path / "out"])
    assert done.exit_code == 2
    assert message in done.output
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    done = CliRunner().invoke(main, ["sweep", "demo", "--out", tmp_path])
    assert (done.exit_code, (tmp_path / "results.csv").read_text()) == (2, "mine")


def test_means_leave_failed_runs_out_and_count_unseen_outcomes_as_zero(tmp_path):
    def run(seed, accuracy, outcomes):
        summary = {"status": "completed", "reason": "", "test_accuracy": accuracy, "outcomes": outcomes}
        return Point({"rounds": "2"}, seed), Result(tmp_path / str(seed), summary)

    failed = Point({"rounds": "2"}, 3), Result(tmp_path / "3", error="it broke")
    runs = [failed, run(0, 0.5, {}), run(1, 0.6, {"late": 3}), run(2, 0.7, {})]
    accuracy, late = mean_rows(runs)
    assert (accuracy["runs"], accuracy["mean"], late["mean"]) == (3, pytest.approx(0.6), 1)
    assert accuracy["high_95"] == pytest.approx(0.6 + 4.302653 * 0.1 / 3**0.5)
    write_csv(tmp_path / "rows.csv", run_rows(runs, tmp_path))
    rows = read_csv(tmp_path / "rows.csv")
    assert [row["outcome_late"] for row in rows] == ["", "0", "3", "0"]
    assert (rows[0]["status"], rows[0]["problem"]) == ("failed", "it broke")


def test_text_cannot_become_a_formula(tmp_path):
    risky, harmless = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", " =1"], ["-5", "-1e-3", "a=b", 'é,"\n=1']
    write_csv(tmp_path / "rows.csv", [{"id": text} for text in risky + harmless])
    assert [row["id"] for row in read_csv(tmp_path / "rows.csv")] == [f"'{text}" for text in risky] + harmless
