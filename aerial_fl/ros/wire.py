"""Carries the protocol's bytes over ROS 2 topics.

Whatever is sent arrives once, whole and in its sender's order, also at a receiver that joins late.
Messages travel as chunks on their topic. Receipts come back on one hidden topic a process.
"""

import hashlib
import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from rclpy.node import Node

from aerial_fl.protocol.chunks import ID_BYTES, MAX_PACKET_BYTES, TopicKey, claimed_id
from aerial_fl.protocol.chunks_in import Receiver
from aerial_fl.protocol.chunks_out import Pace, Sender
from aerial_fl.protocol.codec import Dropped
from aerial_fl.ros.packets import Inlets, Outlet
from aerial_fl.scenario.operation import LinkSettings

LOOPBACK = Pace(MAX_PACKET_BYTES, window_packets=8, first_probe_s=0.1)
FLEETING_S = 2.0
"""How long a message that the next one supersedes waits for a silent receiver."""

Receive = Callable[[bytes], None]


def radio_pace(link: LinkSettings) -> Pace:
    return Pace(link.packet_bytes, link.window_packets, first_probe_s=0.03)


class _Lane(NamedTuple):
    sender: Sender
    outlet: Outlet
    fleeting: bool


class Wire:
    """One process's publishers and subscriptions. Only `wake` may be called from another thread."""

    def __init__(self, home: Node, namespace: str, pace: Pace, keep_s: float, dropped: Counter[str]) -> None:
        """Topics are named relative to `namespace`. `home` takes the receipts, and `dropped` counts bad ones.

        A message is given up once it has waited `keep_s` for a silent receiver.
        """
        self._home, self._namespace, self._pace, self._keep_s = home, namespace, pace, keep_s
        self._dropped = dropped
        self._address = hashlib.sha256(home.get_fully_qualified_name().encode()).digest()[:ID_BYTES]
        self._receivers: dict[str, tuple[Receiver, list[Receive]]] = {}
        self._lanes: dict[tuple[Node, str], _Lane] = {}
        self._streams: dict[bytes, _Lane] = {}
        self._reply_outlets: dict[bytes, Outlet] = {}
        self._inlets = Inlets(home)
        self.wake = self._inlets.wake
        self._inlets.subscribe(home, self._receipts_topic(self._address), self._on_receipt)
        self._probe_at_s = math.inf

    def listen(
        self, node: Node, name: str, keys: Iterable[bytes], receive: Receive, dropped: Counter[str]
    ) -> None:
        """Hear those who hold one of `keys`. All of a topic's listeners must be in one process."""
        if name not in self._receivers:
            receiver = Receiver([TopicKey(key, name) for key in keys], self._keep_s, dropped)
            self._receivers[name] = (receiver, [])
            self._inlets.subscribe(
                node, f"{self._namespace}/{name}", partial(self._on_chunk, *self._receivers[name])
            )
        self._receivers[name][1].append(receive)

    def send(self, node: Node, name: str, key: bytes, data: bytes, *, fleeting: bool = False) -> None:
        lane = self._lanes.get((node, name))
        if lane is None:
            keep_s = FLEETING_S if fleeting else self._keep_s
            sender = Sender(TopicKey(key, name), self._address, self._pace, keep_s)
            lane = _Lane(sender, Outlet(node, f"{self._namespace}/{name}"), fleeting)
            self._lanes[node, name] = self._streams[sender.stream] = lane
        self._publish(lane, lane.sender.send(data, time.monotonic()))

    def wait(self, timeout_s: float) -> None:
        """Do the wire's work until packets have come, `wake` is called or the time is up."""
        self._inlets.wait(min(timeout_s, self._probe_at_s - time.monotonic()))
        if (now_s := time.monotonic()) >= self._probe_at_s:
            self._probe_at_s = now_s + self._pace.first_probe_s
            self._probe()

    def tick(self) -> None:
        """Call it a few times a second."""
        for receiver, _ in self._receivers.values():
            receiver.tick(time.monotonic())
        self._probe()

    def flushed(self) -> bool:
        """Whether all that was sent has arrived, so that the process may exit."""
        return all(lane.sender.done or lane.fleeting for lane in self._lanes.values())

    def _on_chunk(self, receiver: Receiver, listeners: list[Receive], packet: memoryview) -> None:
        messages, reply = receiver.on_packet(packet, time.monotonic())
        if reply and reply.to == self._address:
            self._on_receipt(reply.packet)
        elif reply:
            if reply.to not in self._reply_outlets:
                self._reply_outlets[reply.to] = Outlet(self._home, self._receipts_topic(reply.to))
            self._reply_outlets[reply.to].publish([reply.packet])
        for message in messages:
            for receive in listeners:
                receive(message)

    def _on_receipt(self, packet: bytes | memoryview) -> None:
        try:
            stream = claimed_id(packet)
            if stream not in self._streams:
                raise Dropped("stale")
            lane = self._streams[stream]
            receipt = lane.sender.key.open_receipt(packet)
        except Dropped as cause:
            self._dropped[str(cause)] += 1
            return
        packets = lane.sender.on_receipt(receipt, time.monotonic())
        self._streams[lane.sender.stream] = self._streams.pop(stream)  # it changes when the receiver restarts
        self._publish(lane, packets)
        if lane.sender.done:
            self._rest()

    def _publish(self, lane: _Lane, packets: list[bytes]) -> None:
        lane.outlet.publish(packets)
        if packets and not (lane.fleeting or lane.sender.unanswered):
            self._probe_at_s = min(self._probe_at_s, time.monotonic() + self._pace.first_probe_s)

    def _probe(self) -> None:
        now_s = time.monotonic()
        for lane in self._lanes.values():
            lane.outlet.publish(lane.sender.tick(now_s))
        self._rest()

    def _rest(self) -> None:
        """Probes come between ticks only while a prompt answer is likely, so an idle process sleeps."""
        if all(lane.sender.done or lane.sender.unanswered for lane in self._lanes.values()):
            self._probe_at_s = math.inf

    def _receipts_topic(self, address: bytes) -> str:
        return f"{self._namespace}/_receipts/to_{address.hex()}"
