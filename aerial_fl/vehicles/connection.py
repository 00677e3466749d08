"""Reads connection strings, which are written as for pymavlink and MAVProxy."""

import re
from dataclasses import dataclass
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.scenario import Scenario
from aerial_fl.scenario.vehicles import VehicleLink

DEFAULT_BAUD = 57600
_FORMS = "udpin:ADDRESS:PORT, udpout:HOST:PORT, tcp:HOST:PORT or /dev/DEVICE[,BAUD]"
_NETWORK = re.compile(r"(udpin|udp|udpout|tcp):([A-Za-z0-9][A-Za-z0-9._-]{0,252}):([0-9]{1,5})")
_SERIAL = re.compile(r"(/[^,\0]+)(?:, *([1-9][0-9]{2,7}))?")


@dataclass(frozen=True, slots=True)
class Connection:
    kind: str
    """`udpin`, `udpout`, `tcp` or `serial`."""
    address: str
    """A host, or a device's path."""
    number: int
    """The port, or the baud rate."""

    def __str__(self) -> str:
        return self.address if self.kind == "serial" else f"{self.kind}:{self.address}:{self.number}"

    @property
    def resource(self) -> str:
        """Equal for connections that cannot be open twice."""
        return str(Path(self.address).resolve()) if self.kind == "serial" else str(self)


def parse_connection(text: str, key: str) -> Connection:
    if (match := _NETWORK.fullmatch(text.strip())) and 0 < int(match[3]) < 2**16:
        host = "127.0.0.1" if match[2] == "localhost" else match[2]
        return Connection("udpin" if match[1] == "udp" else match[1], host, int(match[3]))
    if match := _SERIAL.fullmatch(text.strip()):
        return Connection("serial", match[1], int(match[2] or DEFAULT_BAUD))
    raise InputError(f"{key}: {text!r:.120} is not a connection; write {_FORMS}")


def connection_of(scenario: Scenario, link: VehicleLink, key: str) -> Connection:
    """The vehicle's own connection, or else the one that all share. `key` is where its link is set."""
    if link.connection is not None:
        return parse_connection(link.connection, f"{key}.connection")
    if scenario.vehicles.connection is not None:
        return parse_connection(scenario.vehicles.connection, "vehicles.connection")
    raise InputError(f"vehicles.connection: set this or {key}.connection, to {_FORMS}")
