"""MAVLink as an autopilot sends it, for tests that need no PX4."""

import math
import socket
import threading
import time
from contextlib import contextmanager

import pymap3d
from pymavlink.dialects.v20 import common as mavlink

from aerial_fl.scenario import Scenario, load_scenario

ORIGIN = (47.397742, 8.545594, 488.0)
HOLD, RETURN, TAKEOFF, MANUAL = 0x03040000, 0x05040000, 0x02040000, 0x00030000
DECLARED = {"fleet.charge_source": "model", "fleet.battery_capacity_j": 300_000, "fleet.hover_power_w": 200}


def scenario_with(source, count=1, **settings):
    """Keys are written with `__` for the dot."""
    overrides = {"vehicles.source": source, "fleet.count": count}
    overrides |= DECLARED if source in ("mavlink", "ros") else {}
    return load_scenario(Scenario(), overrides | {key.replace("__", "."): v for key, v in settings.items()})


def position(position_m, boot_s=10.0, height_m=None):
    latitude, longitude, altitude_m = pymap3d.enu2geodetic(*position_m, *ORIGIN)
    height_m = position_m[2] if height_m is None else height_m
    return raw_position(
        round(latitude * 1e7), round(longitude * 1e7), round(altitude_m * 1e3), boot_s, height_m
    )


def raw_position(lat, lon, alt, boot_s=10.0, height_m=0):
    boot_ms, height_mm = round(boot_s * 1e3), round(height_m * 1e3)
    return mavlink.MAVLink_global_position_int_message(boot_ms, lat, lon, alt, height_mm, 0, 0, 0, 65535)


def battery(percent, battery_id=0, current=-100):
    """Every other field holds its word for unknown."""
    return mavlink.MAVLink_battery_status_message(
        battery_id, 0, 0, 32767, [65535] * 10, current, -1, -1, percent
    )


def system_status(percent):
    return mavlink.MAVLink_sys_status_message(0, 0, 0, 0, 65535, -1, percent, 0, 0, 0, 0, 0, 0)


def state(armed=True, in_air=True, mode=HOLD, status=mavlink.MAV_STATE_ACTIVE):
    return [
        mavlink.MAVLink_heartbeat_message(2, mavlink.MAV_AUTOPILOT_PX4, 128 * armed + 1, mode, status, 3),
        mavlink.MAVLink_extended_sys_state_message(0, 2 if in_air else 1),
        mavlink.MAVLink_home_position_message(1, 1, 0, 0, 0, 0, [1, 0, 0, 0], 0, 0, 0),
    ]


def pack(messages, system_id=1, component=1, mavlink1=False):
    codec = mavlink.MAVLink(None, system_id, component)
    return b"".join(message.pack(codec, force_mavlink1=mavlink1) for message in messages)


def unpack(data):
    return mavlink.MAVLink(None).parse_buffer(data) or []


def udp_socket(port=0):
    bound = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    bound.bind(("127.0.0.1", port))
    return bound


def free_port():
    with udp_socket() as bound:
        return bound.getsockname()[1]


@contextmanager
def repeating(action, every_s=0.02):
    stop = threading.Event()

    def run():
        while not stop.wait(every_s):
            action()

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def eventually(condition, timeout_s=30):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.02)
    return result


def near(source, position_m, within_m=0.02):
    found_m = source.read(0).position_m
    return found_m is not None and math.dist(found_m, position_m) <= within_m
