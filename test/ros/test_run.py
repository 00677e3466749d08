"""`aerial-fl run`, with real rclpy processes."""

import hashlib
import json
import os
import signal
import subprocess

import psutil
import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Float64, String
from swarms import cli, outcomes, records, saved, start, summary, survivors, tiny, wait_until
from visualization_msgs.msg import MarkerArray

from aerial_fl import simulate

ENDLESS = {"rounds": 100_000, "fleet.battery_j": 1e9, "fleet.count": 2}


def timeless(folder):
    return [record | {"wall_s": 0} for record in records(folder)]


def child(launcher, argument):
    return next(process for process in launcher.children() if argument in process.cmdline())


@pytest.mark.parametrize(
    "overrides",
    [
        {
            "admission.policy": "adaptive",
            "aggregation.rule": "resilient",
            "faults.kind": "alie",
            "faults.share": 0.4,
        },
        {
            "training.solver": "corrected",
            "placement.radius_m": 50,
            "security.encrypt": False,
            "fleet.count": 2,
        },
    ],
    ids=["attacked", "corrected and moved"],
)
def test_run_and_simulate_give_the_same_model_and_records(tmp_path, state_home, overrides):
    scenario = tiny(overrides | {"fleet.drones.0.id": "007"})
    result = cli("run", saved(scenario, tmp_path), "--out", tmp_path / "ros")
    assert (result.returncode, result.stderr) == (0, "")
    simulated = simulate(scenario, tmp_path / "queue")
    assert summary(tmp_path / "ros")["model_sha256"] == simulated.summary["model_sha256"]
    assert timeless(tmp_path / "ros") == timeless(tmp_path / "queue")
    assert simulated.summary["outcomes"]["aggregated"] > 0
    on_drone = (tmp_path / "ros" / "drones" / "drone_007" / "model.safetensors").read_bytes()
    assert hashlib.sha256(on_drone).hexdigest() == simulated.summary["model_sha256"]
    assert not list(state_home.rglob("*.key"))


@pytest.fixture
def listener():
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node = rclpy.create_node("listener", context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    yield node, lambda: executor.spin_once(0.05)
    context.shutdown()


def test_a_swarm_shows_itself_on_typed_topics_and_ctrl_c_leaves_no_process(tmp_path, listener):
    node, spin = listener
    types = {
        "/alpha/pose": PoseStamped,
        "/alpha/battery": BatteryState,
        "/alpha/tx_power_w": Float64,
        "/alpha/global_model": String,
        "/fog/markers": MarkerArray,
    }
    latest, diagnosed = {}, set()
    for topic, kind in types.items():
        node.create_subscription(
            kind, topic, lambda message, topic=topic: latest.update({topic: message}), 10
        )
    node.create_subscription(
        DiagnosticArray, "/diagnostics", lambda array: diagnosed.update(s.name for s in array.status), 10
    )
    parts = ("local_trainer", "vehicle", "battery_monitor", "power_controller")
    nodes = {f"/{drone}/{part}" for drone in ("alpha", "bravo") for part in parts}
    nodes |= {"/fog/aggregator", "/radio", "/eavesdropper_1", "/eavesdropper_2"}

    out = tmp_path / "run"
    with start("run", saved(tiny(ENDLESS), tmp_path), "--out", out, stdout=subprocess.DEVNULL) as launcher:
        wait_until(lambda: spin() or (latest.keys() == types.keys() and diagnosed == nodes))
        listed = {f"{space.rstrip('/')}/{name}" for name, space in node.get_node_names_and_namespaces()}
        children = launcher.children(recursive=True)
        os.killpg(launcher.pid, signal.SIGINT)
        assert launcher.wait(30) == 130
    assert len(children) == 4
    assert not survivors(children, within_s=0)
    assert nodes <= listed
    assert (summary(out)["status"], summary(out)["rounds_completed"]) == ("interrupted", len(records(out)))

    position = latest["/alpha/pose"].pose.position
    assert (position.x, position.y, position.z) == (40, 30, 60)
    assert 0.99 < latest["/alpha/battery"].percentage <= 1
    assert latest["/alpha/tx_power_w"].data == 0.1
    assert json.loads(latest["/alpha/global_model"].data)["path"] == str(
        out / "drones/alpha/model.safetensors"
    )
    assert sum(marker.ns == "drones" for marker in latest["/fog/markers"].markers) == 2


def test_a_killed_fog_fails_the_run_and_resuming_gives_the_unbroken_model(tmp_path):
    scenario = tiny({"rounds": 40, "fleet.count": 2, "link.compression": "top_k"})
    arguments = ("run", saved(scenario, tmp_path), "--out", tmp_path / "run")
    with start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as launcher:
        wait_until(lambda: records(tmp_path / "run"))
        children = launcher.children()
        child(launcher, "--fog").kill()
        assert "the fog process was killed by SIGKILL" in launcher.communicate(timeout=30)[1]
    assert (launcher.returncode, survivors(children, within_s=0)) == (1, [])
    assert len(records(tmp_path / "run")) < 40
    assert cli(*arguments, "--resume").returncode == 0
    unbroken = simulate(scenario, tmp_path / "unbroken")
    assert summary(tmp_path / "run")["model_sha256"] == unbroken.summary["model_sha256"]


def test_a_killed_drone_rejoins_when_restarted_and_a_killed_launcher_leaves_nothing(tmp_path):
    scenario = tiny(ENDLESS | {"timing.silence_s": 5, "channel.model": "ideal"})
    out = tmp_path / "run"

    def latest():
        return outcomes(rounds[-1]) if (rounds := records(out)) else None

    with start("run", saved(scenario, tmp_path), "--out", out, stdout=subprocess.DEVNULL) as launcher:
        wait_until(lambda: latest() == ["aggregated"] * 2)
        victim = child(launcher, "--drone=bravo")
        victim.kill()
        wait_until(lambda: latest() == ["aggregated", "dead"])
        with start("member", out, "--drone=bravo"):
            wait_until(lambda: latest() == ["aggregated"] * 2)
        children = launcher.children()
        for process in children:
            process.send_signal(signal.SIGSTOP)  # so that they cannot act on any polite request
        launcher.kill()
        assert not survivors(children)
    assert not psutil.pid_exists(victim.pid)
