"""Finds what is wrong with a scenario's data before any process starts."""

import logging
from collections.abc import Iterable

from aerial_fl.errors import InputError
from aerial_fl.learning.data.files import Files
from aerial_fl.learning.data.fleet import FleetData, Holding
from aerial_fl.scenario import Drone, Scenario

log = logging.getLogger(__name__)


def check_data(scenario: Scenario, drones: Iterable[Drone] | None = None, fog: bool = True) -> None:
    """Raise InputError unless these drones (by default all) and the fog can read their data.

    It downloads what is missing. Only a `task.function` makes it import torch.
    """
    data, parts = FleetData(scenario), _parts_from_scenario(scenario)
    drones = list(scenario.drones if drones is None else drones) if "drone" in parts else []
    holdings = [data.drone_holding(drone) for drone in drones]
    empty = [drone.id for drone, holding in zip(drones, holdings, strict=True) if len(holding.indices) == 0]
    if empty:
        log.warning("No samples yet in the data_path of %s", ", ".join(empty))
    own = [holding for drone, holding in zip(drones, holdings, strict=True) if drone.data_path]
    holdings += [data.fog_holding(part) for part in parts if fog and part != "drone"]
    _check_apart(own, [holding for holding in holdings if holding.key.startswith("data.")])
    for holding in holdings:
        data.check_shape(holding)
    for collection in dict.fromkeys(holding.collection for holding in holdings):
        collection.check()
    if holdings and len(data.classes) < 2 and not scenario.task.function:
        raise InputError(f"data: there is only the class {data.classes[0]!r}; a classifier needs two or more")


def _check_apart(own: list[Holding], common: list[Holding]) -> None:
    """A drone's own data must hold no sample that is shared out, or that the fog scores on."""
    places = {files.place: key for key, files, _ in common if isinstance(files, Files)}
    for key, files, _ in own:
        assert isinstance(files, Files)
        for place, other in places.items():
            if files.place.is_relative_to(place) or place.is_relative_to(files.place):
                raise InputError(f"{key}: {files.place} overlaps {other}; a drone's samples must be apart")


def _parts_from_scenario(scenario: Scenario) -> list[str]:
    parts = ["drone", "validation", "test"]
    if not scenario.task.function:
        return parts
    from aerial_fl.learning.task import from_scenario
    from aerial_fl.learning.task_function import call_task_function

    task = call_task_function(scenario)
    return [part for part in parts if getattr(task, f"{part}_data") is from_scenario]
