"""Messages to bytes and back: a short header, JSON, and then the payload. Tensors are safetensors."""

import struct
from functools import cache
from typing import Any

import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from aerial_fl.protocol import messages
from aerial_fl.protocol.messages import Message, Parcel

VERSION = 1
MAX_JSON_BYTES = 2**18

_HEADER = struct.Struct("<B16pI")  # version, kind, length of the JSON
_KINDS: dict[bytes, type] = {
    name.encode(): kind
    for name, kind in vars(messages).items()
    if isinstance(kind, type) and issubclass(kind, Message) and kind not in (Message, Parcel)
}
_WITHOUT_PAYLOAD = {"payload"}


class Dropped(Exception):
    """Received bytes cannot be used. The one argument is the word under which they are counted."""


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(message: Message) -> bytes:
    kind: type = type(message)
    fields = _adapter(kind).serializer.to_json(message, exclude=_WITHOUT_PAYLOAD)
    header = _HEADER.pack(VERSION, kind.__name__.encode(), len(fields))
    return b"".join((header, fields, message.payload if isinstance(message, Parcel) else b""))


def decode(data: bytes) -> Message:
    if len(data) < _HEADER.size:
        raise Dropped("malformed")
    version, name, length = _HEADER.unpack_from(data)
    if version != VERSION:
        raise Dropped("other_version")
    end = _HEADER.size + length
    if name not in _KINDS or length > MAX_JSON_BYTES or end > len(data):
        raise Dropped("malformed")
    try:
        message: Message = _adapter(_KINDS[name]).validator.validate_json(data[_HEADER.size : end])
    except ValidationError:
        raise Dropped("malformed") from None
    if isinstance(message, Parcel):
        object.__setattr__(message, "payload", data[end:])
    elif end < len(data):
        raise Dropped("malformed")
    return message


def pack_tensors(tensors: dict[str, NDArray[Any]]) -> bytes:
    return safetensors.numpy.save(tensors)


def unpack_tensors(payload: bytes) -> dict[str, NDArray[Any]]:
    try:
        return safetensors.numpy.load(payload)
    except (safetensors.SafetensorError, KeyError, ValueError):  # the last two: no such array in numpy
        raise Dropped("malformed") from None
