"""A worker process: it carries out the jobs that arrive on its connection to the driver."""

import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from aerial_fl.simulation.sweep.job import Job, carry_out


def _end_with_driver(lifeline: int) -> None:
    """The driver never writes to this pipe, so the read returns when it is gone, even by SIGKILL."""
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    connection, lifeline = Connection(int(sys.argv[1])), int(sys.argv[2])
    threading.Thread(target=_end_with_driver, args=[lifeline], daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            failure = carry_out(Job.model_validate_json(connection.recv_bytes()))
            connection.send_bytes(failure.model_dump_json().encode() if failure else b"")
