"""A sender and a receiver, joined by a link that we control."""

import random
import tracemalloc
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aerial_fl.protocol import chunks_in
from aerial_fl.protocol.chunks import MAX_PACKET_BYTES, OVERHEAD_BYTES, SPAN, TopicKey, claimed_id
from aerial_fl.protocol.chunks_in import Receiver
from aerial_fl.protocol.chunks_out import Pace, Sender
from aerial_fl.protocol.codec import Dropped

KEY = TopicKey(b"k" * 32, "fog/inbox")
CHUNK_BYTES, KEEP_S, STEP_S = 100, 60.0, 0.01
fuzzed = settings(derandomize=True, deadline=None, max_examples=100)


class Pair:
    """In each step, chunks cross the link one way and receipts the other."""

    def __init__(self, seed=0, loss=0.0, window=16, mayhem=0.0):
        self.rng, self.loss, self.mayhem = random.Random(seed), loss, mayhem
        self.sender = Sender(KEY, b"home", Pace(CHUNK_BYTES + OVERHEAD_BYTES, window, 0.03), KEEP_S)
        self.now_s, self.got, self.dropped = 0.0, [], Counter()
        self.chunks, self.receipts, self.outgoing = [], [], []
        self.restart_receiver()

    def restart_receiver(self):
        self.receiver = Receiver([KEY], KEEP_S, self.dropped)

    def send(self, *messages):
        for message in messages:
            self.outgoing += self.sender.send(message, self.now_s)

    def step(self):
        self.now_s += STEP_S
        self.receiver.tick(self.now_s)
        outgoing, self.outgoing = self.outgoing + self.sender.tick(self.now_s), []
        replies = [self.receive(packet) for packet in self._cross(outgoing, self.chunks)]
        for packet in self._cross([reply.packet for reply in replies if reply], self.receipts):
            self.outgoing += self.sender.on_receipt(KEY.open_receipt(packet), self.now_s)

    def receive(self, packet):
        messages, reply = self.receiver.on_packet(packet, self.now_s)
        self.got += messages
        return reply

    def run(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self.step()

    def outage(self, seconds):
        loss, self.loss = self.loss, 1.0
        self.run(seconds)
        self.loss = loss

    def finish(self):
        until_s = self.now_s + KEEP_S
        while not self.sender.done:
            assert self.now_s < until_s, "it hangs"
            self.step()
        return self.got

    def data_chunks_sent(self):
        return sum(len(packet) > OVERHEAD_BYTES for packet in self.chunks)

    def _cross(self, packets, history):
        """Mayhem replays earlier packets, lost ones too, and shuffles."""
        history += packets
        crossed = [packet for packet in packets if self.rng.random() >= self.loss]
        crossed += [self.rng.choice(history) for _ in packets if self.rng.random() < self.mayhem]
        if self.rng.random() < self.mayhem:
            self.rng.shuffle(crossed)
        return crossed


def message(chunks, seed=0):
    return random.Random(seed).randbytes(chunks * CHUNK_BYTES)


@fuzzed
@given(
    sizes=st.lists(st.sampled_from([0, 1, 99, 100, 101, 200, 5000]), max_size=12),
    seed=st.integers(0, 2**32),
    loss=st.sampled_from([0, 0.1, 0.3, 0.5]),
    mayhem=st.sampled_from([0, 0.2, 0.9]),
    window=st.sampled_from([2, 3, 8, 64]),
)
def test_messages_arrive_once_whole_and_in_order(sizes, seed, loss, mayhem, window):
    pair = Pair(seed, loss, window, mayhem)
    messages = [pair.rng.randbytes(size) for size in sizes]
    for one in messages:
        pair.send(one)
        pair.run(pair.rng.choice([0, 0.02, 0.1]))
    assert pair.finish() == messages


@pytest.mark.parametrize("loss", [0, 0.1, 0.3])
def test_only_what_is_missing_is_sent_again(loss):
    pair = Pair(loss=loss, window=64)
    pair.send(message(5 * SPAN))
    assert pair.finish() == [message(5 * SPAN)]
    assert pair.data_chunks_sent() == pytest.approx(5 * SPAN / (1 - loss), rel=loss / 5)
    assert pair.dropped == {}


def test_an_outage_costs_one_window_and_a_few_probes():
    pair = Pair()
    pair.send(message(500), b"next")
    pair.run(0.1)
    pair.outage(30)
    assert pair.finish() == [message(500), b"next"]
    assert pair.data_chunks_sent() <= 501 + 16
    assert len(pair.chunks) - pair.data_chunks_sent() < 80


def test_a_receiver_that_comes_late_gets_everything():
    pair, messages = Pair(), [bytes([number]) for number in range(200)]
    pair.send(*messages)
    pair.outage(KEEP_S - 1)
    assert pair.finish() == messages


def test_a_restarted_receiver_gets_all_but_what_the_last_one_had_begun():
    pair = Pair()
    pair.send(b"first", message(500), b"third")
    pair.run(0.1)
    old_receipts = list(pair.receipts)
    pair.restart_receiver()
    assert pair.finish() == [b"first", b"third"]
    pair.restart_receiver()
    pair.send(message(100))
    pair.run(0.05)
    for packet in old_receipts:
        assert pair.sender.on_receipt(KEY.open_receipt(packet), pair.now_s) == []
    assert pair.finish() == [b"first", b"third", message(100)]


def test_what_waited_too_long_is_given_up_and_the_rest_arrives():
    pair = Pair()
    pair.send(message(500))
    pair.run(0.1)
    pair.outage(KEEP_S / 2)
    pair.send(b"recent")
    pair.outage(KEEP_S / 2 + 1)
    assert pair.finish() == [b"recent"]


def test_a_sender_makes_up_for_what_the_receiver_let_go():
    pair = Pair()
    pair.send(message(2 * SPAN))
    pair.run(0.3)
    pair.receiver.tick(pair.now_s + KEEP_S + 1)
    assert pair.finish() == [message(2 * SPAN)]


@pytest.mark.parametrize("loss", [0.1, 1])
def test_memory_is_flat_with_a_live_receiver_and_with_a_dead_one(loss):
    pair, used = Pair(loss=loss), []
    tracemalloc.start()
    for _ in range(1500):
        pair.send(message(5))
        pair.now_s += 1
        pair.run(0.02)
        pair.got, pair.chunks, pair.receipts = [], [], []
        used.append(tracemalloc.get_traced_memory()[0] // 1000)
    tracemalloc.stop()
    assert max(used[-300:]) - max(used[100:400]) < 60  # kB, of 750 sent; this list takes 10


def test_an_outsiders_packets_are_counted_and_change_nothing():
    earlier, pair, unrelated = Pair(), Pair(), Pair()
    earlier.send(message(40, seed=1))
    earlier.finish()
    unrelated.sender.key = TopicKey(b"k" * 32, "alpha/inbox")
    unrelated.send(b"")
    pair.send(message(40))
    pair.step()
    genuine = pair.outgoing[0]
    fakes = {
        "stale": earlier.chunks[1:],
        "unknown_sender": unrelated.outgoing,
        "malformed": [b"", genuine[:60], genuine[:1] + b"R" + genuine[2:]],
        "other_version": [b"\7" + genuine[1:]],
        "oversized": [genuine + bytes(MAX_PACKET_BYTES)],
        "forged": [genuine[:-1], genuine + b"\0"]
        + [genuine[:at] + bytes([genuine[at] ^ 1]) + genuine[at + 1 :] for at in range(10, len(genuine))],
    }
    for packets in fakes.values():
        for packet in packets:
            pair.receive(packet)
    assert pair.finish() == [message(40)]
    pair.receive(genuine)
    assert pair.got == [message(40)]
    assert pair.dropped == {cause: len(packets) for cause, packets in fakes.items()} | {"duplicate": 1}


def test_a_message_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(chunks_in, "MAX_MESSAGE_BYTES", 10 * CHUNK_BYTES)
    pair = Pair()
    pair.send(message(50))
    pair.run(0.1)
    assert pair.got == [] and pair.dropped["oversized"]


@settings(fuzzed, max_examples=500)
@given(start=st.sampled_from([b"", b"\1C" + KEY.id, b"\1R"]), rest=st.binary(max_size=200), pad=st.booleans())
def test_junk_is_dropped(start, rest, pad):
    pair, junk = Pair(), start + rest + bytes(100 * pad)
    assert pair.receiver.on_packet(junk, 0) == ([], None)
    assert pair.dropped.total() == 1
    with pytest.raises(Dropped):
        claimed_id(junk)
        KEY.open_receipt(junk)


NUMBERS = st.integers(0, 40) | st.integers(0, 2**64 - 1)


@fuzzed
@given(st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS, st.booleans()), max_size=20))
def test_a_key_holders_nonsense_crashes_neither_end(fields):
    pair = Pair()
    pair.send(message(100))
    pair.run(0.02)
    chunk, receipt = KEY.open_chunk(pair.chunks[-1]), KEY.open_receipt(pair.receipts[-1])
    for serial, first, second, last in fields:
        pair.receive(KEY.pack_chunk(chunk._replace(serial=serial, oldest=first, number=second, last=last)))
        pair.sender.on_receipt(receipt._replace(serial=serial, missing=first, beyond=second), pair.now_s)
        pair.step()
