import gzip
import math
from pathlib import Path

import numpy as np
import pytest
from fake_autopilot import battery, near, pack, position, raw_position, scenario_with
from pyulog import ULog

from aerial_fl.errors import InputError
from aerial_fl.vehicles import logs
from aerial_fl.vehicles.sources import check_vehicles, open_sources, with_origin

TRIMMED = Path(__file__).parent / "flights"
SHARED = Path(__file__).parents[3] / "shared/data"
FLIGHTS = {
    "vehicle_1.tlog.gz": ((0.1, -0.1, -0.1), (39.7, 30.5, 60.2)),
    "vehicle_2.tlog.gz": ((120.5, -80.3, 11.9), (160.0, -49.4, 60.2)),
    "vehicle_2.ulg.gz": ((120.5, -80.3, 11.9), (160.0, -49.4, 60.2)),
    "vehicle_3.tlog.gz": ((-200.7, 150.1, -7.4), (-160.8, 180.2, 60.3)),
}


def play(*paths, **settings):
    scenario = with_origin(
        scenario_with("replay", len(paths), vehicles__logs=list(map(str, paths)), **settings)
    )
    check_vehicles(scenario)
    with open_sources(scenario, scenario.drones, fog=True, work_dir=None) as sources:
        return [*sources.drones.values(), *filter(None, [sources.fog])]


def present(path):
    if not path.exists():
        pytest.skip(f"needs {path}")
    return path


def duration_s(path):
    (flight,) = logs.read_log(path).values()
    return flight.places[-1][0] - flight.places[0][0]


def write_tlog(path, records):
    """Each record is a time, a message and what else `pack` takes."""
    stamped = (round(1.7e15 + at_s * 1e6).to_bytes(8, "big") + pack([m], *rest) for at_s, m, *rest in records)
    path.write_bytes(b"".join(stamped))
    return path


@pytest.mark.parametrize("folder", [TRIMMED, SHARED / "px4"], ids=["trimmed", "whole"])
@pytest.mark.parametrize("name", FLIGHTS)
def test_a_flight_plays_from_its_first_position_to_its_last(folder, name):
    path, (first_m, last_m) = present(folder / name), FLIGHTS[name]
    (source,) = play(path)
    first, last, after = source.read(0), source.read(duration_s(path)), source.read(100)
    assert math.dist(first.position_m, first_m) < 0.5
    assert math.dist(last.position_m, last_m) < 0.2
    assert (first.charge_share, last.charge_share) == pytest.approx((1, 0.5), abs=0.021)
    assert (after.time_s, after.position_m, after.settled) == (100, None, True)
    assert after.problem.startswith(f"its log {name} ended after 66.")


def test_both_formats_agree_all_the_way_unpacked_too(tmp_path):
    unpacked = tmp_path / "FLIGHT 2.ULG"
    unpacked.write_bytes(gzip.decompress((TRIMMED / "vehicle_2.ulg.gz").read_bytes()))
    tlog, ulog = play(TRIMMED / "vehicle_2.tlog.gz", unpacked)
    lead_s = 3.176 - 2.704  # between their first positions, by the vehicle's clock
    gaps_m = [math.dist(tlog.read(t + lead_s).position_m, ulog.read(t).position_m) for t in range(66)]
    assert max(gaps_m) < 0.3


def test_gaps_reboots_and_reports_without_a_fix(tmp_path):
    records = [
        (0, raw_position(0, 0, 0, boot_s=98)),
        (2, position((0, 0, 10), 100)),
        (4, position((20, 0, 10), 102), 1, 1, True),
        (24, position((50, 0, 10), 5)),
        (25, position((60, 0, 10), 6)),
    ]
    (source,) = play(write_tlog(tmp_path / "a.tlog", records))
    for time_s, east_m in ((0, 0), (0.5, 5), (4, 20), (22.5, 55)):
        assert source.read(time_s).position_m == pytest.approx((east_m, 0, 10), abs=0.02)
    assert source.read(10).position_m is None
    assert "stale: 8 s old" in source.read(10).problem


