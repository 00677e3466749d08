"""Packets as `UInt8MultiArray` messages on best-effort topics.

A model is tens of thousands of packets, so they are never made into Python messages, and are taken without an
executor, one turn of which costs ten packets' time. No subscriber, however slow, can hold up a publisher.
"""

import struct
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from std_msgs.msg import UInt8MultiArray

_CDR = struct.Struct("<4s8xI")  # the encoding, an empty layout, and the length of `data`
_LITTLE_ENDIAN = b"\0\1\0\0"
_SWEEPS = 8
_PER_SWEEP = 32
_DEPTH = 1024

OnPacket = Callable[[memoryview], None]


class Outlet:
    def __init__(self, node: Node, name: str) -> None:
        # Each event handler would slow every turn of an executor that serves this node.
        no_events = PublisherEventCallbacks(use_default_callbacks=False)
        self._publisher = node.create_publisher(UInt8MultiArray, name, _qos(), event_callbacks=no_events)

    def publish(self, packets: Iterable[bytes]) -> None:
        for packet in packets:
            self._publisher.publish(_CDR.pack(_LITTLE_ENDIAN, len(packet)) + packet)


class Inlets:
    """A process's subscriptions."""

    def __init__(self, home: Node) -> None:
        self._home = home
        self._all: list[tuple[Subscription, OnPacket]] = []
        self._wait_set: Any = None
        self._alarm = GuardCondition(None, None, context=home.context)

    def wake(self) -> None:
        """End the `wait` that is under way, or else the next. Any thread may call this."""
        self._alarm.trigger()

    def wait(self, timeout_s: float) -> None:
        """Take packets as soon as some come. An executor would rebuild its wait set every turn."""
        if self._wait_set is None:
            self._wait_set = rclpy_implementation.WaitSet(
                len(self._all), 1, 0, 0, 0, 0, self._home.context.handle
            )
        self._wait_set.clear_entities()
        self._wait_set.add_guard_condition(self._alarm.handle)
        for subscription, _ in self._all:
            self._wait_set.add_subscription(subscription.handle)
        self._wait_set.wait(max(0, int(timeout_s * 1e9)))
        if self._wait_set.get_ready_entities("subscription"):
            self._take()

    def subscribe(self, node: Node, name: str, on_packet: OnPacket) -> None:
        """An executor that serves the node's other topics may take a packet too, and then hands it on."""

        def hand_on(serialized: bytes) -> None:
            on_packet(_data(serialized))

        no_events = SubscriptionEventCallbacks(use_default_callbacks=False)
        subscription = node.create_subscription(
            UInt8MultiArray, name, hand_on, _qos(), event_callbacks=no_events, raw=True
        )
        self._all.append((subscription, on_packet))
        self._wait_set = None

    def _take(self) -> None:
        """A flood on one topic holds up neither the others nor the host's ticks."""
        for _ in range(_SWEEPS):
            found = False
            for subscription, on_packet in self._all:
                for _ in range(_PER_SWEEP):
                    if (taken := subscription.handle.take_message(UInt8MultiArray, True)) is None:
                        break
                    found = True
                    on_packet(_data(taken[0]))
            if not found:
                return


def _data(serialized: bytes) -> memoryview:
    """Of a message that is laid out otherwise, this is junk, which its tag then shows."""
    length = int.from_bytes(serialized[_CDR.size - 4 : _CDR.size], "little")
    return memoryview(serialized)[_CDR.size : _CDR.size + length]


def _qos() -> QoSProfile:
    return QoSProfile(depth=_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
