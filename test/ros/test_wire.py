"""Wires over real DDS. Loss, replay and restarts in detail are in test/protocol/test_chunks.py."""

import os
import random
import subprocess
import sys
import time
from array import array
from collections import Counter
from pathlib import Path

import psutil
import pytest

rclpy = pytest.importorskip("rclpy")
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import qos_profile_sensor_data  # noqa: E402
from std_msgs.msg import MultiArrayDimension, UInt8MultiArray  # noqa: E402

from aerial_fl.ros.wire import LOOPBACK, Wire, radio_pace  # noqa: E402
from aerial_fl.scenario.loading import PRESETS  # noqa: E402
from aerial_fl.scenario.operation import LinkSettings  # noqa: E402

KEYS = {"alpha": b"a" * 32, "bravo": b"b" * 32}
MODEL = random.Random(0).randbytes(1_000_003)


class Network:
    def __init__(self):
        self.context = rclpy.Context()
        rclpy.init(context=self.context, args=[])
        self.executor = SingleThreadedExecutor(context=self.context)
        self.dropped = Counter()
        self.wires = {}

    def node(self, name):
        node = rclpy.create_node(name, namespace="/wire_test", context=self.context)
        self.executor.add_node(node)
        return node

    def wire(self, name, pace=LOOPBACK):
        """The fog's is served by an executor too, as in a run."""
        node = self.node(name)
        if name != "fog":
            self.executor.remove_node(node)
        self.wires[node] = Wire(node, "/wire_test", pace, 600, self.dropped)
        return node, self.wires[node]

    def fog(self):
        (node, wire), got = self.wire("fog"), []
        wire.listen(node, "inbox", KEYS.values(), got.append, self.dropped)
        return node, got

    def remove(self, node):
        self.wires.pop(node, None)
        self.executor.remove_node(node)
        node.destroy_node()

    def spin_until(self, condition):
        deadline_s = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline_s, "waited in vain"
            self.executor.spin_once(0)
            for wire in self.wires.values():
                wire.wait(0.002)
                wire.tick()


@pytest.fixture
def network():
    network = Network()
    yield network
    for node in {*network.executor.get_nodes(), *network.wires}:
        network.remove(node)
    rclpy.shutdown(context=network.context)


@pytest.mark.parametrize("pace", [LOOPBACK, radio_pace(LinkSettings())])
def test_two_senders_reach_a_late_receiver_while_an_outsider_listens(network, pace):
    overheard = []
    network.node("outsider").create_subscription(
        UInt8MultiArray, "inbox", overheard.append, qos_profile_sensor_data
    )
    wires, sent = [], {}
    for name, key in KEYS.items():
        node, wire = network.wire(name, pace)
        sent[key[:1]] = [key[:1] + body for body in (b"", MODEL, *(bytes([n]) for n in range(30)))]
        for message in sent[key[:1]]:
            wire.send(node, "inbox", key, message)
        wires.append(wire)
    network.spin_until(lambda: len(overheard) > 2)
    assert not any(wire.flushed() for wire in wires)
    _, got = network.fog()
    network.spin_until(lambda: all(wire.flushed() for wire in wires))
    assert {mark: [message for message in got if message[:1] == mark] for mark in sent} == sent
    assert network.dropped == {}
    assert max(len(message.data) for message in overheard) <= pace.packet_bytes


def test_a_dead_receiver_holds_up_nobody_and_its_successor_is_served(network):
    (node, wire), (fog, got), own = network.wire("alpha"), network.fog(), []
    wire.listen(node, "own", [KEYS["alpha"]], own.append, network.dropped)
    wire.send(node, "inbox", KEYS["alpha"], b"before")
    network.spin_until(wire.flushed)
    network.remove(fog)
    wire.send(node, "inbox", KEYS["alpha"], MODEL)
    wire.send(node, "own", KEYS["alpha"], b"meanwhile")
    network.spin_until(lambda: own)
    _, got_later = network.fog()
    network.spin_until(wire.flushed)
    assert (got, own, got_later) == ([b"before"], [b"meanwhile"], [MODEL])


def test_nobody_waits_for_a_heartbeat(network):
    node, wire = network.wire("alpha")
    wire.send(node, "heartbeats", KEYS["alpha"], b"", fleeting=True)
    assert wire.flushed()


def test_junk_is_counted_on_both_topics(network):
    (_, got), outsider = network.fog(), network.node("outsider")
    network.spin_until(lambda: len(outsider.get_subscriber_names_and_types_by_node("fog", "/wire_test")) == 2)
    junk = [UInt8MultiArray(data=array("B", data)) for data in (b"", bytes(70_000), b"\1" * 100)]
    junk.append(UInt8MultiArray(data=array("B", bytes(100))))
    junk[-1].layout.dim = [MultiArrayDimension(label="rows")]
    for name, _ in outsider.get_subscriber_names_and_types_by_node("fog", "/wire_test"):
        publisher = outsider.create_publisher(UInt8MultiArray, name, 10)
        network.spin_until(publisher.get_subscription_count)
        for message in junk:
            publisher.publish(message)
    network.spin_until(lambda: network.dropped.total() == 8)
    assert network.dropped == {
        "malformed": 2,
        "other_version": 2,
        "oversized": 2,
        "unknown_sender": 1,
        "stale": 1,
    }
    assert got == []


def sockets_and_shared_memory(prelude, environment):
    """Of a process that has started ROS 2."""
    if not rclpy.get_rmw_implementation_identifier().startswith("rmw_fastrtps"):
        pytest.skip("the profiles are for Fast DDS")
    code = f"{prelude}\nfrom aerial_fl.ros.graph import Graph; graph = Graph(); print(flush=True); input()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen([sys.executable, "-c", code], env=os.environ | environment, **pipes) as process:
        assert process.stdout.readline() == b"\n"
        addresses = {connection.laddr.ip for connection in process.net_connections()}
        maps = Path(f"/proc/{process.pid}/maps").read_text()
        process.kill()
        assert process.stderr.read() == b""
    return addresses, "/dev/shm/fastrtps" in maps


def test_a_simulation_keeps_to_loopback_and_out_of_shared_memory():
    prelude = "from aerial_fl.ros.loopback import keep_to_loopback; keep_to_loopback()"
    assert sockets_and_shared_memory(prelude, {}) == ({"127.0.0.1"}, False)


def test_the_wifi_profile_loads_once_it_is_filled_in(tmp_path):
    loopback_only = "<type>UDPv4</type><interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>"
    profile = (PRESETS / "dds_wifi.xml").read_text().replace("192.168.1.10", "127.0.0.1")
    (tmp_path / "wifi.xml").write_text(profile.replace("<type>UDPv4</type>", loopback_only))
    environment = {
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(tmp_path / "wifi.xml"),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
    }
    assert sockets_and_shared_memory("", environment) == ({"127.0.0.1"}, False)
