"""A batch's folder. Each run is filed under a digest of all that decides its result."""

import fcntl
import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.scenario import Scenario
from aerial_fl.scenario.section import absolute
from aerial_fl.simulation.sweep.inputs import data_paths, files_under
from aerial_fl.simulation.sweep.job import Job
from aerial_fl.simulation.sweep.task_code import task_files
from aerial_fl.storage.files import write_atomically, writing

LOCK_FILE = ".sweep.lock"
_DIGEST_LENGTH = 16


class Store:
    def __init__(self, path: Path) -> None:
        self.path = absolute(path)
        self._release = version("aerial_fl")
        self._folders = {run.name[-_DIGEST_LENGTH:]: run for run in self.path.glob("runs/*")}
        self._stamps: dict[Path, str] = {}
        self._task_files = cache(task_files)

    def job(self, label: str, scenario: Scenario) -> Job:
        """The label only makes the folder's name readable: equal scenarios share a job."""
        settings = scenario.model_dump_json()
        inputs = (*data_paths(scenario), *self._task_files(scenario.task))
        facts = [self._release, settings, *map(self._stamp, inputs)]
        digest = hashlib.sha256("\n".join(facts).encode()).hexdigest()[:_DIGEST_LENGTH]
        words = re.findall(r"[A-Za-z0-9][\w.]*", label, re.ASCII)
        name = f"{'-'.join(words)[:100] or 'run'}-{digest}"
        folder = self._folders.setdefault(digest, self.path / "runs" / name)
        return Job(scenario_json=settings, folder=folder, inputs=inputs)

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            file = (self.path / LOCK_FILE).open("ab")
        except OSError as error:
            raise InputError(f"cannot make the sweep folder {self.path}: {error.strerror}") from None
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{self.path} is in use by a sweep that is still going") from None
            yield

    def save_traceback(self, folder: Path, text: str) -> Path:
        """Not in the run's folder, which a run that failed early does not have."""
        path = self.path / "errors" / f"{folder.name}.txt"
        with writing(path):
            path.parent.mkdir(exist_ok=True)
        write_atomically(path, text.encode())
        return path

    def _stamp(self, path: Path) -> str:
        """Changes when a file at or under `path` does."""
        if path not in self._stamps:
            files = {file: file.stat() for file in files_under(path) if self.path not in file.parents}
            facts = [(str(file), stat.st_size, stat.st_mtime_ns) for file, stat in files.items()]
            self._stamps[path] = hashlib.sha256(ascii(facts).encode()).hexdigest()
        return self._stamps[path]
