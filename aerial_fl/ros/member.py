"""One process of a swarm: the fog, some drones, or the simulated world."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.hosting.cast import cast_eavesdroppers
from aerial_fl.hosting.progress import Display
from aerial_fl.hosting.recorder import Recorder
from aerial_fl.protocol import topics
from aerial_fl.protocol.messages import Ended
from aerial_fl.protocol.sealing import new_key
from aerial_fl.protocol.steps import Handler, Role, Steps
from aerial_fl.roles.kit import Kit
from aerial_fl.roles.radio import Radio
from aerial_fl.ros.diagnostics import Diagnostics
from aerial_fl.ros.drone_nodes import DroneNodes
from aerial_fl.ros.fog_node import FogNode
from aerial_fl.ros.graph import Graph
from aerial_fl.ros.host import RosHost
from aerial_fl.ros.loopback import keep_to_loopback
from aerial_fl.scenario import Drone, Scenario
from aerial_fl.scenario.drones import safe_name
from aerial_fl.scenario.mistakes import suggestion
from aerial_fl.storage import keys
from aerial_fl.storage.residuals import FolderShelf
from aerial_fl.storage.run_folder import RunFolder
from aerial_fl.vehicles.sources import open_sources


def find_drone(scenario: Scenario, drone_id: str) -> Drone:
    by_id = {drone.id: drone for drone in scenario.drones}
    if drone_id not in by_id:
        raise InputError(f"the fleet has no drone {drone_id!r}{suggestion(drone_id, list(by_id))}")
    return by_id[drone_id]


def run_simulated(folder: RunFolder, drone_ids: Sequence[str], *, fog: bool, world: bool) -> None:
    """A process that `prepare_swarm` listed."""
    scenario, key_folder = folder.scenario, keys.state_folder(folder.id)
    drones = [find_drone(scenario, drone_id) for drone_id in drone_ids]
    with closing(Kit(scenario)) as kit:
        # Local discovery probes only the first few dozen processes, so those that all need come first.
        if not (fog or world):
            kit.warm_up()
        keep_to_loopback()
        with closing(Graph()) as graph:
            world_key = keys.read_keys(key_folder / keys.WORLD_FILE)["world"]
            host = RosHost(graph, kit, {"drone": new_key(), "world": world_key})
            if world:
                _run_world(host)
                return
            kit.updates.shelf = shelf = FolderShelf(folder.path)
            run_nodes(host, key_folder, drones, folder.path, folder if fog else None)
    if fog:
        shelf.clear()
        keys.forget_simulation(folder.id)


def run_nodes(
    host: RosHost, key_folder: Path, drones: Sequence[Drone], out: Path, folder: RunFolder | None
) -> None:
    """Run these drones, and the fog if it has a `folder`, until the run is over."""
    kit, diagnostics = host.kit, Diagnostics(host)
    kit.warm_up()
    fog_keys = keys.read_keys(key_folder / keys.FOG_FILE) if folder else {}
    host.drone_keys = fog_keys | {drone.id: keys.read_drone_key(key_folder, drone.id) for drone in drones}
    with ExitStack() as stack:
        if folder:
            stack.enter_context(folder.locked())
        sources = stack.enter_context(
            open_sources(kit.scenario, drones, fog=folder is not None, work_dir=out)
        )
        members = [
            DroneNodes(
                host,
                diagnostics,
                drone,
                host.drone_keys[drone.id],
                sources.drones.get(drone.id),
                out / "drones" / safe_name(drone.id),
            )
            for drone in drones
        ]
        done: Callable[[], bool] = lambda: all(member.dismissed for member in members)  # noqa: E731
        if folder:
            recorder = Recorder(kit, folder, Display(kit.scenario))
            FogNode(host, diagnostics, recorder, fog_keys, sources.fog)
            stack.enter_context(recorder.recording(host.dropped))
            stack.enter_context(host.quiet_after())
            done = lambda: recorder.result is not None  # noqa: E731
        host.spin(done)


class _Curtain(Role):
    fallen = False

    def routes(self) -> Mapping[topics.Route, Handler]:
        return {(topics.ENDED, ""): self._fall}

    def _fall(self, _: Ended) -> Steps:
        self.fallen = True
        return ()


def _run_world(host: RosHost) -> None:
    diagnostics, curtain = Diagnostics(host), _Curtain()
    diagnostics.report(host.seat(host.graph.node("", "radio"), Radio(host.kit), curtain))
    for eavesdropper in cast_eavesdroppers(host.kit):
        diagnostics.report(
            host.seat(host.graph.node("", f"eavesdropper_{eavesdropper.number}"), eavesdropper)
        )
    host.spin(lambda: curtain.fallen)
