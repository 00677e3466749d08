"""Whole runs with each source of positions."""

import math
import os
import tty
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from fake_autopilot import battery, pack, position, repeating, scenario_with, state, system_status, unpack
from swarms import cli, outcomes, records

from aerial_fl.scenario import load_scenario
from aerial_fl.simulation import simulate
from aerial_fl.vehicles.sitl import BUILD_VARIABLE

FLIGHTS = Path(__file__).parent / "flights"
SMALL = {"rounds": 3, "task__model": "logistic", "data__samples_per_drone": 40}


@contextmanager
def hardware_in_the_loop(position_m):
    """A serial device that reports a fixed 70% and 10 A. Also gives the bytes that are sent to it."""
    master, slave = os.openpty()
    os.set_blocking(master, False)
    frames = pack(
        [*state(), position(position_m), battery(70, current=1000), system_status(70)], mavlink1=True
    )
    tty.setraw(slave)
    received = bytearray()

    def exchange():
        with suppress(BlockingIOError):
            os.write(master, frames)
        with suppress(BlockingIOError):
            received.extend(os.read(master, 4096))

    with repeating(exchange):
        yield os.ttyname(slave), received
    os.close(master)
    os.close(slave)


@pytest.mark.parametrize("charge_source", ["model", "telemetry"])
def test_a_run_over_a_serial_link(tmp_path, charge_source):
    with hardware_in_the_loop((30, 40, 50)) as (device, received):
        settings = {"vehicles__connection": device, "fleet__charge_source": charge_source}
        simulate(scenario_with("mavlink", **SMALL, **settings), tmp_path / "run")
    drones = [row["drones"][0] for row in records(tmp_path / "run")]
    assert [drone["outcome"] for drone in drones] == ["aggregated"] * 3
    assert drones[-1]["position_m"] == pytest.approx((30, 40, 50), abs=0.02)
    charges_j = [drone["battery_j"] for drone in drones]
    if charge_source == "telemetry":
        assert charges_j == pytest.approx([210_000] * 3)
    else:
        assert 270_000 == charges_j[0] > charges_j[1] > charges_j[2]
    assert {message.get_type() for message in unpack(received)} <= {"HEARTBEAT"}


def test_drones_and_the_fog_replay_their_flights(tmp_path):
    logs = [str(FLIGHTS / name) for name in ("vehicle_2.ulg.gz", "vehicle_3.tlog.gz", "vehicle_1.tlog.gz")]
    settings = SMALL | {"rounds": 2, "vehicles__logs": logs, "fog__vehicle": {}, "timing__interval_s": 65}
    simulate(scenario_with("replay", 2, **settings, channel__threshold=None), tmp_path / "run")
    first, last = records(tmp_path / "run")
    for row, expected_m in (
        (first, [(120.5, -80.3, 11.9), (-200.7, 150.1, -7.4), (0.1, -0.1, -0.1)]),
        (last, [(160.0, -49.4, 60.2), (-160.8, 180.2, 60.3), (39.7, 30.5, 60.2)]),
    ):
        found_m = [*(drone["position_m"] for drone in row["drones"]), row["fog_m"]]
        assert max(map(math.dist, found_m, expected_m)) < 1


@pytest.mark.skipif(BUILD_VARIABLE not in os.environ, reason=f"needs a PX4 build in ${BUILD_VARIABLE}")
@pytest.mark.timeout(600)
def test_px4_sitl_trains_in_the_air_over_ros(tmp_path):
    pytest.importorskip("rclpy")
    settings = ["--set=rounds=3", "--set=vehicles.px4_first_instance=210"]
    done = cli("run", "px4_sitl", "--out", tmp_path / "run", *settings)
    assert done.returncode == 0, done.stderr
    stations_m = [drone.station_m for drone in load_scenario("px4_sitl").drones]
    for row in records(tmp_path / "run"):
        assert outcomes(row) == ["aggregated"] * 4
        assert max(map(math.dist, (drone["position_m"] for drone in row["drones"]), stations_m)) < 2
    consoles = [log.read_text() for log in (tmp_path / "run").glob("px4_*.log")]
    assert ["Disarmed by landing" in console for console in consoles] == [True] * 4
