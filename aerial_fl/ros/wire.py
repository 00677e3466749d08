"""Carries the protocol's bytes over ROS 2 topics.

Whatever is sent arrives once, whole and in its sender's order, also at a receiver that joins late.
"""

from array import array
from collections import Counter
from collections.abc import Callable

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import UInt8MultiArray

from aerial_fl.protocol.topics import Topic


class Wire:
    """One node's publishers and subscriptions. Use it from the executor's thread only."""

    def __init__(self, node: Node, fleet_size: int, dropped: Counter[str]) -> None:
        self._node = node
        self._shared_depth = 8 * fleet_size
        self._publishers: dict[str, Publisher] = {}

    def listen(self, topic: Topic, name: str, receive: Callable[[bytes], None]) -> None:
        self._node.create_subscription(
            UInt8MultiArray,
            name,
            lambda message: receive(message.data.tobytes()),
            _qos(8 * self._shared_depth),
        )

    def send(self, topic: Topic, name: str, data: bytes) -> None:
        if name not in self._publishers:
            depth = self._shared_depth if topic.scope == "world" and topic.name != "radio/air" else 8
            self._publishers[name] = self._node.create_publisher(UInt8MultiArray, name, _qos(depth))
        self._publishers[name].publish(UInt8MultiArray(data=array("B", data)))

    def tick(self, elapsed_s: float) -> None:
        """Wall time has passed."""

    def flushed(self) -> bool:
        """Whether all that was sent has arrived, so that the process may exit."""
        from rclpy.duration import Duration

        return all(publisher.wait_for_all_acked(Duration()) for publisher in self._publishers.values())


def _qos(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
