"""Who holds which samples."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aerial_fl.errors import InputError
from aerial_fl.learning.data.arrays import Arrays, Collection, Indices, check_size
from aerial_fl.learning.data.files import Files, open_files, open_part
from aerial_fl.learning.data.idx import IdxFiles
from aerial_fl.learning.data.splits import share_out, share_sizes
from aerial_fl.scenario import Drone, Scenario, stream

VALIDATION_SAMPLES = 512


class Holding(NamedTuple):
    """The samples of one drone, or those that the fog has for one purpose."""

    key: str
    """The setting that they come from."""

    collection: Collection
    indices: Indices


class FleetData:
    """The scenario's data. Files are opened as they are needed, so a machine needs only its own."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._settings = scenario.data
        self._own: dict[int, Files] = {}
        self._arrays: dict[int, Arrays] = {}

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The class names in index order. They come from one place for all, never from a drone's own data."""
        if self._settings.name != "files":
            return self._pool.class_names
        if self._settings.classes:
            return self._settings.classes
        key, path, part = self._reference
        if not path.exists() and any(d.data_path and d.data_path.exists() for d in self._scenario.drones):
            raise InputError(
                f"{key}: {path}: no such file or folder; a machine without it needs the list in data.classes"
            )
        return self._open(key, path, part).class_names

    @cached_property
    def input_shape(self) -> tuple[int, ...]:
        """One sample's shape, from the first data that this machine has."""
        if self._settings.name != "files":
            return self._pool.input_shape
        key, path, part = self._reference
        if not path.exists():
            for drone in self._scenario.drones:
                if drone.data_path and drone.data_path.exists():
                    return self._own_files(drone, drone.data_path).input_shape
        return (self._pool if self._settings.path else self._open(key, path, part)).input_shape

    @property
    def identity(self) -> str:
        """The classes and the settings, apart from the paths, which may differ between machines."""
        settings = self._settings.model_dump_json(exclude={"path", "validation_path", "test_path", "classes"})
        return repr((settings, self.classes if self._settings.name == "files" else ()))

    def drone(self, drone: Drone) -> Arrays:
        """The same object for as long as the samples stay the same. Only a drone's own data is watched."""
        if drone.index in self._own and self._own[drone.index].refresh():
            self._arrays.pop(drone.index, None)
        if drone.index not in self._arrays:
            self._arrays[drone.index] = self._read(self.drone_holding(drone))
        return self._arrays[drone.index]

    def validation(self) -> Arrays:
        return self._read(self.fog_holding("validation"))

    def test(self) -> Arrays:
        return self._read(self.fog_holding("test"))

    def drone_holding(self, drone: Drone) -> Holding:
        if drone.data_path:
            return _whole(_own_key(drone), self._own_files(drone, drone.data_path))
        if self._settings.name == "files" and not self._settings.path:
            raise InputError(f"{_own_key(drone)}: {drone.id} has no data; set this, or data.path")
        return Holding("data.path", self._pool, self._shares[drone.index])

    def fog_holding(self, part: str) -> Holding:
        """The `validation` or `test` samples: from data of their own, or else kept back from the drones."""
        key, path = f"data.{part}_path", self._fog_path(part)
        if self._settings.name == "files" and not (path or self._settings.path):
            raise InputError(f"{key}: the fog has no {part} data; set this, or data.path")
        if path and self._settings.name == "files":
            self._check_apart(key, path, part)
            holding = _whole(key, self._open(key, path, part))
        elif apart := self._pool_part(part):
            holding = _whole("data.path", apart)
        else:
            holding = Holding("data.path", self._pool, self._kept_back[part])
        if len(holding.indices) == 0:
            raise InputError(f"{holding.key}: {path or self._settings.path} has no {part} samples")
        return holding

    def check_shape(self, holding: Holding) -> None:
        shape = holding.collection.input_shape
        if shape != self.input_shape:
            raise InputError(
                f"{holding.key}: its samples have the shape {shape}, but others {self.input_shape}"
            )
        check_size(holding.key, len(holding.indices), shape)

    def _read(self, holding: Holding) -> Arrays:
        self.check_shape(holding)
        return holding.collection.take(holding.indices)

    @cached_property
    def _pool(self) -> Collection:
        """The data that is shared out."""
        settings = self._settings
        if settings.name == "files":
            return self._open(*self._reference)
        stray = [
            f"data.{key}" for key in ("validation_path", "test_path", "classes") if getattr(settings, key)
        ]
        stray += [_own_key(drone) for drone in self._scenario.drones if drone.data_path]
        if settings.path and settings.name == "mnist_sample":
            raise InputError(
                "data.path: mnist_sample is built in; set data.name to files, mnist or fashion_mnist"
            )
        if stray:
            raise InputError(f"{stray[0]}: needs data.name: files, but that is {settings.name}")
        return IdxFiles(settings, "train")

    def _pool_part(self, part: str) -> Collection | None:
        """The validation or test part that comes with the shared data, if any."""
        if self._settings.name != "files":
            return IdxFiles(self._settings, "t10k") if part == "test" else None
        key, path, _ = self._reference
        return open_part(key, path, part, self._settings, lambda: self.classes)

    @cached_property
    def _kept_back(self) -> dict[str, Indices]:
        """The pool in random order, cut into the fog's parts and the `rest`."""
        total = len(self._pool.labels)
        tenth = max(1, total // 10)
        wanted = {
            "validation": self._settings.validation_samples or min(VALIDATION_SAMPLES, tenth),
            "test": tenth,
        }
        sizes = {
            part: size for part, size in wanted.items() if not (self._fog_path(part) or self._pool_part(part))
        }
        if sum(sizes.values()) > total:
            key = "data.validation_samples" if self._settings.validation_samples else "data.path"
            raise InputError(f"{key}: the fog needs {sum(sizes.values()):,} samples, but there are {total:,}")
        order = stream(self._scenario.seed, "data order").permutation(total)
        return dict(
            zip([*sizes, "rest"], np.split(order, np.cumsum(list(sizes.values()), dtype=int)), strict=True)
        )

    @cached_property
    def _shares(self) -> dict[int, Indices]:
        """By drone index, for the drones that have no data of their own."""
        sharing = [drone.index for drone in self._scenario.drones if not drone.data_path]
        rest, seed = self._kept_back["rest"], self._scenario.seed
        sizes = share_sizes(len(rest), len(sharing), self._settings, seed)
        shares = share_out(self._pool.labels[rest], sizes, self._settings, seed)
        return {index: rest[share] for index, share in zip(sharing, shares, strict=True)}

    @property
    def _reference(self) -> tuple[str, Path, str]:
        """Key, path and part of the files that settle the classes and the shape of a sample."""
        if self._settings.path:
            return "data.path", self._settings.path, "train"
        if self._settings.validation_path:
            return "data.validation_path", self._settings.validation_path, "validation"
        raise InputError("data.validation_path: the fog has no validation data; set this, or data.path")

    def _check_apart(self, key: str, path: Path, part: str) -> None:
        """A score on samples that were trained or decided on would flatter the model."""
        others = {"data.path": self._settings.path, "data.validation_path": self._settings.validation_path}
        others |= {_own_key(drone): drone.data_path for drone in self._scenario.drones if drone.data_path}
        twin = next((other for other in others if other != key and others[other] == path), None)
        if twin and not open_part(key, path, part, self._settings, lambda: self.classes):
            raise InputError(f"{key}: {path} is also {twin}; the {part} samples must be apart from those")

    def _fog_path(self, part: str) -> Path | None:
        return self._settings.test_path if part == "test" else self._settings.validation_path

    def _own_files(self, drone: Drone, path: Path) -> Files:
        if drone.index not in self._own:
            self._own[drone.index] = self._open(_own_key(drone), path, "train")
        return self._own[drone.index]

    def _open(self, key: str, path: Path, part: str) -> Files:
        return open_files(key, path, part, self._settings, lambda: self.classes)


def _own_key(drone: Drone) -> str:
    return f"fleet.drones.{drone.index}.data_path"


def _whole(key: str, collection: Collection) -> Holding:
    return Holding(key, collection, np.arange(len(collection.labels)))
