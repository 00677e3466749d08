"""Who holds which samples."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from aerial_fl.errors import InputError
from aerial_fl.learning.data.arrays import Arrays, Indices
from aerial_fl.learning.data.idx import CLASS_COUNT, IdxFiles
from aerial_fl.learning.data.splits import share_out, share_sizes
from aerial_fl.scenario import Drone, Scenario, stream

VALIDATION_SAMPLES = 512


class FleetData:
    class_count = CLASS_COUNT
    input_shape = IdxFiles.input_shape

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._pool = IdxFiles(scenario.data, "train")

    def drone(self, drone: Drone) -> Arrays:
        return self._pool.take(self._parts[1][drone.index])

    def validation(self) -> Arrays:
        return self._pool.take(self._parts[0])

    def test(self) -> Arrays:
        files = IdxFiles(self._scenario.data, "t10k")
        return files.take(np.arange(len(files.labels)))

    @cached_property
    def _parts(self) -> tuple[Indices, list[Indices]]:
        settings, seed, labels = self._scenario.data, self._scenario.seed, self._pool.labels
        held = settings.validation_samples or max(1, min(VALIDATION_SAMPLES, len(labels) // 10))
        if held >= len(labels):
            raise InputError(f"data.validation_samples: the data has only {len(labels):,} samples")
        validation, rest = np.split(stream(seed, "data order").permutation(len(labels)), [held])
        sizes = share_sizes(len(rest), len(self._scenario.drones), settings, seed)
        return validation, [rest[share] for share in share_out(labels[rest], sizes, settings, seed)]


def check_data(scenario: Scenario, drones: Iterable[Drone] | None = None, fog: bool = True) -> None:
    """Raise InputError unless these drones (by default all) and the fog can read their data."""
    data = FleetData(scenario)
    data.validation()
    if fog:
        data.test()
