"""Frames: messages under AES-256-GCM, bound to the two processes that exchange them.

Each end draws a random epoch when it starts. A frame names both epochs and a counter, in a header
that is authenticated with it. A frame from another run, or from before a restart, names the wrong
receiver or a sender that has been replaced; one that is replayed within a run has a counter that was
seen already.
"""

import os
import struct
from typing import NamedTuple, TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from aerial_fl.protocol.codec import VERSION, Dropped, decode, encode
from aerial_fl.protocol.messages import Message

EPOCH_BYTES = 12
ANYONE = bytes(EPOCH_BYTES)

Kind = TypeVar("Kind", bound=Message)

_NONCE_BYTES = 12
_TAG_BYTES = 16
_HEADER = struct.Struct(f"<B?{EPOCH_BYTES}s{EPOCH_BYTES}sQ{_NONCE_BYTES}sH")


class Header(NamedTuple):
    """All that a frame shows to anyone. The key's name follows these fields."""

    version: int
    encrypted: bool
    sender: bytes
    receiver: bytes
    counter: int
    nonce: bytes
    name_bytes: int


class Unintroduced(Dropped):
    """An authentic frame from a sender that does not know this end's epoch."""

    def __init__(self, sender: bytes, message: Message) -> None:
        super().__init__("stale")
        self.sender, self.message = sender, message


def new_key() -> bytes:
    return AESGCM.generate_key(256)


def derive_key(key: bytes, purpose: str) -> bytes:
    """A key for one purpose, so that no key serves two algorithms."""
    return HKDFExpand(SHA256(), 32, f"aerial_fl {purpose}".encode()).derive(key)


def _header(frame: bytes) -> tuple[Header, int]:
    """A frame's header, and where its body starts."""
    if len(frame) < _HEADER.size + _TAG_BYTES:
        raise Dropped("malformed")
    header = Header._make(_HEADER.unpack_from(frame))
    if header.version != VERSION:
        raise Dropped("other_version")
    return header, _HEADER.size + header.name_bytes


def key_name(frame: bytes) -> bytes:
    """Whose key the frame claims to be under."""
    return frame[_HEADER.size : _header(frame)[1]]


def read_without_key(frame: bytes) -> Message | None:
    """The message as an outsider reads it, or None when it is encrypted."""
    header, start = _header(frame)
    return None if header.encrypted else decode(frame[start:-_TAG_BYTES])


class Link:
    """One end of a conversation under one key. Without `encrypt`, frames are only authenticated.

    With `broadcast`, frames go to whoever has the key. That suits a key that lives for one run only.
    """

    def __init__(self, name: str, key: bytes, *, encrypt: bool = True, broadcast: bool = False) -> None:
        self.name = name.encode()
        self.peer = ANYONE
        """The epoch of the other end, as of its latest frame."""
        self.overhead_bytes = _HEADER.size + len(self.name) + _TAG_BYTES
        self._cipher = AESGCM(derive_key(key, "frames"))
        self._encrypt = encrypt
        self._epoch = os.urandom(EPOCH_BYTES)
        self._address = ANYONE if broadcast else self._epoch
        self._broadcast = broadcast
        self._retired: set[bytes] = set()
        self._sent = 0
        self._seen: dict[tuple[bytes, type[Message]], int] = {}

    def seal(self, message: Message, to: bytes | None = None) -> bytes:
        self._sent += 1
        nonce = os.urandom(_NONCE_BYTES)
        fields = (VERSION, self._encrypt, self._epoch, to or self.peer, self._sent, nonce, len(self.name))
        header, body = _HEADER.pack(*fields) + self.name, encode(message)
        if self._encrypt:
            return header + self._cipher.encrypt(nonce, body, header)
        return (clear := header + body) + self._cipher.encrypt(nonce, b"", clear)

    def open(self, frame: bytes, *kinds: type[Kind]) -> Kind:
        """The frame's message, if it is of one of these kinds and is new. Raises Dropped otherwise."""
        header, start = _header(frame)
        view = memoryview(frame)
        try:
            if self._encrypt:
                body = self._cipher.decrypt(header.nonce, view[start:], view[:start])
            else:
                self._cipher.decrypt(header.nonce, view[-_TAG_BYTES:], view[:-_TAG_BYTES])
                body = frame[start:-_TAG_BYTES]
        except InvalidTag:
            raise Dropped("forged") from None
        message = decode(body)
        if not isinstance(message, kinds) or frame[_HEADER.size : start] != self.name:
            raise Dropped("misplaced")
        # Kinds are counted apart, since they may travel on topics that have no mutual order.
        stream = (header.sender, type(message))
        if header.counter <= self._seen.get(stream, 0):
            raise Dropped("replayed")
        self._seen[stream] = header.counter
        if header.sender in self._retired:
            raise Dropped("stale")
        if header.receiver != self._address:
            raise Unintroduced(header.sender, message)
        if not self._broadcast and header.sender != self.peer:
            self._retired.add(self.peer)
            self.peer = header.sender
        return message
