import json
import shutil

import pytest
from click.testing import CliRunner

from aerial_fl.analysis.explanation import explain
from aerial_fl.cli import main
from aerial_fl.storage.run_folder import RunFolder


def deciding(lines):
    return [line for line in lines if line.startswith("->")]


def test_a_lost_upload_has_its_sinr_beside_the_threshold(flown):
    sinr_db = list(flown.rounds())[1]["drones"][3]["sinr_db"]
    lines = explain(flown, "far", 2)
    assert lines[0] == "In round 2, far did not count: upload lost below the SINR threshold."
    assert deciding(lines) == [f"-> SINR     {sinr_db:.2f} dB, simulated; the threshold is 24.75 dB"]


def test_a_low_battery_has_its_budget_beside_its_need(flown):
    (line,) = deciding(explain(flown, "flat", 1))
    assert line.startswith(
        "-> battery  54,020 J; the reserve is 54,000 J, which leaves 5 J a round for 4 more"
    )


def test_trust_is_beside_its_tiers(flown, odd_ids):
    (line,) = deciding(explain(flown, odd_ids[2]))
    assert "0.2, hostile; hostile up to 0.3, authenticated from 0.9" in line


def test_every_drone_in_every_round_has_all_four_figures(flown):
    for drone in flown.scenario.drones:
        for number in range(1, 5):
            lines = explain(flown, drone.id, number)
            assert [line[3:].split()[0] for line in lines[1:5]] == ["trust", "battery", "time", "SINR"]


def test_a_drone_that_was_never_heard_cannot_steer_the_terminal(flown, tmp_path):
    shutil.copytree(flown.path, tmp_path / "run")
    record = next(flown.rounds())
    record["drones"][3] = {
        "id": "far",
        "position_m": None,
        "outcome": "error",
        "trust": 1.0,
        "battery_j": None,
    }
    record["drones"][3] |= {"reserve_j": 5.0, "detail": "Traceback\nValueError: \x1b[2Jno"}
    (tmp_path / "run/rounds.jsonl").write_text(json.dumps(record) + "\n")
    lines = explain(RunFolder(tmp_path / "run"), "far")
    assert lines[0].endswith("training code raised an error (ValueError:  [2Jno).")
    assert "unknown; the reserve is 5 J" in lines[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--drone", "flatt"], "did you mean 'flat'"), (["--drone", "far", "--round", "0"], "rounds 1 to 4")],
)
def test_mistakes_are_named(flown, options, message):
    done = CliRunner().invoke(main, ["explain", str(flown.path), *options])
    assert done.exit_code == 2
    assert message in done.output
