"""Reads positions and charge from PX4's `.ulg` logs and from MAVLink `.tlog` recordings."""

import contextlib
import gzip
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from pyulog import ULog

from aerial_fl.errors import InputError
from aerial_fl.vehicles.dialect import Message, charge_in, from_autopilot, mavlink, new_codec, place_in
from aerial_fl.vehicles.frame import Place
from aerial_fl.vehicles.tracker import Clock

MAX_LOG_BYTES = 2**30
_GPS_TOPICS = ("vehicle_gps_position", "sensor_gps")
_GPS_3D_FIX = 3
_STAMP_BYTES = 8
_FRAME_START = re.compile(b"[\xfd\xfe]")
_WANTED = (
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT,
    mavlink.MAVLINK_MSG_ID_BATTERY_STATUS,
    mavlink.MAVLINK_MSG_ID_SYS_STATUS,
)


@dataclass(slots=True)
class Flight:
    """One vehicle's reports in order of time, which is in seconds from any start."""

    places: list[tuple[float, Place]] = field(default_factory=list)
    """Only valid ones."""
    charges: list[tuple[float, int, float]] = field(default_factory=list)
    """The time, the battery's id and its share of charge, which is outside 0 to 1 if unknown."""


def read_log(path: Path) -> dict[int, Flight]:
    """The flights that have a position, by system id. There is at least one."""
    try:
        status = path.stat()
        return _read(path, status.st_mtime_ns, status.st_size)
    except (OSError, EOFError, zlib.error, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


@lru_cache(maxsize=32)
def _read(path: Path, changed_ns: int, size_bytes: int) -> dict[int, Flight]:
    """The last two arguments make a changed file miss the cache."""
    name = path.name.lower()
    reader = {".ulg": _read_ulog, ".tlog": _read_tlog}.get(Path(name.removesuffix(".gz")).suffix)
    if reader is None or not path.is_file():
        raise InputError("expected a .ulg, .tlog, .ulg.gz or .tlog.gz file")
    content = bytearray()
    with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
        while chunk := file.read(2**24):
            content += chunk
            if max(size_bytes, len(content)) > MAX_LOG_BYTES:
                raise InputError(f"a log may have at most {MAX_LOG_BYTES // 2**30} GiB, unpacked")
    return reader(content)


def _read_ulog(content: bytearray) -> dict[int, Flight]:
    topics = ["vehicle_global_position", *_GPS_TOPICS, "battery_status"]
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # pyulog prints what it skips
            log = ULog(io.BytesIO(content), topics)
        tables = sorted(log.data_list, key=lambda table: (topics.index(table.name), table.multi_id))
        sources = (_ulog_places(table.data) for table in tables if table.name != "battery_status")
        flight = Flight(next(filter(None, sources), []))
        for table in tables:
            if table.name == "battery_status":
                rows = _rows(table.data, "remaining", "connected")
                flight.charges += [(at_s, table.multi_id, share if on else -1.0) for at_s, share, on in rows]
    except Exception as error:  # a damaged log fails in many ways
        raise InputError(f"not a readable ULog file: {error}") from None
    if not flight.places:
        has_gps = any(table.name in _GPS_TOPICS for table in tables)
        raise InputError("the log has no position" + (": its GPS never had a 3-D fix" if has_gps else ""))
    flight.charges.sort()
    return {log.initial_parameters.get("MAV_SYS_ID", 1): flight}


def _ulog_places(table: dict[str, Any]) -> list[tuple[float, Place]]:
    """From the estimator or from raw GPS, which was logged as integers until PX4 1.14."""
    names = (
        ("latitude_deg", "longitude_deg", "altitude_msl_m")
        if "latitude_deg" in table
        else ("lat", "lon", "alt")
    )
    per_deg, per_m = (1e7, 1e3) if table[names[0]].dtype.kind == "i" else (1, 1)
    good = table.get("fix_type", _GPS_3D_FIX) >= _GPS_3D_FIX
    good &= (table.get("lat_lon_valid", 1) > 0) & (table.get("alt_valid", 1) > 0) & (table["timestamp"] > 0)
    rows = _rows({name: table[name][good] for name in ("timestamp", *names)}, *names)
    places = ((at_s, Place(lat / per_deg, lon / per_deg, alt / per_m)) for at_s, lat, lon, alt in rows)
    return sorted((at_s, place) for at_s, place in places if place.valid)


def _rows(table: dict[str, Any], *names: str) -> Iterator[tuple[Any, ...]]:
    return zip((table["timestamp"] / 1e6).tolist(), *(table[name].tolist() for name in names), strict=True)


def _read_tlog(content: bytearray) -> dict[int, Flight]:
    if not _FRAME_START.match(content, _STAMP_BYTES):
        raise InputError("not a MAVLink telemetry log")
    flights: dict[int, Flight] = defaultdict(Flight)
    clocks: dict[int, Clock] = defaultdict(Clock)
    placed_s: dict[int, float] = {}
    for recorded_s, message in _tlog_messages(content):
        system_id = message.get_srcSystem()
        flight, clock = flights[system_id], clocks[system_id]
        if (charge := charge_in(message)) is not None:  # it bears no time of the vehicle's
            since_s = max(0.0, recorded_s - placed_s.get(system_id, recorded_s))
            flight.charges.append((clock.time_s + since_s, *charge))
        elif clock.advance(message.time_boot_ms / 1e3, recorded_s):
            placed_s[system_id] = recorded_s
            if (place := place_in(message)).valid:
                flight.places.append((clock.time_s, place))
    for flight in flights.values():
        flight.charges.sort(key=lambda charge: charge[0])
    if located := {system_id: flight for system_id, flight in flights.items() if flight.places}:
        return located
    raise InputError("the log has no position: no GLOBAL_POSITION_INT with a fix")


def _tlog_messages(content: bytearray) -> Iterator[tuple[float, Message]]:
    """Each frame follows its big-endian time in microseconds. Only the wanted ones are decoded."""
    codec, start = new_codec(), _STAMP_BYTES
    while (match := _FRAME_START.search(content, start)) and match.start() + 8 <= len(content):
        start = match.start()
        if content[start] == mavlink.PROTOCOL_MARKER_V1:
            overhead, message_id = 8, content[start + 5]
        else:
            signed = content[start + 2] & mavlink.MAVLINK_IFLAG_SIGNED
            overhead = 12 + signed * mavlink.MAVLINK_SIGNATURE_BLOCK_LEN
            message_id = int.from_bytes(content[start + 7 : start + 10], "little")
        end = start + overhead + content[start + 1]
        if message_id in _WANTED:
            with contextlib.suppress(mavlink.MAVError):
                if from_autopilot(message := codec.decode(content[start:end])):
                    yield int.from_bytes(content[start - _STAMP_BYTES : start], "big") / 1e6, message
        start = end + _STAMP_BYTES
