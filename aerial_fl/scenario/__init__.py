"""Validated settings and random streams."""

from aerial_fl.scenario.drones import Drone
from aerial_fl.scenario.loading import dump_scenario, load_scenario, preset_names
from aerial_fl.scenario.scenario import Scenario
from aerial_fl.scenario.section import Position
from aerial_fl.scenario.streams import stream

__all__ = ["Drone", "Position", "Scenario", "dump_scenario", "load_scenario", "preset_names", "stream"]
