"""Moves bytes over UDP, TCP and serial lines. No port is ever shared with or taken from another program."""

import errno
import socket
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import serial

from aerial_fl.errors import InputError
from aerial_fl.vehicles.connection import Connection

Address = tuple[str, int]
READ_TIMEOUT_S = 0.1
_CONNECT_TIMEOUT_S = 2.0
_CHUNK_BYTES = 65536


class Port(Protocol):
    """Both `read` and `write` raise OSError when the link is down."""

    def read(self) -> tuple[bytes, Address | None]:
        """What arrives within a short wait, and its sender if it is a datagram."""

    def write(self, data: bytes, peer: Address | None) -> None: ...

    def reset(self) -> None:
        """Make the next `read` connect afresh."""

    def close(self) -> None: ...


class UdpPort:
    def __init__(self, local: Address, remote: Address | None = None) -> None:
        """With `remote`, the system lets nobody else's datagrams through."""
        self._remote = remote
        # Without SO_REUSEADDR, a bind fails if anyone has the port, and nobody can take it from us.
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.settimeout(READ_TIMEOUT_S)
        try:
            self.socket.bind(local)
            if remote:
                self.socket.connect(remote)
        except OSError:
            self.socket.close()
            raise

    def read(self) -> tuple[bytes, Address | None]:
        with suppress(TimeoutError, ConnectionRefusedError):  # the latter until the other end is up
            return self.socket.recvfrom(_CHUNK_BYTES)
        return b"", None

    def write(self, data: bytes, peer: Address | None) -> None:
        if address := self._remote or peer:
            with suppress(ConnectionRefusedError):
                self.socket.sendto(data, address)

    def reset(self) -> None:
        """There is no connection to lose."""

    def close(self) -> None:
        self.socket.close()


class TcpPort:
    def __init__(self, remote: Address) -> None:
        self._remote = remote
        self._socket: socket.socket | None = None

    def read(self) -> tuple[bytes, None]:
        if self._socket is None:
            self._socket = socket.create_connection(self._remote, _CONNECT_TIMEOUT_S)
            self._socket.settimeout(READ_TIMEOUT_S)
        with suppress(TimeoutError):
            if data := self._socket.recv(_CHUNK_BYTES):
                return data, None
            raise ConnectionError("the other end closed it")
        return b"", None

    def write(self, data: bytes, peer: Address | None) -> None:
        if self._socket is not None:
            self._socket.sendall(data)

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None

    reset = close


class SerialPort:
    def __init__(self, device: str, baud: int) -> None:
        self._line = serial.Serial(device, baud, timeout=READ_TIMEOUT_S, write_timeout=1, exclusive=True)

    def read(self) -> tuple[bytes, None]:
        if not self._line.is_open:  # a USB autopilot vanishes while it reboots
            self._line.open()
        return self._line.read(_CHUNK_BYTES), None

    def write(self, data: bytes, peer: Address | None) -> None:
        self._line.write(data)

    def close(self) -> None:
        self._line.close()

    reset = close


def open_port(connection: Connection, key: str) -> Port:
    """TCP connects at its first read, so that its server may start later."""
    try:
        if connection.kind == "serial":
            if Path(connection.address).is_file():
                raise ValueError("it is a file, not a serial device; logs need `vehicles.source: replay`")
            return SerialPort(connection.address, connection.number)
        address = (socket.gethostbyname(connection.address), connection.number)
        if connection.kind == "udpout":
            return UdpPort(("", _own_port(address)), address)
        return UdpPort(address) if connection.kind == "udpin" else TcpPort(address)
    except (OSError, ValueError) as error:
        raise InputError(f"{key}: cannot open {connection}: {_explain(error)}") from None


def _own_port(remote: Address) -> int:
    """Always the same, since PX4 answers only the first port that it ever heard from."""
    return 20_000 + (zlib.crc32(remote[0].encode()) + remote[1]) % 10_000


def _explain(error: Exception) -> str:
    return {
        errno.EADDRINUSE: "the port is already in use; stop that program, or route a copy to a free port",
        errno.EADDRNOTAVAIL: "udpin takes an address of this machine; udpout calls another one",
        errno.EAGAIN: "the device is already in use; stop that program, or route a copy to a UDP port",
        errno.EBUSY: "the device is already in use; stop that program, or route a copy to a UDP port",
        errno.EACCES: "permission denied; for a serial device, join the `dialout` group",
        errno.ENOENT: "no such device",
    }.get(getattr(error, "errno", 0), str(error))
