"""Everything that can be checked or set up before any process starts."""

from collections.abc import Sequence
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.learning.data import check_data
from aerial_fl.roles.faults import Faults
from aerial_fl.scenario import Drone, Scenario
from aerial_fl.scenario.drones import entries
from aerial_fl.storage.run_folder import RunFolder
from aerial_fl.vehicles.sources import check_vehicles


def check_inputs(
    scenario: Scenario, drones: Sequence[Drone] | None = None, *, fog: bool = True, data: bool = True
) -> None:
    """Raise InputError if this machine could not run these drones (by default all) and the fog."""
    _check_faults(scenario)
    try:
        if data:
            check_data(scenario, drones, fog)
        check_vehicles(scenario, drones, fog=fog)
    except OSError as error:  # such as a folder that may not be entered
        raise InputError(f"{error.filename or 'an input'}: {error.strerror or error}") from None


def check_real_links(scenario: Scenario) -> Path:
    """What a simulation may leave open, a real radio must not. Returns the folder of the keys."""
    if not scenario.security.encrypt:
        raise InputError("security.encrypt: it can be turned off for simulated links only")
    if scenario.security.keys is None:
        raise InputError("security.keys: real links need keys; make them with `aerial-fl keys create`")
    if scenario.fleet.max_power_w is None and not all(entry.max_power_w for entry in entries(scenario.fleet)):
        raise InputError("fleet.max_power_w: real links need the most power that your radios may legally use")
    return scenario.security.keys


def open_folder(
    scenario: Scenario, out: str | Path | None, *, resume: bool, name: str, **own: object
) -> RunFolder:
    """`own` holds the user's Python objects, if any, that stand in for parts of the scenario."""
    replaced = {part: type(given).__name__ for part, given in own.items() if given is not None}
    if not resume:
        return RunFolder.create(scenario, out, name, replaced)
    if out is None:
        raise InputError("to resume a run, name its folder (--out DIR, or out:=DIR in a launch)")
    return RunFolder.resume(scenario, out, replaced)


def _check_faults(scenario: Scenario) -> None:
    """A fault that would silently do nothing would pass for a defence that works."""
    settings = scenario.faults
    faulty = any(map(Faults(scenario).faulty, scenario.drones))
    if settings.kind not in ("none", "drift") and settings.share is None and not faulty:
        raise InputError(
            "faults.share: no drone is risky, so say which have the fault, here or in faults.drones"
        )
    if settings.kind in ("alie", "ipm") and scenario.training.solver == "corrected":
        raise InputError(f"faults.kind: `{settings.kind}` needs training.solver `sgd` or `fedprox`")
