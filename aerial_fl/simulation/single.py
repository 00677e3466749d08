"""Runs one scenario in this process."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from aerial_fl.analysis.summary import Summary
from aerial_fl.errors import InputError
from aerial_fl.hosting.cast import cast_drone, cast_eavesdroppers, cast_fog
from aerial_fl.hosting.preparation import check_inputs, open_folder
from aerial_fl.hosting.progress import Display
from aerial_fl.hosting.recorder import Recorder
from aerial_fl.policy.aggregation.base import Rule
from aerial_fl.policy.power import PowerPolicy
from aerial_fl.protocol.sealing import new_key
from aerial_fl.protocol.steps import Role
from aerial_fl.roles.fog.state import Row
from aerial_fl.roles.kit import Kit
from aerial_fl.roles.radio import Radio
from aerial_fl.scenario import Scenario, load_scenario
from aerial_fl.simulation.host import QueueHost
from aerial_fl.storage.residuals import FolderShelf
from aerial_fl.storage.run_folder import RunFolder
from aerial_fl.vehicles.sources import open_sources, with_origin

if TYPE_CHECKING:
    from aerial_fl.learning.task import Task


@dataclass(frozen=True)
class Run:
    """A finished run."""

    folder: RunFolder
    summary: Summary


def simulate(
    scenario: Scenario | str | Path,
    out: str | Path | None = None,
    *,
    resume: bool = False,
    task: "Task | None" = None,
    power_policy: PowerPolicy | None = None,
    rule: Rule | None = None,
    on_round: Callable[[Row], None] | None = None,
    progress: bool = False,
    name: str = "run",
) -> Run:
    """Run a scenario, a preset or a YAML file, and write its run folder: `out`, or `runs/<name>-<time>`.

    `task`, `power_policy` and `rule` take the place of the scenario's. `on_round` gets each round's
    record once it is saved. Raises InputError before anything starts, and RunError if the run stops short.
    """
    scenario = with_origin(scenario if isinstance(scenario, Scenario) else load_scenario(scenario))
    if scenario.vehicles.source == "ros":
        raise InputError("vehicles.source: `ros` needs ROS 2, so use `aerial-fl run`")
    check_inputs(scenario, data=task is None)
    with closing(Kit(scenario, task=task, power_policy=power_policy)) as kit:
        kit.warm_up()
        folder = open_folder(
            scenario, out, resume=resume, name=name, task=task, power_policy=power_policy, rule=rule
        )
        with folder.locked():
            recorder = Recorder(kit, folder, Display(scenario, quiet=not progress))
            recorder.on_round += [on_round] if on_round else []
            kit.updates.shelf = shelf = FolderShelf(folder.path)
            _host(kit, folder, recorder, rule)
            shelf.clear()
    return Run(folder, folder.summary() or {})


def _host(kit: Kit, folder: RunFolder, recorder: Recorder, rule: Rule | None) -> None:
    scenario = kit.scenario
    # Nothing that is saved depends on the keys, so they live and die with this process.
    keys = {drone.id: new_key() for drone in scenario.drones}
    with open_sources(scenario, scenario.drones, fog=True, work_dir=folder.path) as sources:
        fog = cast_fog(kit, keys, sources.fog, recorder.resumed, rule)
        roles: list[Role] = [fog, recorder, Radio(kit), *cast_eavesdroppers(kit)]
        for drone in scenario.drones:
            roles += cast_drone(kit, drone, keys[drone.id], sources.drones[drone.id])
        with recorder.recording(lambda: sum((role.dropped for role in roles if role.dropped), Counter())):
            QueueHost(roles, kit.learner.train).run(lambda: recorder.result is not None)
