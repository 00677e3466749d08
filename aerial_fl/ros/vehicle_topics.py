"""The `ros` source: a vehicle's position and charge from the user's own topics, such as MAVROS's."""

import time
from dataclasses import replace

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import BatteryState, NavSatFix, NavSatStatus

from aerial_fl.scenario import Position, Scenario
from aerial_fl.scenario.vehicles import VehicleLink
from aerial_fl.vehicles.base import Fix
from aerial_fl.vehicles.frame import Place
from aerial_fl.vehicles.tracker import Tracker

_TYPES = {"NavSatFix": NavSatFix, "PoseStamped": PoseStamped, "Odometry": Odometry}


class TopicSource:
    """Read it from the thread that spins the node.

    It subscribes best-effort, which hears both kinds of publisher.
    """

    live = True

    def __init__(self, node: Node, scenario: Scenario, link: VehicleLink) -> None:
        assert link.position_topic is not None, "check_vehicles requires it"
        self._link = link
        self._geoid_height_m = scenario.origin.geoid_height_m
        kind = _TYPES[link.position_type]
        poses = node.create_subscription(
            kind, link.position_topic, self._on_position, qos_profile_sensor_data
        )
        name = f"the {link.position_type} topic {poses.topic_name}"
        self._tracker = Tracker(scenario, name, needs_charge=bool(link.battery_topic), now_s=time.monotonic())
        self._battery_topic = ""
        if link.battery_topic:
            self._battery_topic = node.create_subscription(
                BatteryState, link.battery_topic, self._on_battery, qos_profile_sensor_data
            ).topic_name

    def read(self, time_s: float) -> Fix:
        fix = self._tracker.fix(time.monotonic())
        if self._battery_topic and fix.charge_share is None and not fix.problem:
            return replace(fix, problem=f"no charge is coming from the topic {self._battery_topic}")
        return fix

    def go_to(self, goal_m: Position) -> None:
        """The user's own stack flies the vehicle, and finds the goal on a topic."""

    def _on_position(self, message: NavSatFix | PoseStamped | Odometry) -> None:
        stamp = message.header.stamp
        self._tracker.report(self._where(message), stamp.sec + stamp.nanosec / 1e9, time.monotonic())

    def _where(self, message: NavSatFix | PoseStamped | Odometry) -> Place | Position | None:
        if isinstance(message, NavSatFix):
            place = Place(message.latitude, message.longitude, message.altitude - self._geoid_height_m)
            return None if message.status.status == NavSatStatus.STATUS_NO_FIX else place
        point = (message.pose.pose if isinstance(message, Odometry) else message.pose).position
        assert self._link.local_origin_m is not None, "check_vehicles requires it"
        east_m, north_m, up_m = self._link.local_origin_m
        return (east_m + point.x, north_m + point.y, up_m + point.z)

    def _on_battery(self, message: BatteryState) -> None:
        # MAVROS sends all batteries on one topic, told apart by their location.
        self._tracker.batteries.report(message.location, message.percentage, time.monotonic())
