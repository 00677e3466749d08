"""One MAVLink link: a thread that drains its port, sorts messages by system and sends what pilots decide."""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace

from aerial_fl.scenario import Position
from aerial_fl.vehicles.base import Fix
from aerial_fl.vehicles.dialect import Message, from_autopilot, greeting, mavlink, new_codec
from aerial_fl.vehicles.pilots import Observer
from aerial_fl.vehicles.ports import READ_TIMEOUT_S, Address, Port

_RETRY_S = 1.0


class Link:
    """Runs while it is entered. The port stays its owner's to close."""

    def __init__(self, port: Port, pilots: Sequence[Observer]) -> None:
        self.lock = threading.Lock()
        """Guards the pilots and their telemetry."""
        self._port = port
        self._pilots = {pilot.telemetry.system_id: pilot for pilot in pilots}
        self._codec = new_codec()
        self._routes: dict[int, tuple[Address | None, bool]] = {}
        """For each system heard: where from, and whether in MAVLink 1."""
        self._error = ""
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="mavlink", daemon=True)

    def __enter__(self) -> "Link":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join()

    def trouble(self, system_id: int) -> str:
        """What the link knows about why this system is silent. Hold the lock."""
        if self._error or system_id in self._routes or not self._routes:
            return self._error
        return f"the link carries only system {', '.join(map(str, sorted(self._routes)))}; check system_id"

    def _run(self) -> None:
        greet_s = command_s = 0.0
        while not self._stop.is_set():
            try:
                data, peer = self._port.read()
                now_s = time.monotonic()
                if data:
                    self._receive(data, peer, now_s)
                    greet_s = now_s + _RETRY_S
                elif now_s >= greet_s:  # UDP servers and USB ports say nothing until they are spoken to
                    self._send(greeting(), None, mavlink1=False)
                    greet_s = now_s + _RETRY_S
                if now_s >= command_s:
                    self._command(now_s)
                    command_s = now_s + READ_TIMEOUT_S
            except OSError as error:
                self._error = f"the link is down: {error.strerror or error}"
                self._port.reset()
                with self.lock:  # what cannot be sent is lost, but trips must still time out
                    for pilot in self._pilots.values():
                        pilot.command(time.monotonic())
                self._stop.wait(_RETRY_S)

    def _receive(self, data: bytes, peer: Address | None, now_s: float) -> None:
        # Datagrams stand alone, so a cut one must not swallow the start of the next.
        messages = (new_codec() if peer else self._codec).parse_buffer(data) or ()
        with self.lock:
            self._error = ""
            for message in filter(from_autopilot, messages):
                system_id = message.get_srcSystem()
                self._routes[system_id] = (peer, message.get_msgbuf()[0] == mavlink.PROTOCOL_MARKER_V1)
                if pilot := self._pilots.get(system_id):
                    pilot.telemetry.receive(message, now_s)

    def _command(self, now_s: float) -> None:
        with self.lock:
            commands = [(system_id, pilot.command(now_s)) for system_id, pilot in self._pilots.items()]
        for system_id, message in commands:
            if message is not None:
                self._send(message, *self._routes[system_id])

    def _send(self, message: Message, peer: Address | None, mavlink1: bool) -> None:
        self._port.write(message.pack(self._codec, force_mavlink1=mavlink1), peer)
        self._codec.seq = (self._codec.seq + 1) % 256


class LinkSource:
    """One vehicle on a link."""

    live = True

    def __init__(self, link: Link, pilot: Observer) -> None:
        self._link = link
        self._pilot = pilot

    def read(self, time_s: float) -> Fix:
        with self._link.lock:
            fix = self._pilot.fix(time.monotonic())
            trouble = "" if fix.position_m else self._link.trouble(self._pilot.telemetry.system_id)
        return replace(fix, problem=f"{fix.problem} ({trouble})") if trouble else fix

    def go_to(self, goal_m: Position) -> None:
        with self._link.lock:
            self._pilot.go_to(goal_m, time.monotonic())
