"""The receiving end of one topic's streams. It does no I/O: it takes packets and returns messages.

Nothing is stored for a packet unless its tag is right and it names this receiver. So what an outsider makes
up, or replays from an earlier run, takes no memory and displaces nothing.
"""

import os
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from aerial_fl.protocol.chunks import ID_BYTES, SPAN, Chunk, Receipt, TopicKey, claimed_id
from aerial_fl.protocol.codec import Dropped

MAX_MESSAGE_BYTES = 2**31
"""Room for the longest model in float64."""


class Reply(NamedTuple):
    to: bytes
    packet: bytes


class _Stream:
    def __init__(self) -> None:
        self.heard_s = 0.0
        self.begin_at(0)

    def begin_at(self, number: int) -> None:
        """Let go of all that is not delivered yet. The sender makes up for it, if it still can."""
        self.start = self.missing = number
        self.beyond = 0
        self._early: dict[int, Chunk] = {}
        self._parts: list[bytes | memoryview] = []
        self._bytes = 0

    def add(self, chunk: Chunk) -> list[bytes]:
        """The messages that this chunk completes."""
        if chunk.number < self.missing or chunk.number in self._early:
            raise Dropped("duplicate")
        if chunk.number >= self.missing + SPAN or self._bytes > MAX_MESSAGE_BYTES:
            raise Dropped("oversized")
        self._early[chunk.number] = chunk
        self.beyond |= 1 << (chunk.number - self.missing)
        messages = []
        while next_chunk := self._early.pop(self.missing, None):
            self.missing += 1
            self.beyond >>= 1
            self._parts.append(next_chunk.data)
            self._bytes += len(next_chunk.data)
            if next_chunk.last:
                messages.append(b"".join(self._parts))
                self.start, self._parts, self._bytes = self.missing, [], 0
        return messages


class Receiver:
    def __init__(self, keys: Iterable[TopicKey], keep_s: float, dropped: Counter[str]) -> None:
        """Part of a message is kept for `keep_s` after its sender was last heard."""
        self._keys = {key.id: key for key in keys}
        self._keep_s, self._dropped = keep_s, dropped
        self._id = os.urandom(ID_BYTES)
        self._streams: dict[tuple[bytes, bytes], _Stream] = {}

    def on_packet(self, packet: bytes | memoryview, now_s: float) -> tuple[list[bytes], Reply | None]:
        """The messages that the packet completes, and the receipt that it asks for."""
        try:
            key = self._keys.get(claimed_id(packet))
            if key is None:
                raise Dropped("unknown_sender")
            chunk = key.open_chunk(packet)
        except Dropped as cause:
            self._dropped[str(cause)] += 1
            return [], None

        messages, missing, beyond = [], 0, 0
        if chunk.receiver == self._id:
            stream = self._streams.get((key.id, chunk.stream))
            if stream is None:
                stream = self._streams[key.id, chunk.stream] = _Stream()
            messages = self._take(stream, chunk, now_s)
            missing, beyond = stream.missing, stream.beyond
        elif chunk.data:
            self._dropped["stale"] += 1
        if not chunk.wants_receipt:
            return messages, None
        receipt = Receipt(chunk.stream, self._id, chunk.serial, missing, beyond)
        return messages, Reply(chunk.reply_to, key.pack_receipt(receipt))

    def tick(self, now_s: float) -> None:
        for stream in self._streams.values():
            if now_s - stream.heard_s > self._keep_s:
                stream.begin_at(stream.start)

    def _take(self, stream: _Stream, chunk: Chunk, now_s: float) -> list[bytes]:
        stream.heard_s = now_s
        if chunk.oldest > stream.start:
            stream.begin_at(chunk.oldest)
        try:
            return stream.add(chunk) if chunk.data or chunk.last else []
        except Dropped as cause:
            self._dropped[str(cause)] += 1
            return []
