"""Frames that are forged, altered, replayed or misdirected are counted, and change nothing."""

from dataclasses import replace

import pytest
from swarms import outcomes, tiny
from wiretap import files_of, flipped, shows, spellings, tapped

from aerial_fl.protocol import topics
from aerial_fl.protocol.codec import Dropped, encode
from aerial_fl.protocol.messages import Failure, Finish, Hello, Model, Reception, Upload, Welcome
from aerial_fl.protocol.sealing import Link, Unintroduced, key_name, new_key
from aerial_fl.protocol.steps import Send
from aerial_fl.simulation import single

SCENARIO = tiny({"rounds": 2})
IDS = [drone.id for drone in SCENARIO.drones]
KEYS = {drone_id: new_key() for drone_id in IDS}


def with_keys(scenario, out, meddle=lambda send: [send]):
    """Every run has the same keys, as the runs of a real fleet do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(single, "new_key", iter(KEYS.values()).__next__)
        return tapped(scenario, out, meddle)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    return with_keys(SCENARIO, tmp_path_factory.mktemp("earlier"))


def frame_of(send):
    """The frame between a drone and the fog that a send carries, if any."""
    if send.topic is topics.RECEIVED:
        return send.message.payload
    return send.message if send.topic.scope == "link" else b""


def carrying(send, frame):
    return send._replace(
        message=replace(send.message, payload=frame) if send.topic is topics.RECEIVED else frame
    )


def neighbour(frame):
    return IDS[IDS.index(key_name(frame).decode()) - 1]


def under(key, frame):
    """Frames with the same epochs and name and a far higher counter, which would do harm if taken."""
    link = Link(key_name(frame).decode(), key)
    link._epoch, link._sent = frame[2:14], 10**9
    return [link.seal(message, frame[14:26]) for message in (Failure(1, "no"), Finish(1))]


def forged(send, frame, _):
    return [carrying(send, fake) for fake in under(new_key(), frame)]


def impersonated(send, frame, _):
    return [carrying(send, fake) for fake in under(KEYS[neighbour(frame)], frame)]


def altered(send, frame, _):
    """A bit in each byte of the header, in the body and in the tag; then cut short, and made longer."""
    changed = [flipped(frame, position) for position in (*range(60), len(frame) // 2, -1)]
    return [carrying(send, fake) for fake in (*changed, frame[:-1], frame[:5], frame + b"\0")]


def misdirected(send, frame, _):
    """To another drone, and back to where it came from."""
    back = (topics.FOG_INBOX, "") if send.owner else (topics.TRAINER_INBOX, key_name(frame).decode())
    return [Send(topics.TRAINER_INBOX, neighbour(frame), frame), Send(*back, frame)]


def from_another_run(send, frame, recorded):
    return [old for old in recorded if old[:2] == send[:2] and frame_of(old)]


def assert_unchanged(run, clean):
    assert run.summary["model_sha256"] == clean.summary["model_sha256"]
    assert list(map(outcomes, run.folder.rounds())) == list(map(outcomes, clean.folder.rounds()))


@pytest.mark.parametrize("trick", [forged, impersonated, altered, misdirected, from_another_run])
def test_frames_sent_ahead_of_each_real_one_change_nothing(trick, earlier, tmp_path):
    (clean, recorded), extra = earlier, []

    def meddle(send):
        genuine = frame_of(send) and frame_of(send)[14:26] not in strangers
        fakes = trick(send, frame_of(send), recorded) if genuine else []
        extra.extend(fakes)
        return [*fakes, send]

    # A recorded Hello looks like a drone that joins. Its Welcome is dropped by the real drone instead.
    strangers = {frame_of(old)[2:14] for old in recorded if frame_of(old)}
    run, _ = with_keys(SCENARIO, tmp_path, meddle)
    assert_unchanged(run, clean)
    assert clean.summary["messages_dropped"] == {}
    assert sum(run.summary["messages_dropped"].values()) == len(extra) > 50
    if trick in (forged, impersonated):
        assert run.summary["messages_dropped"].keys() == {"forged"}


def test_replays_change_nothing(earlier, tmp_path):
    heard, extra = [], []

    def replay_everything(send):
        if not frame_of(send) or len(heard) > 200:
            return [send]
        heard.append(send)
        extra.extend(heard)
        return [send, *heard]

    run, _ = with_keys(SCENARIO, tmp_path, replay_everything)
    assert_unchanged(run, earlier[0])
    assert run.summary["messages_dropped"] == {"replayed": len(extra)}


def test_frames_are_authenticated_without_encryption_too(earlier, tmp_path):
    def meddle(send):
        return [*(altered(send, frame_of(send), None) if frame_of(send) else ()), send]

    run, _ = with_keys(tiny({"rounds": 2, "security.encrypt": False}), tmp_path, meddle)
    assert_unchanged(run, earlier[0])
    assert run.summary["messages_dropped"]["forged"] > 1000


@pytest.mark.parametrize("solver", ["sgd", "corrected"])
@pytest.mark.parametrize("encrypt", [True, False])
def test_weights_show_in_the_traffic_only_without_encryption(encrypt, solver, tmp_path):
    _, sent = tapped(tiny({"rounds": 1, "security.encrypt": encrypt, "training.solver": solver}), tmp_path)
    traffic = b"".join(
        send.message if send.topic.scope == "link" else encode(send.message)
        for send in sent
        if send.topic.scope != "host"
    )
    models = [send.message.weights for send in sent if send.topic is topics.NEW_MODEL]
    assert {shows(traffic, weights) for weights in models} == {not encrypt}


def test_keys_stay_out_of_the_run_folder(earlier):
    written = files_of(earlier[0].folder.path)
    assert not any(form in written for key in KEYS.values() for form in spellings(key))


def test_nonces_do_not_follow_from_the_seed_or_the_key(earlier, tmp_path):
    sent = earlier[1] + with_keys(SCENARIO, tmp_path)[1]
    nonces = [frame_of(send)[34:46] for send in sent if frame_of(send)]
    assert len(set(nonces)) == len(nonces) > 100


def test_a_frame_is_not_taken_on_another_topic_under_the_same_key():
    key = new_key()
    loss = Link("eavesdropper_1/overheard", key, broadcast=True).seal(
        Reception("alpha", 1, "update", 0.1, 1.0)
    )
    with pytest.raises(Dropped):
        Link("fog/received", key, broadcast=True).open(loss, Reception)


def test_frames_held_back_from_an_earlier_fog_are_not_taken():
    drone = Link("alpha", KEYS["alpha"])

    def new_fog():
        fog = Link("alpha", KEYS["alpha"])
        with pytest.raises(Unintroduced) as stranger:
            fog.open(drone.seal(Hello("")), Hello)
        drone.open(fog.seal(Welcome(), stranger.value.sender), Welcome)
        fog.open(drone.seal(Hello("")), Hello)
        return fog

    held_back = new_fog().seal(Model(1))
    fog = new_fog()
    with pytest.raises(Dropped):
        drone.open(held_back, Model)
    assert fog.open(drone.seal(Upload(1, "update")), Upload).round == 1
