"""Compression's residuals in a run folder, so that a resumed run goes on exactly as an unbroken one."""

import shutil
from pathlib import Path

from aerial_fl.errors import RunError
from aerial_fl.learning.types import Vector
from aerial_fl.protocol.codec import Dropped, unpack_tensors
from aerial_fl.protocol.vectors import pack_vector
from aerial_fl.scenario import Drone
from aerial_fl.scenario.drones import safe_name
from aerial_fl.storage.files import write_atomically, writing


class FolderShelf:
    """A residual tells much of the update that left it, so its file is owner-only."""

    def __init__(self, run_folder: Path) -> None:
        self._root = run_folder / "residuals"

    def rounds(self, drone: Drone) -> list[int]:
        return [int(path.stem) for path in self._folder(drone).glob("*.safetensors") if path.stem.isdecimal()]

    def read(self, drone: Drone, round: int) -> Vector:
        path = self._file(drone, round)
        try:
            return unpack_tensors(path.read_bytes())["values"]
        except (OSError, Dropped, KeyError):
            raise RunError(f"{path} is damaged; remove it to go on without that residual") from None

    def write(self, drone: Drone, round: int, residual: Vector) -> None:
        path = self._file(drone, round)
        with writing(path):
            self._root.mkdir(mode=0o700, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(path, pack_vector(residual), mode=0o600)

    def remove(self, drone: Drone, round: int) -> None:
        self._file(drone, round).unlink(missing_ok=True)

    def clear(self) -> None:
        """A run that has completed needs none."""
        shutil.rmtree(self._root, ignore_errors=True)

    def _folder(self, drone: Drone) -> Path:
        return self._root / safe_name(drone.id)

    def _file(self, drone: Drone, round: int) -> Path:
        return self._folder(drone) / f"{round}.safetensors"
