"""The two packets that carry frames over a lossy link: a chunk, and the receipt that answers it.

A frame can be authenticated only once it is whole, so each packet has a tag of its own. Otherwise one
forged chunk would spoil a model, and forged receipts would make the sender skip what never arrived.
"""

import struct
from typing import NamedTuple

from cryptography.hazmat.primitives.constant_time import bytes_eq
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

from aerial_fl.protocol.codec import VERSION, Dropped
from aerial_fl.protocol.sealing import derive_key

ID_BYTES = 8
NOBODY = bytes(ID_BYTES)
MAX_PACKET_BYTES = 64_000
"""With DDS's own headers, this still fits one UDP datagram."""
SPAN = 1024
"""A receiver takes chunks up to so far beyond the first one that it misses."""

_TAG_BYTES = 16
_CHUNK = struct.Struct("<Bc8s8s8s8sQQQ??")
_RECEIPT = struct.Struct("<Bc8s8sQQ")
_KEY_ID = slice(2, 2 + ID_BYTES)

OVERHEAD_BYTES = _CHUNK.size + _TAG_BYTES


class Chunk(NamedTuple):
    """A piece of a message. One without `data` that is not `last` is a probe: it only asks for a receipt."""

    stream: bytes
    receiver: bytes
    """The receiver's random id, so that a chunk from before it started cannot be replayed to it."""
    reply_to: bytes
    serial: int
    """Counts the stream's packets, so it differs when a chunk is sent again."""
    oldest: int
    """The number at which the oldest message that the sender still holds begins."""
    number: int
    last: bool
    """It ends a message."""
    wants_receipt: bool
    data: bytes | memoryview


class Receipt(NamedTuple):
    """What a receiver held just after the packet `serial` reached it."""

    stream: bytes
    receiver: bytes
    serial: int
    missing: int
    """It has every chunk before this number."""
    beyond: int
    """Bit i is set when it has chunk `missing + i`."""


class TopicKey:
    """Tags one topic's packets, under a key derived from the one that its two ends share."""

    def __init__(self, key: bytes, topic: str) -> None:
        self.id = derive_key(key, f"key id of {topic}")[:ID_BYTES]
        self._keyed = HMAC(derive_key(key, f"packets of {topic}"), SHA256())

    def pack_chunk(self, chunk: Chunk) -> bytes:
        return self._tagged(_CHUNK.pack(VERSION, b"C", self.id, *chunk[:-1]) + chunk.data)

    def pack_receipt(self, receipt: Receipt) -> bytes:
        bits = receipt.beyond.to_bytes((receipt.beyond.bit_length() + 7) // 8, "little")
        return self._tagged(_RECEIPT.pack(VERSION, b"R", *receipt[:-1]) + bits)

    def open_chunk(self, packet: bytes | memoryview) -> Chunk:
        body = self._verified(packet, _CHUNK, b"C")
        return Chunk._make((*_CHUNK.unpack_from(body)[3:], body[_CHUNK.size :]))

    def open_receipt(self, packet: bytes | memoryview) -> Receipt:
        body = self._verified(packet, _RECEIPT, b"R")
        return Receipt._make(
            (*_RECEIPT.unpack_from(body)[2:], int.from_bytes(body[_RECEIPT.size :], "little"))
        )

    def _tag(self, body: bytes | memoryview) -> bytes:
        keyed = self._keyed.copy()
        keyed.update(body)
        return keyed.finalize()[:_TAG_BYTES]

    def _tagged(self, body: bytes) -> bytes:
        return body + self._tag(body)

    def _verified(self, packet: bytes | memoryview, header: struct.Struct, kind: bytes) -> memoryview:
        if len(packet) < header.size + _TAG_BYTES or packet[1:2] != kind:
            raise Dropped("malformed")
        body = memoryview(packet)[:-_TAG_BYTES]
        if not bytes_eq(self._tag(body), bytes(packet[-_TAG_BYTES:])):
            raise Dropped("forged")
        return body


def claimed_id(packet: bytes | memoryview) -> bytes:
    """What says which key opens a packet: a chunk's key id, or a receipt's stream."""
    if len(packet) > MAX_PACKET_BYTES:
        raise Dropped("oversized")
    if len(packet) < _RECEIPT.size + _TAG_BYTES:
        raise Dropped("malformed")
    if packet[0] != VERSION:
        raise Dropped("other_version")
    return bytes(packet[_KEY_ID])
