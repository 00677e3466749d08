"""The map's extent, and the secrecy rate that a typical drone of the run would have across it."""

import base64
from collections.abc import Sequence
from statistics import median

import numpy as np

from aerial_fl.physics import make_channel
from aerial_fl.physics.channel import Array
from aerial_fl.physics.secrecy import rate_bps, strongest_listener_per_watt
from aerial_fl.roles.fog.state import Row
from aerial_fl.scenario import Scenario

COLUMNS, ROWS = 121, 81
MAX_LAYERS = 24
_MOST_LINKS = 4_000_000
_LEAST_HEIGHT_M = 40.0


def landscape(scenario: Scenario, frames: Sequence[Row]) -> Row | None:
    """None when nobody's position is known. Without eavesdroppers the map has no layers."""
    drones_m = [position for frame in frames for position in frame["position_m"] if position]
    if not drones_m:
        return None
    others_m = [at for frame in frames for at in (frame["fog_m"], *frame["eavesdroppers_m"]) if at]
    west, east, south, north = _extent(np.array(drones_m + others_m)[:, :2])
    powers_w = [power for frame in frames for power in frame["power_w"] if power]
    typical = {
        "altitude_m": median(position[2] for position in drones_m),
        "power_w": median(powers_w or [drone.max_power_w for drone in scenario.drones]),
        "bandwidth_hz": median(drone.bandwidth_hz for drone in scenario.drones),
    }
    axes = np.meshgrid(np.linspace(west, east, COLUMNS), np.linspace(north, south, ROWS))
    senders_m = np.stack([*axes, np.full((ROWS, COLUMNS), typical["altitude_m"])], axis=-1)
    moments = _moments(frames)
    leads_bps = [_lead_bps(scenario, senders_m, frame, typical) for frame in moments]
    top_bps = max((float(lead.max()) for lead in leads_bps), default=0.0)
    layers = [
        {"round": frame["round"], "values": _packed(lead, top_bps)}
        for frame, lead in zip(moments, leads_bps, strict=True)
    ]
    shape = {"west": west, "east": east, "south": south, "north": north, "columns": COLUMNS, "rows": ROWS}
    return shape | typical | {"top_bps": max(top_bps, 0.0), "layers": layers}


def _extent(points_m: Array) -> tuple[float, float, float, float]:
    """West, east, south and north, with a margin, in the proportions of the grid."""
    low, high = points_m.min(axis=0), points_m.max(axis=0)
    (east, north), (width, height) = ((low + high) / 2).tolist(), (high - low).tolist()
    aspect = (COLUMNS - 1) / (ROWS - 1)
    half_m = 0.62 * max(height, width / aspect, _LEAST_HEIGHT_M)
    return east - half_m * aspect, east + half_m * aspect, north - half_m, north + half_m


def _moments(frames: Sequence[Row]) -> list[Row]:
    """The frames at which the fog or an eavesdropper has moved, or an even choice of them."""
    moved: list[Row] = []
    for frame in frames:
        still = moved and all(frame[key] == moved[-1][key] for key in ("fog_m", "eavesdroppers_m"))
        if frame["fog_m"] and frame["eavesdroppers_m"] and not still:
            moved.append(frame)
    if not moved:
        return []
    affordable = _MOST_LINKS // (ROWS * COLUMNS * len(moved[0]["eavesdroppers_m"]))
    count = min(len(moved), MAX_LAYERS, max(1, affordable))
    return [moved[at] for at in np.linspace(0, len(moved) - 1, count, dtype=int)]


def _lead_bps(scenario: Scenario, senders_m: Array, frame: Row, typical: Row) -> Array:
    """The fog's rate less the eavesdroppers'. Its positive part is the secrecy rate."""
    channel, power_w, bandwidth_hz = (
        make_channel(scenario.channel),
        typical["power_w"],
        typical["bandwidth_hz"],
    )
    at_fog = channel.sinr_per_watt(senders_m, frame["fog_m"], bandwidth_hz)
    overheard = strongest_listener_per_watt(
        channel,
        senders_m,
        frame["fog_m"],
        frame["eavesdroppers_m"],
        bandwidth_hz,
        scenario.eavesdroppers.collude,
    )
    return rate_bps(power_w * at_fog, bandwidth_hz) - rate_bps(power_w * overheard, bandwidth_hz)


def _packed(lead_bps: Array, top_bps: float) -> str:
    """16-bit shares of the top rate, north row first. The negative ones let the page interpolate the edge."""
    share = np.clip(lead_bps / top_bps, -1, 1) if top_bps > 0 else np.full(lead_bps.shape, -1.0)
    return base64.b64encode(np.rint(32767 * share).astype("<i2").tobytes()).decode()
