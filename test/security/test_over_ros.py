"""A swarm of real processes, with an outsider on its ROS 2 domain that subscribes to every topic."""

import os
import stat
import time
from array import array
from collections import defaultdict
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from types import SimpleNamespace

import psutil
import pytest
from swarms import outcomes, records, saved, start, summary, tiny
from wiretap import files_of, flipped, shows, spellings

from aerial_fl.learning.learner import Learner
from aerial_fl.protocol.messages import Failure, Finish
from aerial_fl.protocol.sealing import Link, new_key
from aerial_fl.simulation import simulate
from aerial_fl.storage.keys import FOG_FILE, read_keys

rclpy = pytest.importorskip("rclpy")
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy  # noqa: E402
from std_msgs.msg import UInt8MultiArray  # noqa: E402

pytestmark = pytest.mark.timeout(600)

PAIR = {"fleet.count": 2, "rounds": 4, "eavesdroppers.positions_m": [[40, 30, 50]]}
"""The eavesdropper is right under alpha."""
DEFAULT = tiny(PAIR | {"rounds": 60})
"""Long enough for the outsider to discover every publisher."""
OPEN = tiny(
    PAIR
    | {
        "security.encrypt": False,
        "attack.invert_rounds": 1,
        "attack.max_images": 2,
        "attack.inversion_steps": 5,
    }
)
ANY = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
"""A subscription with it matches every publisher."""
KEPT = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""A publisher with it matches every subscription."""
PROTOCOL = "std_msgs/msg/UInt8MultiArray"
SIBLINGS = {
    "/eavesdropper_1/overheard": "/fog/received",
    "/bravo/inbox": "/alpha/inbox",
    "/alpha/inbox": "/fog/inbox",
    "/bravo/emission": "/alpha/emission",
}


def message_class(kind):
    package, _, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


class Outsider:
    """It records every topic that appears, and can send on the protocol's. It knows none of our formats."""

    def __init__(self, meddle):
        self.traffic = defaultdict(list)
        self._context = rclpy.Context()
        rclpy.init(context=self._context, args=[])
        self._node = rclpy.create_node("outsider", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._meddle, self._known, self._subscribed, self._publishers = meddle, set(), set(), {}

    def send(self, name, data):
        self._known.add(data)
        if name in self._publishers:
            self._publishers[name].publish(UInt8MultiArray(data=array("B", data)))

    def listen(self, seconds):
        for name, (kind, *_) in self._node.get_topic_names_and_types():
            offers = [found.qos_profile for found in self._node.get_publishers_info_by_topic(name)]
            self._subscribe(name, kind, ANY)
            if kind == PROTOCOL and name not in self._publishers:
                self._publishers[name] = self._node.create_publisher(UInt8MultiArray, name, KEPT)
            elif kind != PROTOCOL and any(offer.durability == KEPT.durability for offer in offers):
                self._subscribe(name, kind, KEPT)
        until_s = time.monotonic() + seconds
        while time.monotonic() < until_s:
            self._executor.spin_once(timeout_sec=0.02)

    def close(self):
        self._executor.shutdown()
        self._node.destroy_node()
        rclpy.shutdown(context=self._context)

    def _subscribe(self, name, kind, qos):
        if (name, qos.durability) not in self._subscribed:
            self._subscribed.add((name, qos.durability))
            receive = partial(self._on_data, name) if kind == PROTOCOL else self.traffic[name].append
            self._node.create_subscription(message_class(kind), name, receive, qos, raw=kind != PROTOCOL)

    def _on_data(self, name, message):
        data = message.data.tobytes()
        if data not in self._known:
            self._known.add(data)
            self.traffic[name].append(data)
            self._meddle(self, name, data)


def watched(scenario, folder, meddle=lambda *_: None):
    """Run the scenario, and gather all that can be seen of it from outside, and its keys."""
    seen = SimpleNamespace(
        out=folder / "run", keys={}, modes=set(), started_with=set(), state=folder / "state"
    )
    environment = os.environ | {"XDG_STATE_HOME": str(seen.state), "ROS_LOG_DIR": str(folder / "logs")}
    arguments = ("run", saved(scenario, folder), "--out", seen.out)
    with (
        closing(Outsider(partial(meddle, seen))) as outsider,
        (folder / "output.txt").open("w") as output,
        start(*arguments, env=environment, stdout=output, stderr=output) as swarm,
    ):
        while swarm.poll() is None:
            if not seen.keys and swarm.children() and list(seen.state.glob("*/*/world.key")):
                (ring,) = seen.state.glob(f"*/*/{FOG_FILE}")
                seen.keys = read_keys(ring) | read_keys(ring.with_name("world.key"))
                seen.modes = {
                    stat.S_IMODE(path.stat().st_mode) for path in (ring.parent, *ring.parent.iterdir())
                }
            with suppress(psutil.Error):
                for member in swarm.children():
                    seen.started_with |= {*member.cmdline(), *member.environ().values()}
            outsider.listen(0.2)
    assert swarm.returncode == 0, (folder / "output.txt").read_text()
    seen.messages = outsider.traffic
    seen.traffic = {name: b"".join(messages) for name, messages in outsider.traffic.items()}
    return seen


@pytest.fixture(scope="module")
def open_run(tmp_path_factory):
    return watched(OPEN, tmp_path_factory.mktemp("open"))


@pytest.fixture(scope="module")
def default_run(tmp_path_factory, open_run):
    def meddle(seen, outsider, name, data):
        """Replayed, altered, from another run, forged, and from bravo in alpha's name; then misdirected."""
        fakes = [data, flipped(data, -1), *open_run.messages[name][-1:]]
        for key in (new_key(), seen.keys["bravo"]):
            fakes.append(Link("alpha", key).seal(Failure(1, "no") if name == "/fog/inbox" else Finish(1)))
        for fake in fakes:
            outsider.send(name, fake)
        outsider.send(SIBLINGS.get(name), data)

    return watched(DEFAULT, tmp_path_factory.mktemp("default"), meddle)


def topics_with_weights(seen, scenario):
    with closing(Learner(scenario)) as learner:
        weights = learner.initial_weights()
    return {name for name, traffic in seen.traffic.items() if shows(traffic, weights)}


def test_without_encryption_the_outsider_finds_weights(open_run):
    assert topics_with_weights(open_run, OPEN) >= {"/alpha/inbox", "/bravo/inbox"}


def test_by_default_no_topic_shows_weights(default_run):
    busy = {name for name, traffic in default_run.traffic.items() if traffic}
    assert busy >= {*SIBLINGS, *SIBLINGS.values(), "/radio/air", "/radio/downlink", "/alpha/global_model"}
    assert topics_with_weights(default_run, DEFAULT) == set()
    assert summary(default_run.out)["updates_decoded_by_eavesdroppers"] > 0
    assert summary(default_run.out)["updates_read_by_eavesdroppers"] == 0


def test_eavesdroppers_find_the_same_as_in_one_process(open_run, tmp_path):
    single = simulate(OPEN, tmp_path)
    leaks = [[row.get("leak") for row in record["drones"]] for record in records(open_run.out)]
    assert leaks == [[row.get("leak") for row in record["drones"]] for record in single.folder.rounds()]
    picture = leaks[0][0]["picture"]
    assert (open_run.out / picture).read_bytes() == (tmp_path / picture).read_bytes()


def test_meddling_is_counted_and_changes_nothing(default_run, tmp_path):
    clean, meddled = simulate(DEFAULT, tmp_path), summary(default_run.out)
    assert meddled["model_sha256"] == clean.summary["model_sha256"]
    assert list(map(outcomes, records(default_run.out))) == list(map(outcomes, clean.folder.rounds()))
    assert meddled["messages_dropped"]["forged"] >= 4
    assert b"dropped: forged" in default_run.traffic["/diagnostics"]


def test_keys_are_owner_only_show_nowhere_and_go_with_the_run(default_run):
    seen = default_run
    assert seen.keys.keys() == {"alpha", "bravo", "world"}
    assert seen.modes == {0o700, 0o600}
    assert not list(seen.state.rglob("*.key"))
    assert "--drone=alpha" in seen.started_with
    assert b"security.encrypt" in seen.traffic["/parameter_events"]
    shown = b"".join(
        [files_of(seen.out.parent), *seen.traffic.values(), *map(os.fsencode, seen.started_with)]
    )
    assert not any(form in shown for key in seen.keys.values() for form in spellings(key))
