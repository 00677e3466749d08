"""The fog's node, with its markers and the topics on which the user's sensors report."""

import math
from collections.abc import Mapping
from functools import partial

from geometry_msgs.msg import PoseArray
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Float64
from visualization_msgs.msg import MarkerArray

from aerial_fl.hosting.cast import cast_fog
from aerial_fl.hosting.recorder import Recorder
from aerial_fl.protocol import topics
from aerial_fl.roles.fog.roster import Measurement
from aerial_fl.roles.fog.state import Row, Waiting
from aerial_fl.ros.diagnostics import Diagnostics
from aerial_fl.ros.graph import FRAME, LATCHED
from aerial_fl.ros.host import RosHost
from aerial_fl.ros.markers import round_markers
from aerial_fl.ros.parameters import declare_settings
from aerial_fl.ros.vehicle_topics import TopicSource
from aerial_fl.scenario.drones import safe_name
from aerial_fl.scenario.fleet import MAX_EAVESDROPPERS
from aerial_fl.vehicles.base import Source

_FARTHEST_M = 1e6


class FogNode:
    def __init__(
        self,
        host: RosHost,
        diagnostics: Diagnostics,
        recorder: Recorder,
        keys: Mapping[str, bytes],
        source: Source | None,
    ) -> None:
        kit, scenario = host.kit, host.kit.scenario
        self._host = host
        self._condition = (True, "waiting for drones to join")
        self._unshown: Row | None = None

        node = host.graph.node("fog", "aggregator", start_parameter_services=True)
        declare_settings(node, scenario)
        if scenario.fog.vehicle and source is None:
            source = TopicSource(node, scenario, scenario.fog.vehicle)
        self._seat = host.seat(node, cast_fog(kit, keys, source, recorder.resumed), recorder)
        diagnostics.report(self._seat, lambda: self._condition)
        host.watch(topics.WAITING, "", self._on_waiting)
        recorder.on_round.append(self._on_round)
        host.on_tick.append(self._show)
        self._markers = node.create_publisher(MarkerArray, "markers", LATCHED)

        # These topics are not authenticated, so only a scenario that names them is steered by them.
        if scenario.fog.eavesdroppers_topic:
            topic = scenario.fog.eavesdroppers_topic
            node.create_subscription(PoseArray, topic, self._on_sightings, qos_profile_sensor_data)
        if scenario.fog.sinr_topic and not kit.simulated:
            for drone in scenario.drones:
                topic = scenario.fog.sinr_topic.replace("{drone}", safe_name(drone.id))
                node.create_subscription(
                    Float64, topic, partial(self._on_sinr, drone.index), qos_profile_sensor_data
                )

    def _on_round(self, record: Row) -> None:
        self._condition, self._unshown = (True, f"round {record['round']} is saved"), record

    def _on_waiting(self, waiting: Waiting) -> None:
        self._condition = (False, f"waiting for {', '.join(waiting.ids)} {waiting.what}")

    def _show(self, elapsed_s: float) -> None:
        if self._unshown and self._markers.get_subscription_count():
            self._markers.publish(round_markers(self._unshown))
            self._unshown = None

    def _on_sinr(self, place: int, message: Float64) -> None:
        self._host.tell(topics.MEASURED_SINR, "", Measurement(place, message.data))

    def _on_sightings(self, message: PoseArray) -> None:
        positions_m = [(pose.position.x, pose.position.y, pose.position.z) for pose in message.poses]
        nearby = all(math.hypot(*position_m) < _FARTHEST_M for position_m in positions_m)  # false for NaN too
        if nearby and message.header.frame_id in ("", FRAME) and len(positions_m) <= MAX_EAVESDROPPERS:
            self._host.tell(topics.SIGHTINGS, "", positions_m)
        else:
            self._seat.refused["unusable_sighting"] += 1
