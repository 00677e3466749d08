"""The `ros` source's checks. The subscriptions need a node, so they are in `aerial_fl.ros.vehicle_topics`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.scenario import Scenario
from aerial_fl.vehicles.base import Source, Vehicle

_TOPIC = re.compile(r"(~?/)?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


def check(scenario: Scenario, vehicles: Sequence[Vehicle]) -> None:
    for vehicle in vehicles:
        link, key = vehicle.link, vehicle.key
        if link.position_topic is None:
            raise InputError(f"{key}.position_topic: name the topic with the position of {vehicle.name}")
        for name, topic in (("position_topic", link.position_topic), ("battery_topic", link.battery_topic)):
            if topic is not None and not _TOPIC.fullmatch(topic):
                raise InputError(f"{key}.{name}: {topic!r} is not a valid ROS topic name")
        if link.position_type != "NavSatFix" and link.local_origin_m is None:
            raise InputError(
                f"{key}.local_origin_m: a {link.position_type} is local to its vehicle; "
                f"say where the frame of {vehicle.name} starts in the shared one, as [east, north, up]"
            )
        if vehicle.needs_charge and link.battery_topic is None:
            raise InputError(
                f"{key}.battery_topic: {vehicle.name} takes its charge from telemetry; name the topic"
            )


@contextmanager
def connect(scenario: Scenario, vehicles: Sequence[Vehicle], work_dir: Path) -> Iterator[dict[int, Source]]:
    yield {}