def test_a_ground_stations_log_is_split_by_system(tmp_path):
    records = [(0, message, n) for n in (1, 2, 9) for message in (position((n, 0, 5)), battery(n))]
    path = write_tlog(tmp_path / "fleet.tlog", records)
    sources = play(path, path, fog__vehicle={"log": str(path), "system_id": 9})
    for source, n in zip(sources, (1, 2, 9), strict=True):
        assert near(source, (n, 0, 5))
        assert source.read(0).charge_share == n / 100
    with pytest.raises(InputError, match="no position of system 3, only of 1, 2, 9"):
        play(path, path, path)


def test_only_a_default_origin_follows_a_distant_log(tmp_path):
    path = write_tlog(tmp_path / "a.tlog", [(0, raw_position(-338_000_000, 1_512_000_000, 20_000))])
    assert near(play(path)[0], (0, 0, 0))
    with pytest.raises(InputError, match=r"near latitude_deg -33.800000, longitude_deg 151.200000"):
        play(path, origin__latitude_deg=10)


@pytest.mark.parametrize("fix_type", [3, 0])
def test_raw_gps_stands_in_for_the_estimator_if_it_has_a_fix(tmp_path, fix_type):
    log = ULog(gzip.open(TRIMMED / "vehicle_2.ulg.gz"), ["sensor_gps"])  # noqa: SIM115
    log.data_list[0].data["fix_type"] = np.full_like(log.data_list[0].data["fix_type"], fix_type)
    log.write_ulog(str(path := tmp_path / "gps.ulg"))
    if fix_type:
        assert near(play(path)[0], FLIGHTS["vehicle_2.ulg.gz"][0], within_m=1)
    else:
        with pytest.raises(InputError, match="no position: its GPS never had a 3-D fix"):
            play(path)


def test_public_logs():
    folder = present(SHARED / "public-logs")
    (climb,) = play(folder / "sample_px4_events.ulg")
    assert near(climb, (0, 0, 0), within_m=0.1)
    assert max(climb.read(time_s).position_m[2] for time_s in range(21)) == pytest.approx(2, abs=0.5)
    (parked,) = play(folder / "sample_log_small.ulg")
    assert math.hypot(*parked.read(5).position_m) < 5
    assert parked.read(5).charge_share == pytest.approx(0.74, abs=0.005)
    with pytest.raises(InputError, match=r"sample_appended_multiple.ulg: the log has no position"):
        play(folder / "sample_appended_multiple.ulg")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.ulg", None, "No such file"),
        ("flight.bin", b"x", "expected a .ulg, .tlog"),
        ("empty.tlog", b"", "not a MAVLink telemetry log"),
        ("text.ulg", b"time,lat,lon\n" * 9, "not a readable ULog"),
        ("plain.tlog.gz", b"plain text", "Not a gzipped file"),
        ("cut.ulg.gz", gzip.compress(bytes(1000), mtime=0)[:20], "ended before"),
        ("huge.tlog.gz", gzip.compress(bytes(2000), mtime=0), "a log may have at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_log_is_named(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(logs, "MAX_LOG_BYTES", 1500)
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        play(tmp_path / name)


def test_too_few_logs_and_a_missing_battery_are_named(tmp_path):
    path = write_tlog(tmp_path / "a.tlog", [(0, position((0, 0, 5))), (0, battery(-1))])
    with pytest.raises(InputError, match="leaves none for drone_2"):
        check_vehicles(scenario_with("replay", 2, vehicles__logs=[str(path)]))
    with pytest.raises(InputError, match="no battery charge"):
        play(path, fleet__charge_source="telemetry")


@pytest.mark.parametrize("seed", range(20))
def test_a_cut_and_damaged_tlog_still_gives_the_same_flight(tmp_path, seed):
    random = np.random.default_rng(seed)
    content = np.frombuffer(gzip.decompress((TRIMMED / "vehicle_1.tlog.gz").read_bytes()), np.uint8).copy()
    content[random.integers(9, len(content), 30)] = random.integers(0, 256, 30)
    (path := tmp_path / "damaged.tlog").write_bytes(content[: -random.integers(1, 200)].tobytes())
    whole, damaged = logs.read_log(TRIMMED / "vehicle_1.tlog.gz")[1].places, logs.read_log(path)[1].places
    assert {place for _, place in damaged} <= {place for _, place in whole}
    assert len(damaged) > 0.8 * len(whole)
    assert duration_s(path) == pytest.approx(66, abs=3)
