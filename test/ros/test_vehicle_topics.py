import math
import os

import pytest
from fake_autopilot import ORIGIN, eventually, near, repeating, scenario_with
from swarms import cli, outcomes, records, saved

from aerial_fl.scenario.vehicles import VehicleLink

rclpy = pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, PoseStamped  # noqa: E402
from nav_msgs.msg import Odometry  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import qos_profile_sensor_data  # noqa: E402
from sensor_msgs.msg import BatteryState, NavSatFix, NavSatStatus  # noqa: E402

from aerial_fl.ros.vehicle_topics import TopicSource  # noqa: E402

NAMESPACE = f"/uav_{os.getpid()}"


@pytest.fixture
def node():
    context = rclpy.Context()
    rclpy.init(context=context)
    node = rclpy.create_node("vehicle", namespace=NAMESPACE, context=context)
    node.executor = executor = SingleThreadedExecutor(context=context)
    yield node
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown(context=context)


def publish_until(node, topic, message, condition):
    publisher = node.create_publisher(type(message), topic, qos_profile_sensor_data)

    def step():
        publisher.publish(message)
        node.executor.spin_once(timeout_sec=0.05)
        return condition()

    eventually(step)


def test_a_satellite_fix_is_taken_from_the_ellipsoid_and_only_with_a_fix(node):
    scenario = scenario_with("ros", origin__geoid_height_m=47)
    source = TopicSource(node, scenario, VehicleLink(position_topic="fix"))
    fix = NavSatFix(latitude=ORIGIN[0] + 0.001, longitude=ORIGIN[1], altitude=ORIGIN[2] + 47 + 60)
    fix.status.status = NavSatStatus.STATUS_FIX
    publish_until(node, "fix", fix, lambda: near(source, (0, 111.19, 60)))
    fix.status.status = NavSatStatus.STATUS_NO_FIX
    publish_until(node, "fix", fix, lambda: "no valid position" in source.read(0).problem)
    assert source.read(0).position_m is None


@pytest.mark.parametrize("kind", [PoseStamped, Odometry])
def test_a_local_pose_starts_at_its_declared_origin(node, kind):
    link = VehicleLink(position_topic="pose", position_type=kind.__name__, local_origin_m=(100, 200, 5))
    source, message = TopicSource(node, scenario_with("ros"), link), kind()
    pose = message.pose.pose if kind is Odometry else message.pose
    pose.position, message.header.stamp.sec = Point(x=1.0, y=2.0, z=3.0), 1000
    publish_until(node, "pose", message, lambda: near(source, (101, 202, 8)))
    pose.position.x, message.header.stamp.sec = math.nan, 1030
    publish_until(node, "pose", message, lambda: "no valid position" in source.read(0).problem)
    assert source.read(0).time_s == pytest.approx(30, abs=5)


def test_silent_topics_are_named_and_the_emptiest_battery_counts(node):
    link = VehicleLink(position_topic="fix", battery_topic="battery")
    source = TopicSource(node, scenario_with("ros", vehicles__stale_after_s=300), link)
    assert source.read(0).problem == f"no position has come from the NavSatFix topic {NAMESPACE}/fix"
    fix = NavSatFix(latitude=ORIGIN[0], longitude=ORIGIN[1], altitude=ORIGIN[2])
    publish_until(node, "fix", fix, lambda: near(source, (0, 0, 0)))
    assert source.read(0).problem == f"no charge is coming from the topic {NAMESPACE}/battery"
    for location, share, emptiest in (("id0", 0.75, 0.75), ("id1", 0.25, 0.25), ("id1", math.nan, 0.75)):
        battery = BatteryState(location=location, percentage=share)
        publish_until(node, "battery", battery, lambda: source.read(0).charge_share == emptiest)  # noqa: B023
    assert source.read(0).settled


def test_a_run_takes_a_drone_and_the_fog_from_topics_and_names_a_silent_one(node, tmp_path):
    heard = {"position_topic": f"{NAMESPACE}/fix", "battery_topic": f"{NAMESPACE}/battery"}
    scenario = scenario_with(
        "ros",
        2,
        rounds=2,
        task__model="logistic",
        data__samples_per_drone=40,
        vehicles__wait_s=10,
        fleet__drones=[
            {"vehicle": heard, "charge_source": "telemetry"},
            {"vehicle": {"position_topic": "/mute"}},
        ],
        fog__vehicle={
            "position_topic": f"{NAMESPACE}/odom",
            "position_type": "Odometry",
            "local_origin_m": [5, 6, 7],
        },
    )
    messages = {
        "fix": NavSatFix(latitude=ORIGIN[0], longitude=ORIGIN[1], altitude=ORIGIN[2] + 60),
        "battery": BatteryState(percentage=0.5),
        "odom": Odometry(),
    }
    messages["fix"].status.status = NavSatStatus.STATUS_FIX
    outputs = [
        (node.create_publisher(type(m), topic, qos_profile_sensor_data), m) for topic, m in messages.items()
    ]
    with repeating(lambda: [publisher.publish(message) for publisher, message in outputs], every_s=0.1):
        done = cli("run", saved(scenario, tmp_path), "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    last = records(tmp_path / "run")[-1]
    flying, silent = last["drones"]
    assert (outcomes(last), last["fog_m"]) == (["aggregated", "no_position"], [5, 6, 7])
    assert (flying["position_m"], flying["battery_j"]) == (pytest.approx([0, 0, 60], abs=1e-3), 150_000)
    assert silent["position_m"] is None
    assert "/mute" in str(silent)
