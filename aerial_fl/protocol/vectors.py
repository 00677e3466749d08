"""Models, gradients and updates as payloads."""

import numpy as np
from numpy.typing import DTypeLike

from aerial_fl.learning.types import Vector
from aerial_fl.protocol.codec import Dropped, pack_tensors, unpack_tensors


def pack_vector(values: Vector) -> bytes:
    return pack_tensors({"values": values})


def unpack_vector(payload: bytes, size: int, dtype: DTypeLike) -> Vector:
    """The `size` finite values that the payload must hold."""
    values = unpack_tensors(payload).get("values")
    if values is None or values.shape != (size,) or values.dtype != dtype:
        raise Dropped("wrong_shape")
    if not np.isfinite(values).all():
        raise Dropped("not_finite")
    return values
