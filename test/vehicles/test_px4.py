import math
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from fake_autopilot import eventually, pack, repeating, scenario_with, state, udp_socket

from aerial_fl.errors import InputError, RunError
from aerial_fl.vehicles.sitl import BUILD_VARIABLE, Instance
from aerial_fl.vehicles.sources import check_vehicles, open_sources

FIRST = 200
"""Far from the instances that people start by hand."""
STUBBORN = "trap '' TERM INT; sleep 300 & echo ready $$ $! $PWD $PX4_HOME_LAT $PX4_HOME_ALT; wait"


def fake_build(folder, script=STUBBORN):
    (folder / "etc").mkdir(parents=True)
    (folder / "bin").mkdir()
    (folder / "bin/px4").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin/px4").chmod(0o755)
    return folder


def px4(build, count=1, **settings):
    settings = {"vehicles__px4_first_instance": FIRST} | settings
    return scenario_with("px4", count, vehicles__px4_build=str(build), **settings)


def started(log):
    """The fake's two process ids, its folder, and the latitude and altitude of its home."""
    return eventually(lambda: log.exists() and log.read_text().split()[1:])


def gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_build_is_found_from_the_checkout_the_binary_or_the_environment(tmp_path, monkeypatch):
    build = fake_build(tmp_path / "build/px4_sitl_default")
    monkeypatch.setattr("aerial_fl.vehicles.sitl._HEARTBEAT_WAIT_S", 0)
    monkeypatch.delenv(BUILD_VARIABLE, raising=False)
    for given in (tmp_path, build, build / "bin/px4"):
        check_vehicles(px4(given))
    with pytest.raises(InputError, match="holds no PX4 build"):
        check_vehicles(px4(tmp_path / "build"))
    unnamed = scenario_with("px4", vehicles__px4_first_instance=FIRST)
    with pytest.raises(InputError, match=BUILD_VARIABLE):
        check_vehicles(unnamed)
    monkeypatch.setenv(BUILD_VARIABLE, str(tmp_path))
    check_vehicles(unnamed)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"fleet__altitude_m": 0}, "at least 3 m up"), ({"count": 51}, "at most 250 instances")],
)
def test_what_cannot_be_flown_is_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        check_vehicles(px4(fake_build(tmp_path), **settings))


def test_a_busy_port_is_refused_before_anything_starts(tmp_path):
    scenario, number = px4(fake_build(tmp_path), 2), Instance(FIRST + 1).api_port
    with udp_socket(number):
        with pytest.raises(InputError, match=f"UDP port {number}: Address already in use"):
            check_vehicles(scenario)
        with pytest.raises(InputError), open_sources(scenario, scenario.drones, fog=True, work_dir=tmp_path):
            pass
    assert not list(tmp_path.glob("*.log"))


def test_a_port_that_carries_heartbeats_is_refused(tmp_path):
    number = Instance(FIRST).api_port
    udp_socket(number).close()  # fails if the port is someone else's, before anything is sent to it
    with (
        udp_socket() as aircraft,
        repeating(lambda: aircraft.sendto(pack(state()), ("127.0.0.1", number))),
        pytest.raises(InputError, match=f"port {number} already carries heartbeats"),
    ):
        check_vehicles(px4(fake_build(tmp_path)))


def test_a_simulator_that_exits_fails_the_run(tmp_path):
    scenario = px4(fake_build(tmp_path, "exit 3"))
    with (
        pytest.raises(RunError, match=f"drone_1 failed: it exited with code 3; see .*px4_{FIRST}.log"),
        open_sources(scenario, scenario.drones, fog=True, work_dir=tmp_path) as sources,
    ):
        eventually(lambda: sources.drones["drone_1"].read(0).settled)


def test_each_has_its_own_home_and_is_killed_if_it_ignores_its_signal(tmp_path):
    drones = [{"position_m": [0, 0, 20]}, {"position_m": [0, 111.2, 30]}]
    scenario = px4(fake_build(tmp_path), 2, fleet__drones=drones)
    with (
        pytest.raises(KeyboardInterrupt),
        open_sources(scenario, scenario.drones, fog=True, work_dir=tmp_path),
    ):
        facts = [started(tmp_path / f"px4_{FIRST + index}.log") for index in range(2)]
        raise KeyboardInterrupt
    for (parent, child, folder, *home), latitude_deg in zip(facts, (47.397742, 47.398742), strict=True):
        assert list(map(float, home)) == pytest.approx([latitude_deg, 488], abs=1e-6)
        assert gone(parent)
        eventually(lambda: gone(child))  # noqa: B023
        assert not Path(folder).exists()


def test_nothing_outlives_a_killed_parent(tmp_path):
    code = (
        "import sys, pathlib; from fake_autopilot import scenario_with\n"
        "from aerial_fl.vehicles.sources import open_sources\n"
        f"s = scenario_with('px4', vehicles__px4_build=sys.argv[1], vehicles__px4_first_instance={FIRST})\n"
        "with open_sources(s, s.drones, fog=True, work_dir=pathlib.Path(sys.argv[1])): input()"
    )
    command = [sys.executable, "-c", code, fake_build(tmp_path)]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdin=subprocess.PIPE) as owner:
        parent, child, folder, *_ = started(tmp_path / f"px4_{FIRST}.log")
        owner.kill()
    eventually(lambda: gone(parent) and gone(child) and not Path(folder).exists())


@pytest.mark.skipif(BUILD_VARIABLE not in os.environ, reason=f"needs a PX4 build in ${BUILD_VARIABLE}")
def test_real_px4_flies_to_its_station_then_to_a_goal_and_lands(tmp_path):
    scenario = px4(os.environ[BUILD_VARIABLE], 2, fleet__altitude_m=6)
    check_vehicles(scenario)
    with open_sources(scenario, scenario.drones, fog=True, work_dir=tmp_path) as sources:
        pairs = [(sources.drones[drone.id], drone.station_m) for drone in scenario.drones]
        for _ in range(2):
            eventually(lambda: all(source.read(0).settled for source, _ in pairs), timeout_s=120)  # noqa: B023
            assert max(math.dist(source.read(0).position_m, goal_m) for source, goal_m in pairs) < 2
            pairs = [(source, (east_m + 9, north_m - 9, 4)) for source, (east_m, north_m, _) in pairs]
            for source, goal_m in pairs:
                source.go_to(goal_m)
    assert all("Disarmed by landing" in (tmp_path / f"px4_{FIRST + n}.log").read_text() for n in range(2))
    assert not [child for child in psutil.Process().children() if child.name() == "px4"]
