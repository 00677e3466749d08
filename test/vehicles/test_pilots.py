import pytest
from fake_autopilot import MANUAL, ORIGIN, RETURN, TAKEOFF, mavlink, position, scenario_with, state

from aerial_fl.vehicles.pilots import Guide, Pilot
from aerial_fl.vehicles.telemetry import Telemetry
from aerial_fl.vehicles.tracker import Tracker

SCENARIO = scenario_with("mavlink")
GOAL_M = (30, 40, 70)


def new(kind, *arguments):
    return kind(SCENARIO, Telemetry(7, Tracker(SCENARIO, "it", needs_charge=False, now_s=0)), *arguments)


def hear(pilot, now_s, position_m=(0, 0, 50), height_m=None, **flags):
    for message in (*state(**flags), position(position_m, now_s, height_m)):
        pilot.telemetry.receive(message, now_s)
    return pilot.command(now_s)


def test_a_hovering_vehicle_is_repositioned_until_it_answers():
    guide = new(Guide)
    assert hear(guide, 1) is None
    guide.go_to(GOAL_M, 1)
    sent = hear(guide, 1.1)
    assert (sent.get_type(), sent.command, sent.target_system, sent.param2) == ("COMMAND_INT", 192, 7, 1)
    expected = position(GOAL_M)
    assert (sent.x, sent.y, sent.z) == (expected.lat, expected.lon, pytest.approx(ORIGIN[2] + 70, abs=0.01))
    assert hear(guide, 1.2) is None
    assert hear(guide, 2.2).command == 192
    guide.telemetry.receive(mavlink.MAVLink_command_ack_message(192, 0), 2.3)
    assert hear(guide, 4) is None
    assert not guide.fix(4).settled
    hear(guide, 9, GOAL_M)
    assert guide.fix(9).settled


@pytest.mark.parametrize(
    "doing",
    [
        {"armed": False},
        {"in_air": False},
        {"mode": RETURN},
        {"mode": MANUAL},
        {"status": mavlink.MAV_STATE_CRITICAL},
        {"height_m": -18},
        {"height_m": 400},
    ],
)
def test_any_other_vehicle_is_left_alone_then_and_later(doing, caplog):
    guide = new(Guide)
    hear(guide, 1, **doing)
    guide.go_to(GOAL_M, 1)
    assert (hear(guide, 2, **doing), hear(guide, 3), guide.fix(3).settled) == (None, None, True)
    assert "System 7 is not flown to its goal" in caplog.text


def test_a_first_position_waits_a_little_for_the_mode(caplog):
    guide, silent = new(Guide), new(Guide)
    for each in (guide, silent):
        each.telemetry.receive(position((0, 0, 50), 1), 1)
        assert not each.fix(1).settled
    hear(guide, 1.5)
    silent.telemetry.receive(position((0, 0, 50), 4), 4)
    assert (guide.fix(1.5).settled, silent.fix(4.1).settled) == (True, True)
    silent.go_to(GOAL_M, 4.1)
    assert silent.command(4.1) is None
    assert "EXTENDED_SYS_STATE" in caplog.text


def test_a_takeover_ends_the_trip():
    guide = new(Guide)
    hear(guide, 1)
    guide.go_to(GOAL_M, 1)
    assert (hear(guide, 2, mode=MANUAL), hear(guide, 4), guide.fix(4).settled) == (None, None, True)


def test_a_vehicle_that_does_not_move_gets_three_tries_and_is_not_waited_for():
    guide = new(Guide)
    hear(guide, 1)
    guide.go_to(GOAL_M, 1)
    assert sum(hear(guide, now_s) is not None for now_s in range(2, 30)) == 3
    assert guide.fix(29).settled


def test_our_simulator_is_armed_lifted_sent_to_its_station_and_landed():
    pilot = new(Pilot, GOAL_M, 0)
    assert pilot.command(1) is None
    for now_s in (2, 3):
        assert hear(pilot, now_s, (0, 0, 0), armed=False, in_air=False).command == 400
    takeoff = hear(pilot, 4, (0, 0, 0), in_air=False)
    assert (takeoff.command, takeoff.param7) == (22, pytest.approx(ORIGIN[2] + 3, abs=0.01))
    assert hear(pilot, 5, (0, 0, 1), mode=TAKEOFF) is None
    hear(pilot, 6, (0, 0, 2), mode=TAKEOFF)
    assert hear(pilot, 7, (0, 0, 3)).command == 192
    assert not pilot.fix(7).settled
    assert hear(pilot, 20, GOAL_M) is None
    assert pilot.fix(20).settled
    pilot.landing = True
    assert hear(pilot, 21, GOAL_M).command == 21
    assert not pilot.failure


@pytest.mark.parametrize(
    ("flies", "later", "failure"),
    [(False, {"armed": False}, "did not arm"), (True, {"armed": False}, "disarmed"), (True, {}, "no closer")],
)
def test_a_simulator_that_gets_nowhere_has_failed(flies, later, failure):
    pilot = new(Pilot, GOAL_M, 0)
    for now_s in (1, 2):
        hear(pilot, now_s, armed=flies)
    hear(pilot, 200, **later)
    assert failure in pilot.failure
