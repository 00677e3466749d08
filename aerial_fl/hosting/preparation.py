"""Everything that can be checked or set up before any process starts."""

from collections.abc import Sequence
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.learning.data import check_data
from aerial_fl.scenario import Drone, Scenario
from aerial_fl.storage.run_folder import RunFolder
from aerial_fl.vehicles.sources import check_vehicles


def check_inputs(
    scenario: Scenario, drones: Sequence[Drone] | None = None, *, fog: bool = True, data: bool = True
) -> None:
    """Raise InputError if this machine could not run these drones (by default all) and the fog."""
    if data:
        check_data(scenario, drones, fog)
    check_vehicles(scenario, drones, fog=fog)


def open_folder(scenario: Scenario, out: str | Path | None, *, resume: bool, name: str) -> RunFolder:
    if not resume:
        return RunFolder.create(scenario, out, name)
    if out is None:
        raise InputError("to resume a run, name its folder (--out DIR, or out:=DIR in a launch)")
    return RunFolder.resume(scenario, out)
