import math
import os

import pytest
from fake_autopilot import ORIGIN, eventually, near, scenario_with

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
def node(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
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
