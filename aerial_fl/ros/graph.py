"""Nodes and their names. Every name lies under the namespace that the process was started in."""

from typing import Any

import rclpy
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import try_shutdown

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
FRAME = "map"
"""The shared east-north-up frame."""

_PARAMETERS_OF_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class Graph:
    """Starts ROS 2 for this process, with the `--ros-args` of its command line."""

    def __init__(self) -> None:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        # It stays, hidden, because DDS forgets a process that has no node.
        self._anchor = _bare_node("_aerial_fl")
        self._base = self._anchor.get_namespace().rstrip("/")

    def name(self, relative: str) -> str:
        return f"{self._base}/{relative}"

    def node(self, namespace: str, name: str, **options: Any) -> Node:
        """A process holds several nodes, so each overrides a name or a namespace given to the process."""
        own = [
            "--ros-args",
            "-r",
            f"__ns:={self.name(namespace).rstrip('/') or '/'}",
            "-r",
            f"__node:={name}",
        ]
        return _bare_node(name, cli_args=own, **options)

    def parameters(self, namespace: str, name: str) -> dict[str, Any]:
        """The parameters that were given for this node, apart from ROS's own."""
        node = self.node(namespace, name, automatically_declare_parameters_from_overrides=True)
        keys = [key for key in node.get_parameters_by_prefix("") if not key.startswith(_PARAMETERS_OF_ROS)]
        given = {key: _plain(node.get_parameter(key).value) for key in keys}
        node.destroy_node()
        return given

    def close(self) -> None:
        try_shutdown()


def _bare_node(name: str, *, start_parameter_services: bool = False, **options: Any) -> Node:
    """Each service and publisher slows down every other process's discovery, so a node has few."""
    return Node(
        name,
        enable_rosout=False,
        start_parameter_services=start_parameter_services,
        parameter_overrides=[Parameter("start_type_description_service", value=False)],
        **options,
    )


def _plain(value: Any) -> Any:
    return value if isinstance(value, str | bool | int | float | None) else list(value)
