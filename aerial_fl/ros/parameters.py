"""Shows a scenario's settings as a node's parameters."""

from collections.abc import Iterator
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from aerial_fl.scenario import Scenario


def declare_settings(node: Node, scenario: Scenario) -> None:
    """They are read-only, because a run's settings are fixed when it starts."""
    settings = scenario.model_dump(mode="json", exclude={"fleet": {"drones"}, "security": {"keys"}})
    for key, value in _scalars(settings):
        node.declare_parameter(key, value, ParameterDescriptor(read_only=True), ignore_override=True)


def _scalars(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _scalars(value, f"{prefix}{key}.")
        elif isinstance(value, str | bool | float) or (isinstance(value, int) and value < 2**63):
            yield prefix + key, value
