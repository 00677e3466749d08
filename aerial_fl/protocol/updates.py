"""How a drone's update is packed for the uplink."""

import numpy as np
from numpy.typing import DTypeLike

from aerial_fl.learning.types import Vector
from aerial_fl.protocol.vectors import pack_vector, unpack_vector
from aerial_fl.scenario import Drone, Scenario


class UpdateCodec:
    def __init__(self, scenario: Scenario, size: int, parameter_count: int, dtype: DTypeLike) -> None:
        self._size, self._dtype = size, dtype
        self.payload_bytes = len(pack_vector(np.zeros(size, dtype)))

    def pack(self, drone: Drone, round: int, update: Vector) -> bytes:
        return pack_vector(update)

    def unpack(self, payload: bytes) -> Vector:
        return unpack_vector(payload, self._size, self._dtype)
