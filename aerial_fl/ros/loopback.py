"""Keeps a simulated swarm's traffic on this machine."""

import os

from rclpy.utilities import get_rmw_implementation_identifier

from aerial_fl.scenario.loading import PRESETS

PROFILE = PRESETS / "dds_loopback.xml"


def keep_to_loopback() -> None:
    """Call it before ROS 2 starts.

    With Fast DDS, the range LOCALHOST listens on every interface, looks for 32 processes only, and adds
    shared memory to whatever a profile says. So our profile takes its place.
    """
    if get_rmw_implementation_identifier().startswith("rmw_fastrtps"):
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(PROFILE)
    else:
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
