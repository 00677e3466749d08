"""The sending end of a stream of messages. It does no I/O: it takes receipts and returns packets.

A chunk is sent again only when a receipt for a later packet shows it missing. Silence is answered with an
empty probe, so a slow or dead link is never flooded. The window is fixed, because loss on a radio link is
no sign of congestion.
"""

import os
from collections import deque
from typing import NamedTuple

from aerial_fl.protocol.chunks import ID_BYTES, NOBODY, OVERHEAD_BYTES, SPAN, Chunk, Receipt, TopicKey

SLOWEST_PROBE_S = 0.5
_BACKOFF = 1.5
_RECEIPTS_PER_WINDOW = 8


class Pace(NamedTuple):
    packet_bytes: int
    window_packets: int
    """So many chunks may be under way at once."""
    first_probe_s: float


class _Held(NamedTuple):
    """A message that has not wholly arrived, and the numbers of its chunks."""

    data: memoryview
    start: int
    stop: int
    queued_s: float


class Sender:
    stream: bytes
    _receiver: bytes

    def __init__(self, key: TopicKey, reply_to: bytes, pace: Pace, keep_s: float) -> None:
        """A message is given up once it has waited `keep_s` for a silent receiver."""
        self.key = key
        self._reply_to, self._keep_s, self._first_probe_s = reply_to, keep_s, pace.first_probe_s
        self._chunk_bytes, self._window = pace.packet_bytes - OVERHEAD_BYTES, pace.window_packets
        self._receipt_every = min(self._window, max(2, self._window // _RECEIPTS_PER_WINDOW))
        self._held: deque[_Held] = deque()
        self._queued = self._arrived = 0
        self._serial = self._answered = 0
        self._heard_s = self._probe_at_s = 0.0
        self._restart()

    @property
    def done(self) -> bool:
        return not self._held

    @property
    def unanswered(self) -> bool:
        """Whether the receiver has let so many probes pass that there is no hurry with the next."""
        return self._patience_s >= SLOWEST_PROBE_S

    def send(self, message: bytes, now_s: float) -> list[bytes]:
        self._expire(now_s)
        was_done, start = self.done, self._queued
        self._queued += max(1, -(-len(message) // self._chunk_bytes))
        self._held.append(_Held(memoryview(message), start, self._queued, now_s))
        return self._fill_window(now_s) or ([self._probe(now_s)] if was_done else [])

    def on_receipt(self, receipt: Receipt, now_s: float) -> list[bytes]:
        if receipt.stream != self.stream or receipt.serial <= self._answered:
            return []
        if self._receiver not in (NOBODY, receipt.receiver):
            self._restart()
            return [self._probe(now_s)]
        self._receiver, self._answered, self._arrived = receipt.receiver, receipt.serial, receipt.missing
        self._heard_s, self._patience_s = now_s, self._first_probe_s
        self._probe_at_s = now_s + self._first_probe_s
        while self._under_way and self._under_way[0][0] <= receipt.serial:
            _, number = self._under_way.popleft()
            if number >= receipt.missing and not receipt.beyond >> (number - receipt.missing) & 1:
                self._lost.append(number)
        while self._held and self._held[0].stop <= receipt.missing:
            self._held.popleft()
        if not (self._under_way or self._lost):
            self._unsent = receipt.missing  # a step back only if the receiver has let go of what it had
        return self._fill_window(now_s)

    def tick(self, now_s: float) -> list[bytes]:
        self._expire(now_s)
        return [self._probe(now_s)] if self._held and now_s >= self._probe_at_s else []

    def _restart(self) -> None:
        """Begin with an unknown receiver. Under a new id, the last one's receipts cannot be replayed."""
        if self._held and self._held[0].start < self._arrived:
            self._held.popleft()  # the last receiver had begun it, so it was not meant for this one
        self.stream, self._receiver = os.urandom(ID_BYTES), NOBODY
        self._unsent = self._arrived = 0
        self._under_way: deque[tuple[int, int]] = deque()  # serial and number, in the order sent
        self._lost: deque[int] = deque()
        self._patience_s = self._first_probe_s

    def _expire(self, now_s: float) -> None:
        while self._held and now_s - max(self._held[0].queued_s, self._heard_s) > self._keep_s:
            self._held.popleft()

    def _oldest(self) -> int:
        return self._held[0].start if self._held else self._queued

    def _fill_window(self, now_s: float) -> list[bytes]:
        if self._receiver == NOBODY:
            return []
        oldest, room = self._oldest(), self._window - len(self._under_way)
        numbers: list[int] = []
        while self._lost and len(numbers) < room:
            if (number := self._lost.popleft()) >= oldest:
                numbers.append(number)
        first = max(self._unsent, oldest)
        stop = min(first + room - len(numbers), self._queued, max(self._arrived, oldest) + SPAN)
        self._unsent = max(first, stop)
        numbers += range(first, stop)
        if not numbers:
            return []
        self._probe_at_s = now_s + self._patience_s
        ends_burst = len(numbers) < room or self._unsent == self._queued
        return [self._chunk(number, ends_burst and number == numbers[-1]) for number in numbers]

    def _chunk(self, number: int, wants_receipt: bool) -> bytes:
        message = next(held for held in self._held if number < held.stop)
        offset = (number - message.start) * self._chunk_bytes
        wants_receipt |= (self._serial + 1) % self._receipt_every == 0
        data = message.data[offset : offset + self._chunk_bytes]
        self._under_way.append((self._serial + 1, number))
        return self._packet(number, number == message.stop - 1, wants_receipt, data)

    def _probe(self, now_s: float) -> bytes:
        self._patience_s = min(self._patience_s * _BACKOFF, SLOWEST_PROBE_S)
        self._probe_at_s = now_s + self._patience_s
        return self._packet(0, False, True, b"")

    def _packet(self, number: int, last: bool, wants_receipt: bool, data: bytes | memoryview) -> bytes:
        self._serial += 1
        ends = (self.stream, self._receiver, self._reply_to)
        return self.key.pack_chunk(
            Chunk(*ends, self._serial, self._oldest(), number, last, wants_receipt, data)
        )
