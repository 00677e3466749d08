import gzip
from pathlib import Path

import pytest
from fake_autopilot import battery, position, raw_position, scenario_with, system_status, unpack
from hypothesis import given, settings
from hypothesis import strategies as st

from aerial_fl.vehicles.telemetry import Telemetry
from aerial_fl.vehicles.tracker import Clock, Tracker

SCENARIO = scenario_with("mavlink")


def reader(needs_charge=False):
    return Telemetry(1, Tracker(SCENARIO, "system 1", needs_charge=needs_charge, now_s=0))


def hear(telemetry, now_s, *messages):
    for message in messages:
        telemetry.receive(message, now_s)
    return telemetry.tracker.fix(now_s)


@pytest.mark.parametrize(
    ("number", "last_m"), [(1, (39.7, 30.5, 60.2)), (2, (160.0, -49.4, 60.2)), (3, (-160.8, 180.2, 60.3))]
)
def test_what_real_px4_sent_ends_in_one_shared_frame(number, last_m):
    content = gzip.decompress((Path(__file__).parent / f"flights/vehicle_{number}.tlog.gz").read_bytes())
    telemetry = reader()
    while content:
        end = 20 + content[9]
        fix, content = hear(telemetry, 0, *unpack(content[8:end])), content[end:]
    assert fix.position_m == pytest.approx(last_m, abs=0.1)
    assert fix.charge_share == pytest.approx(0.5, abs=0.011)
    assert fix.time_s == pytest.approx(66, abs=2)
    assert telemetry.has_home
    assert telemetry.holding(0)


def test_a_vehicle_is_waited_for_but_not_for_ever():
    telemetry = reader()
    early, late = hear(telemetry, 29), hear(telemetry, 31)
    assert (early.position_m, early.settled, late.position_m, late.settled) == (None, False, None, True)
    assert late.problem == "no position has come from system 1"


def test_charge_from_telemetry_is_waited_for_too():
    telemetry = reader(needs_charge=True)
    assert not hear(telemetry, 1, position((0, 0, 5))).settled
    assert hear(telemetry, 2, battery(70)).settled


def test_an_old_position_is_none():
    telemetry = reader()
    assert hear(telemetry, 1, position((10, 20, 30))).position_m == pytest.approx((10, 20, 30), abs=0.02)
    fix = hear(telemetry, 6)
    assert (fix.position_m, fix.settled) == (None, True)
    assert "stale: 5 s old" in fix.problem


@pytest.mark.parametrize(
    "raw", [(0, 0, 0), (0, 0, 488_000), (2**31 - 1, 2**31 - 1, 0), (473977420, 85455940, 2**31 - 1)]
)
def test_a_report_without_a_fix_is_no_position(raw):
    fix = hear(reader(), 1, position((1, 2, 3)), raw_position(*raw, boot_s=11))
    assert (fix.position_m, fix.problem) == (None, "system 1 reports no valid position")


def test_a_vehicle_far_from_the_origin_says_where_it_is():
    fix = hear(reader(), 1, raw_position(634170622, 104082151, 66_814))
    assert fix.position_m is None
    assert "latitude_deg 63.417062, longitude_deg 10.408215, altitude_m 67" in fix.problem


def test_the_emptiest_known_battery_counts():
    telemetry = reader()
    assert hear(telemetry, 0, battery(-1), system_status(-1)).charge_share is None
    assert hear(telemetry, 1, battery(40, 1), battery(90, 0), system_status(41)).charge_share == 0.4
    assert hear(telemetry, 2, battery(-1, 1), system_status(90)).charge_share == 0.9
    assert hear(telemetry, 3, battery(0, 1)).charge_share == 0
    assert hear(telemetry, 20).charge_share is None


def test_the_clock_is_the_vehicles_own_and_survives_a_reboot():
    telemetry = reader()
    hear(telemetry, 0, position((0, 0, 5), boot_s=500))
    assert hear(telemetry, 1, position((0, 0, 6), boot_s=510)).time_s == 10
    overtaken = hear(telemetry, 1, position((0, 0, 9), boot_s=509.9))
    assert (overtaken.time_s, round(overtaken.position_m[2])) == (10, 6)
    rebooted = hear(telemetry, 21, position((0, 0, 0), boot_s=8))
    assert (rebooted.time_s, round(rebooted.position_m[2])) == (30, 0)
    assert hear(telemetry, 22, position((0, 0, 0), boot_s=9)).time_s == 31


@pytest.mark.parametrize("stamps_s", [(0, 0), (12, 1.8e9), (2**32 / 1e3 - 0.5, 1.5)])
def test_wall_time_stands_in_for_a_clock_that_is_unset_jumps_or_wraps(stamps_s):
    clock = Clock()
    clock.advance(stamps_s[0], 100)
    clock.advance(stamps_s[1], 102)
    assert clock.time_s == 2


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 2**32 / 1e3), st.floats(0, 1e4))))
def test_the_clock_never_runs_backwards(reports):
    clock = Clock()
    for stamp_s, now_s in reports:
        before_s = clock.time_s
        clock.advance(stamp_s, now_s)
        assert clock.time_s >= before_s
