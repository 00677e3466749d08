"""The MAVLink messages that we read and the few that we send.

The generated dialect reads both MAVLink 1 and 2 and, unlike `mavutil`, keeps no state for the whole process.
"""

import math
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from aerial_fl.vehicles.frame import Place

__all__ = ["Message", "mavlink"]

Message = Any
"""One of the dialect's generated classes."""

_AUTOPILOT = mavlink.MAV_COMP_ID_AUTOPILOT1
_OWN_SYSTEM = 254
_NAN = math.nan


def new_codec() -> Any:
    """A parser and packer that skips damaged bytes."""
    codec = mavlink.MAVLink(None, srcSystem=_OWN_SYSTEM, srcComponent=mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
    codec.robust_parsing = True
    return codec


def from_autopilot(message: Message) -> bool:
    """Cameras and companions share its system id. Component 0 is what scripts send by default."""
    return message.get_msgId() >= 0 and message.get_srcComponent() <= _AUTOPILOT


def place_in(message: Message) -> Place:
    """From GLOBAL_POSITION_INT. Its `relative_alt` has another zero on each vehicle."""
    return Place(message.lat / 1e7, message.lon / 1e7, message.alt / 1e3)


def charge_in(message: Message) -> tuple[int, float] | None:
    """A battery's id and its share of charge, negative if unknown. SYS_STATUS counts as one more battery."""
    if message.get_type() == "BATTERY_STATUS":
        return message.id, message.battery_remaining / 100
    if message.get_type() == "SYS_STATUS":
        return -1, message.battery_remaining / 100
    return None


def greeting() -> Message:
    """A heartbeat of no particular kind, so that no failsafe counts us as a ground station or a companion."""
    return mavlink.MAVLink_heartbeat_message(
        mavlink.MAV_TYPE_GENERIC, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE, 3
    )


def arm(system_id: int) -> Message:
    return _command(system_id, mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1, 0, 0, 0, 0, 0, 0)


def take_off(system_id: int, altitude_m: float) -> Message:
    """Straight up, to a height above sea level."""
    return _command(system_id, mavlink.MAV_CMD_NAV_TAKEOFF, _NAN, 0, 0, _NAN, _NAN, _NAN, altitude_m)


def land(system_id: int) -> Message:
    return _command(system_id, mavlink.MAV_CMD_NAV_LAND, 0, 0, 0, _NAN, _NAN, _NAN, _NAN)


def reposition(system_id: int, goal: Place, speed_m_s: float) -> Message:
    """As COMMAND_INT, since the float32 degrees of COMMAND_LONG come in steps of 0.4 m."""
    return mavlink.MAVLink_command_int_message(
        target_system=system_id,
        target_component=_AUTOPILOT,
        frame=mavlink.MAV_FRAME_GLOBAL,
        command=mavlink.MAV_CMD_DO_REPOSITION,
        current=0,
        autocontinue=0,
        param1=speed_m_s,
        param2=mavlink.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE,  # PX4 supports nothing else
        param3=0,
        param4=_NAN,
        x=round(goal.latitude_deg * 1e7),
        y=round(goal.longitude_deg * 1e7),
        z=goal.altitude_m,
    )


def _command(system_id: int, command: int, *parameters: float) -> Message:
    return mavlink.MAVLink_command_long_message(system_id, _AUTOPILOT, command, 0, *parameters)
