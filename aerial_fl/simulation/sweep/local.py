"""Carries out jobs in worker processes on this machine.

The standard pools fail every job when one worker dies, and cannot end a busy worker. They also import the
caller's script again, which a notebook does not have.
"""

import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe, wait

import joblib

from aerial_fl.simulation.sweep.job import ONE_THREAD, Failure, Job

_START = f"import sys; sys.path[:] = sys.argv[3:]; from {__package__}.worker import main; main()"
"""A worker imports from exactly the places that the driver does."""


class _Worker:
    """It leads a session of its own, so Ctrl-C reaches only the driver, which then ends it."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        lifeline, self._lifeline = Pipe(duplex=False)
        with theirs, lifeline:
            descriptors = theirs.fileno(), lifeline.fileno()
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *map(str, descriptors), *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
                env=os.environ | ONE_THREAD,
                start_new_session=True,
            )
        self.alive = True

    def fileno(self) -> int:
        return self._connection.fileno()

    def begin(self, job: Job) -> None:
        self.job = job
        with suppress(ConnectionError):  # `answer` tells of its death
            self._connection.send_bytes(job.model_dump_json().encode())

    def answer(self) -> Failure | None:
        try:
            answer = self._connection.recv_bytes()
        except (EOFError, ConnectionError):
            self.end()
            code = self._process.returncode
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            return Failure(message=f"its worker process died ({cause})")
        return Failure.model_validate_json(answer) if answer else None

    def end(self) -> None:
        """A run survives being killed at any moment, so there is nothing to wait for."""
        if self.alive:
            self.alive = False
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._connection.close()
            self._lifeline.close()


def run_locally(
    jobs: Sequence[Job], workers: int | None
) -> Generator[tuple[Job, Failure | None], None, None]:
    """Yield each job as it ends. Closing the generator ends every worker."""
    waiting, count = deque(jobs), workers or joblib.cpu_count()
    pool: list[_Worker] = []
    try:
        while waiting or pool:
            while waiting and len(pool) < count:
                pool.append(_Worker())
                pool[-1].begin(waiting.popleft())
            ready = wait([worker.fileno() for worker in pool])
            worker = next(worker for worker in pool if worker.fileno() in ready)
            ended = worker.job, worker.answer()
            if worker.alive and waiting:
                worker.begin(waiting.popleft())
            else:
                worker.end()
                pool.remove(worker)
            yield ended
    finally:
        for worker in pool:
            worker.end()
