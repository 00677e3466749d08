"""A swarm of real processes, with an outsider on its ROS 2 domain that subscribes to every topic."""

import os
import stat
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from types import SimpleNamespace

import psutil
import pytest
from swarms import outcomes, records, saved, start, summary, tiny
from wiretap import files_of, flipped, shows, spellings

from aerial_fl.learning.learner import Learner
from aerial_fl.protocol import topics
from aerial_fl.protocol.messages import Failure, Finish
from aerial_fl.protocol.sealing import Link, new_key
from aerial_fl.simulation import simulate
from aerial_fl.storage.keys import FOG_FILE, read_keys

rclpy = pytest.importorskip("rclpy")
pytestmark = pytest.mark.timeout(600)

PAIR = {"fleet.count": 2, "rounds": 4, "eavesdroppers.positions_m": [[40, 30, 50]]}
"""The eavesdropper is right under alpha."""
DEFAULT = tiny(PAIR)
OPEN = tiny(
    PAIR
    | {
        "security.encrypt": False,
        "attack.invert_rounds": 1,
        "attack.max_images": 2,
        "attack.inversion_steps": 5,
    }
)
TARGETS = {
    "/fog/inbox": topics.FOG_INBOX,
    "/alpha/inbox": topics.TRAINER_INBOX,
    "/fog/received": topics.RECEIVED,
    "/eavesdropper_1/overheard": topics.OVERHEARD,
}


def message_class(kind):
    package, _, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


class Outsider:
    """It records the raw bytes of every topic, and the frames of the `TARGETS`, to which it can send too."""

    def __init__(self, meddle):
        from rclpy.executors import SingleThreadedExecutor

        from aerial_fl.ros.wire import Wire

        self.traffic, self.frames = defaultdict(list), defaultdict(list)
        self._context = rclpy.Context()
        rclpy.init(context=self._context, args=[])
        self._node = rclpy.create_node("outsider", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._wire, self._meddle, self._known = Wire(self._node, 2, Counter()), meddle, set()
        for name, topic in TARGETS.items():
            self._wire.listen(topic, name, partial(self._on_frame, name))

    def send(self, name, frame):
        self._known.add((name, frame))
        self._wire.send(TARGETS[name], name, frame)

    def listen(self, seconds):
        from rclpy.qos import QoSProfile

        for name, (kind, *_) in self._node.get_topic_names_and_types():
            offered = [found.qos_profile for found in self._node.get_publishers_info_by_topic(name)]
            if offered and name not in self.traffic:
                qos = QoSProfile(
                    depth=1000, durability=offered[0].durability, reliability=offered[0].reliability
                )
                self._node.create_subscription(
                    message_class(kind), name, self.traffic[name].append, qos, raw=True
                )
        until_s = time.monotonic() + seconds
        while time.monotonic() < until_s:
            self._executor.spin_once(timeout_sec=0.02)
        self._wire.tick(seconds)

    def close(self):
        self._executor.shutdown()
        self._node.destroy_node()
        rclpy.shutdown(context=self._context)

    def _on_frame(self, name, frame):
        if (name, frame) not in self._known:
            self.frames[name].append(frame)
            self._meddle(self, name, frame)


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
    seen.frames = outsider.frames
    seen.traffic = {name: b"".join(messages) for name, messages in outsider.traffic.items()}
    return seen


@pytest.fixture(scope="module")
def open_run(tmp_path_factory):
    return watched(OPEN, tmp_path_factory.mktemp("open"))


@pytest.fixture(scope="module")
def meddled_run(tmp_path_factory, open_run):
    def meddle(seen, outsider, name, frame):
        if name == "/eavesdropper_1/overheard":
            outsider.send("/fog/received", frame)
            return
        harm = Failure(1, "no") if name == "/fog/inbox" else Finish(1)
        posing = [Link("alpha", key).seal(harm, frame[14:26]) for key in (new_key(), seen.keys["bravo"])]
        fakes = [frame, flipped(frame, -1), *posing, open_run.frames[name][-1]]
        for fake in fakes:
            outsider.send(name, fake)
        if name == "/alpha/inbox":
            outsider.send("/fog/inbox", frame)

    return watched(DEFAULT, tmp_path_factory.mktemp("default"), meddle)


def topics_with_weights(seen, scenario):
    with closing(Learner(scenario)) as learner:
        weights = learner.initial_weights()
    return {name for name, traffic in seen.traffic.items() if shows(traffic, weights)}


@pytest.fixture(scope="module")
def default_run(tmp_path_factory):
    return watched(DEFAULT, tmp_path_factory.mktemp("listened"))


def test_without_encryption_the_outsider_finds_weights(open_run):
    assert topics_with_weights(open_run, OPEN) == {"/alpha/inbox", "/bravo/inbox"}


def test_by_default_no_topic_shows_weights(default_run):
    busy = {name for name, traffic in default_run.traffic.items() if traffic}
    assert busy >= {*TARGETS, "/radio/air", "/radio/downlink", "/alpha/emission", "/alpha/global_model"}
    assert topics_with_weights(default_run, DEFAULT) == set()
    assert summary(default_run.out)["updates_decoded_by_eavesdroppers"] > 0
    assert summary(default_run.out)["updates_read_by_eavesdroppers"] == 0


def test_eavesdroppers_find_the_same_as_in_one_process(open_run, tmp_path):
    single = simulate(OPEN, tmp_path)
    leaks = [[row.get("leak") for row in record["drones"]] for record in records(open_run.out)]
    assert leaks == [[row.get("leak") for row in record["drones"]] for record in single.folder.rounds()]
    picture = leaks[0][0]["picture"]
    assert (open_run.out / picture).read_bytes() == (tmp_path / picture).read_bytes()


def test_meddling_is_counted_and_changes_nothing(meddled_run, default_run):
    assert summary(meddled_run.out)["model_sha256"] == summary(default_run.out)["model_sha256"]
    assert list(map(outcomes, records(meddled_run.out))) == list(map(outcomes, records(default_run.out)))
    assert summary(meddled_run.out)["messages_dropped"].keys() >= {"forged", "replayed", "misplaced"}
    assert b"dropped: forged" in meddled_run.traffic["/diagnostics"]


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
