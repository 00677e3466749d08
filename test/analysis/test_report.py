import base64
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from aerial_fl.analysis.report import history, report_on, write_report
from aerial_fl.analysis.report.exhibits import Exhibits
from aerial_fl.analysis.report.history import Thinned
from aerial_fl.analysis.report.page import with_prefix
from aerial_fl.errors import InputError
from aerial_fl.physics import make_channel
from aerial_fl.physics.secrecy import secrecy_rate_bps
from aerial_fl.scenario import dump_scenario, load_scenario
from aerial_fl.storage.run_folder import RunFolder


def data_in(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text())[1])


def copy(folder, path, overrides=None, **summary):
    """The run under other settings and with another summary."""
    shutil.copytree(folder.path, path)
    (path / "scenario.yaml").write_text(dump_scenario(load_scenario(folder.scenario, overrides)))
    RunFolder(path).save_summary(folder.summary() | summary)
    return path


def test_the_page_holds_the_runs_own_figures(flown, odd_ids):
    write_report(flown)
    data, rounds, summary = data_in(flown.report_file), list(flown.rounds()), flown.summary()
    assert data["ids"][:3] == odd_ids
    for frame, record in zip(data["frames"], rounds, strict=True):
        rows = record["drones"]
        assert [data["outcomes"][code]["name"] for code in frame["outcome"]] == [
            row["outcome"] for row in rows
        ]
        assert [db or 0 for db in frame["sinr_db"]] == pytest.approx(
            [row.get("sinr_db", 0) for row in rows], rel=1e-4
        )
    assert data["curve"][-1]["energy_j"] == pytest.approx(summary["energy_j"])
    assert sum(point["read"] for point in data["fleet"]) == summary["updates_read_by_eavesdroppers"] > 0


def test_the_landscape_is_the_secrecy_rate_of_the_runs_channel(flown):
    write_report(flown)
    area = data_in(flown.report_file)["map"]
    east_m = np.linspace(area["west"], area["east"], area["columns"])
    north_m = np.linspace(area["north"], area["south"], area["rows"])
    senders_m = [[east, north, 60] for north in north_m for east in east_m]
    for layer, record in zip(area["layers"], flown.rounds(), strict=True):
        shown = np.frombuffer(base64.b64decode(layer["values"]), "<i2").clip(0) / 32767 * area["top_bps"]
        channel = make_channel(flown.scenario.channel)
        true = secrecy_rate_bps(
            channel, senders_m, [0, 0, 0], record["eavesdroppers_m"], area["power_w"], 2e6
        )
        assert shown == pytest.approx(true, abs=area["top_bps"] * 2e-3)


@pytest.mark.parametrize("whole_rounds", [0, 2])
def test_a_killed_run_has_a_page(flown, tmp_path, whole_rounds):
    path = copy(flown, tmp_path / "run")
    (path / "summary.json").unlink()
    lines = (path / "rounds.jsonl").read_bytes().splitlines(keepends=True)
    (path / "rounds.jsonl").write_bytes(b"".join(lines[:whole_rounds]) + lines[whole_rounds][:50])
    page = report_on([path])
    assert f"Unfinished after {whole_rounds} rounds" in page.read_text()
    assert len(data_in(page)["frames"]) == whole_rounds


def test_past_its_limits_a_page_shows_a_sample_and_still_counts_everyone(flown, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MAX_DRONES", 2)
    monkeypatch.setattr(history, "MAX_DRONE_ROUNDS", 6)
    page = report_on([flown.path], tmp_path / "page.html")
    frames = data_in(page)["frames"]
    assert [(frame["round"], len(frame["trust"])) for frame in frames] == [(1, 2), (3, 2), (4, 2)]
    assert {sum(count for _, count in frame["counts"]) for frame in frames} == {5}
    assert "2 of 5 drones in 3 of 4 rounds" in page.read_text()


@pytest.mark.parametrize("limit", [1, 2, 7, 50])
def test_thinning_keeps_both_ends_and_even_steps(limit):
    thinned = Thinned(limit)
    for item in range(500):
        thinned.add(item)
        items = thinned.items()
        assert (items[0], items[-1]) == (0, item)
        assert min(item + 1, limit // 2) <= len(set(items)) == len(items) <= limit + 1
        assert len(set(np.diff(items[:-1]))) <= 1


def test_a_comparison_averages_seeds_but_not_repeats_or_cut_off_runs(flown, tmp_path):
    for seed, accuracy in enumerate([0.5, 0.6, 0.7]):
        copy(flown, tmp_path / f"a{seed}", {"seed": seed}, test_accuracy=accuracy)
    copy(flown, tmp_path / "b", {"aggregation.rule": "median"}, test_accuracy=0.9)
    copy(flown, tmp_path / "_c", {"seed": 1}, test_accuracy=0.1, status="interrupted")
    copy(flown, tmp_path / "d", {"seed": 0}, test_accuracy=0.5)
    page = report_on([tmp_path])
    groups = data_in(page)["groups"]
    assert [group["estimates"][0] for group in groups] == [
        [0.1, None, 1],
        pytest.approx([0.6, 0.248414, 3], abs=1e-6),
        [0.9, None, 1],
        [0.5, None, 1],
    ]
    assert "90.0%, with aggregation.rule median" in page.read_text()


def test_only_pictures_of_the_runs_leaks_are_embedded(tmp_path):
    (tmp_path / "leaks").mkdir()
    (tmp_path / "leaks/own.png").write_bytes(b"own")
    (tmp_path / "other.png").write_bytes(b"other")
    (tmp_path / "leaks/link.png").symlink_to(tmp_path / "other.png")
    exhibits = Exhibits(tmp_path)
    for name in ("leaks/../other.png", "leaks/link.png", "leaks/gone.png", "leaks/own.png"):
        exhibits.consider(1, {"id": name, "leak": {"picture": name}})
    assert [leak["picture"] for leak in exhibits.by_drone.values()] == ["data:image/png;base64,b3du"]


def test_mistakes_are_named(flown, tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        report_on([tmp_path])
    with pytest.raises(InputError, match=r"expected an \.html file"):
        report_on([flown.path], flown.summary_file)


def test_amounts_get_a_prefix():
    amounts = [with_prefix(number, "J") for number in (0, 0.5, 999.7, 56988, 312e6)]
    assert amounts == [("0", "J"), ("0.500", "J"), ("1.00", "kJ"), ("57.0", "kJ"), ("312", "MJ")]


def test_reporting_imports_nothing_heavy():
    code = "import sys, aerial_fl.analysis.report; print({'torch', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
