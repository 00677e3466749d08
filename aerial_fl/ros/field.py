"""The fog and the drones of a real fleet, each on its own machine, with no simulated radio."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from aerial_fl.hosting.preparation import check_inputs, check_real_links, open_folder
from aerial_fl.protocol.sealing import new_key
from aerial_fl.roles.kit import Kit
from aerial_fl.ros.graph import Graph
from aerial_fl.ros.host import RosHost
from aerial_fl.ros.member import find_drone, run_nodes
from aerial_fl.scenario.drones import safe_name
from aerial_fl.scenario.loading import load_scenario, scenario_name
from aerial_fl.scenario.section import absolute
from aerial_fl.storage import keys
from aerial_fl.storage.run_folder import RUNS


def run_fog(source: str, overrides: Mapping[str, Any], out: Path | None, *, resume: bool) -> None:
    with closing(Graph()) as graph:
        scenario = load_scenario(source, {**graph.parameters("fog", "aggregator"), **overrides})
        key_folder = check_real_links(scenario)
        keys.read_keys(key_folder / keys.FOG_FILE)
        check_inputs(scenario, [], fog=True)
        with closing(Kit(scenario, simulated=False)) as kit:
            kit.warm_up()
            folder = open_folder(scenario, out, resume=resume, name=scenario_name(source))
            run_nodes(RosHost(graph, kit, {}), key_folder, [], folder.path, folder)


def run_drone(source: str, overrides: Mapping[str, Any], drone_id: str, out: Path | None) -> None:
    with closing(Graph()) as graph:
        scenario = load_scenario(
            source, {**graph.parameters(safe_name(drone_id), "local_trainer"), **overrides}
        )
        drone = find_drone(scenario, drone_id)
        key_folder = check_real_links(scenario)
        keys.read_drone_key(key_folder, drone.id)
        check_inputs(scenario, [drone], fog=False)
        with closing(Kit(scenario, simulated=False)) as kit:
            out = absolute(out or RUNS / scenario_name(source))
            run_nodes(RosHost(graph, kit, {"drone": new_key()}), key_folder, [drone], out, None)
