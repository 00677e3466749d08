import math
import subprocess
import sys

import pytest
from fake_autopilot import scenario_with

from aerial_fl.errors import InputError
from aerial_fl.scenario import Scenario, load_scenario
from aerial_fl.scenario.vehicles import VehicleLink
from aerial_fl.vehicles.sources import check_vehicles, open_sources, shared_link


def test_a_modelled_vehicle_holds_its_station_until_it_gets_a_goal(tmp_path):
    scenario = scenario_with("model", 2)
    with open_sources(scenario, scenario.drones[1:], fog=True, work_dir=tmp_path) as sources:
        assert (list(sources.drones), sources.fog) == (["drone_2"], None)
        source = sources.drones["drone_2"]
        assert source.read(5).position_m == scenario.drones[1].station_m
        source.go_to((1, 2, 50))
        fix = source.read(7)
    assert (fix.time_s, fix.position_m, fix.settled) == (7, (1, 2, 50), True)


def test_an_orbit_is_flown_at_cruise_speed_by_drones_and_a_riding_fog(tmp_path):
    scenario = scenario_with(
        "model", vehicles__orbit_radius_m=50, fog={"position_m": [5, 0, 90], "vehicle": {}}
    )
    with open_sources(scenario, scenario.drones, fog=True, work_dir=tmp_path) as sources:
        for source, centre_m in (
            (sources.drones["drone_1"], scenario.drones[0].station_m),
            (sources.fog, (5, 0, 90)),
        ):
            first_m, second_m = source.read(100).position_m, source.read(100.01).position_m
            assert math.dist(first_m, centre_m) == pytest.approx(50)
            assert math.dist(first_m, second_m) == pytest.approx(0.1, rel=1e-5)


def test_the_model_source_imports_no_mavlink():
    code = (
        "import sys; from aerial_fl.scenario import Scenario; from aerial_fl.vehicles.sources import *;"
        "check_vehicles(Scenario()); assert not {'pymavlink', 'pyulog'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_attached_vehicle_declares_its_energy():
    declared = {"charge_source": "model", "battery_capacity_j": 3e5, "hover_power_w": 200}
    drones = [declared | {"vehicle": {"position_topic": "/a"}}, {"charge_source": "model"}]
    scenario = load_scenario(Scenario(), {"vehicles.source": "ros", "fleet.drones": drones})
    check_vehicles(scenario, scenario.drones[:1])
    with pytest.raises(InputError, match=r"battery_capacity_j: drone_2 .*\nfleet.hover_power_w: drone_2"):
        check_vehicles(scenario)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({}, "fleet.drones.0.vehicle.position_topic: name the topic"),
        ({"vehicle": {"position_topic": "/uav 1/fix"}}, "not a valid ROS topic name"),
        ({"vehicle": {"position_topic": "/odom", "position_type": "Odometry"}}, "local_origin_m"),
        ({"vehicle": {"position_topic": "/fix"}, "charge_source": "telemetry"}, "battery_topic"),
    ],
)
def test_incomplete_topics_are_named(entry, message):
    with pytest.raises(InputError, match=message):
        check_vehicles(scenario_with("ros", fleet__drones=[entry]))


def test_vehicles_on_one_port_share_a_key():
    scenario = scenario_with("mavlink", vehicles__connection="udp:localhost:15000")
    key = shared_link(scenario, VehicleLink())
    assert key is not None
    assert key == shared_link(scenario, VehicleLink(connection="udpin:127.0.0.1:15000"))
    assert key != shared_link(scenario, VehicleLink(connection="udpin:127.0.0.1:15001"))
    assert shared_link(scenario_with("px4"), VehicleLink()) is None
