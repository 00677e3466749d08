"""How a drone's update is packed for the uplink.

What compression leaves out is the drone's residual, and is added to its next update (error feedback).
An upload that the link loses is gone, as it is without compression, so weighting by the inverse of the
success probability stays unbiased.
"""

from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from aerial_fl.learning.types import Vector
from aerial_fl.protocol.codec import Dropped, pack_tensors, unpack_tensors
from aerial_fl.protocol.compression import COMPRESSORS, Compressor, Tensors
from aerial_fl.protocol.vectors import pack_vector, unpack_vector
from aerial_fl.scenario import Drone, Scenario


class Shelf(Protocol):
    """Where a host keeps drones' residuals, each under the round that left it."""

    def rounds(self, drone: Drone) -> list[int]: ...
    def read(self, drone: Drone, round: int) -> Vector: ...
    def write(self, drone: Drone, round: int, residual: Vector) -> None: ...
    def remove(self, drone: Drone, round: int) -> None: ...


class MemoryShelf:
    def __init__(self) -> None:
        self._residuals: dict[str, dict[int, Vector]] = {}

    def rounds(self, drone: Drone) -> list[int]:
        return list(self._residuals.get(drone.id, ()))

    def read(self, drone: Drone, round: int) -> Vector:
        return self._residuals[drone.id][round]

    def write(self, drone: Drone, round: int, residual: Vector) -> None:
        self._residuals.setdefault(drone.id, {})[round] = residual

    def remove(self, drone: Drone, round: int) -> None:
        del self._residuals[drone.id][round]


class UpdateCodec:
    """Only parameters are compressed. The buffers after them are few, and a counter must stay exact."""

    def __init__(self, scenario: Scenario, size: int, parameter_count: int, dtype: DTypeLike) -> None:
        self.shelf: Shelf = MemoryShelf()
        """A host that can be resumed puts one here that outlives the process."""
        self._size, self._count, self._dtype = size, parameter_count, dtype
        self._compressor: Compressor | None = None
        blank = {"values": np.zeros(size, dtype)}
        if scenario.link.compression != "none":
            self._compressor = COMPRESSORS[scenario.link.compression](parameter_count, scenario.link)
            blank = self._blank(self._compressor)
        self._layout = _layout(blank)
        self.payload_bytes = len(pack_tensors(blank))
        """The size of every payload that `pack` returns."""

    def pack(self, drone: Drone, round: int, update: Vector) -> bytes:
        """It may use the disk, so call it in a job. A round that is repeated gives the same payload."""
        if self._compressor is None:
            return pack_vector(update)
        rounds = self.shelf.rounds(drone)
        previous = max((earlier for earlier in rounds if earlier < round), default=None)
        owed = update[: self._count]
        with np.errstate(over="ignore", invalid="ignore"):
            if previous is not None:
                owed = owed + self.shelf.read(drone, previous)
            if not (np.isfinite(owed).all() and np.isfinite(update[self._count :]).all()):
                return self._not_finite(self._compressor)
            tensors = self._compressor.compress(owed)
            residual = np.nan_to_num(owed - self._compressor.expand(tensors), copy=False, posinf=0, neginf=0)
        self.shelf.write(drone, round, residual)
        for other in set(rounds) - {previous, round}:
            self.shelf.remove(drone, other)
        return pack_tensors(tensors | {"buffers": update[self._count :]})

    def unpack(self, payload: bytes) -> Vector:
        if self._compressor is None:
            return unpack_vector(payload, self._size, self._dtype)
        tensors = unpack_tensors(payload)
        if _layout(tensors) != self._layout:
            raise Dropped("wrong_shape")
        with np.errstate(over="ignore", invalid="ignore"):
            update = np.concatenate((self._compressor.expand(tensors), tensors["buffers"]))
        if not np.isfinite(update).all():
            raise Dropped("not_finite")
        return update

    def _blank(self, compressor: Compressor) -> Tensors:
        zeros = np.zeros(self._size, self._dtype)
        return compressor.compress(zeros[: self._count]) | {"buffers": zeros[self._count :]}

    def _not_finite(self, compressor: Compressor) -> bytes:
        """Rounding must not make a broken update look usable, nor may it spoil the residual."""
        tensors = self._blank(compressor)
        for values in tensors.values():
            if values.dtype == self._dtype:
                values.fill(np.nan)
        return pack_tensors(tensors)


def _layout(tensors: Tensors) -> dict[str, object]:
    return {name: (values.shape, values.dtype) for name, values in tensors.items()}
