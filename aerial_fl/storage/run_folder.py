"""A run folder. `docs/run-folder.md` describes its files."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from aerial_fl.errors import InputError
from aerial_fl.roles.fog.state import Row, Snapshot
from aerial_fl.scenario import Scenario, dump_scenario, load_scenario
from aerial_fl.scenario.differences import differing
from aerial_fl.scenario.drones import safe_name
from aerial_fl.scenario.section import absolute
from aerial_fl.storage.checkpoint import pack_checkpoint, unpack_checkpoint
from aerial_fl.storage.files import write_atomically, writing

FORMAT_VERSION = 1
RUNS = Path("runs")


class RunFolder:
    """`RunFolder(path)` opens one that exists."""

    def __init__(self, path: str | Path) -> None:
        self.path = absolute(path)
        self.model_file = self.path / "model.safetensors"
        self.report_file = self.path / "report.html"
        self.summary_file = self.path / "summary.json"
        self._rounds_file = self.path / "rounds.jsonl"
        self._checkpoint_file = self.path / "checkpoint.safetensors"
        try:
            identity = from_json((self.path / "run.json").read_bytes())
            version, self.id = identity["format_version"], str(identity["id"])
            self.replaced: dict[str, str] = identity.get("replaced", {})
            """The user's Python objects that stand in for parts of the scenario, by their classes' names."""
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{path} is not a run folder: it has no readable run.json") from None
        if version != FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}; this release reads {FORMAT_VERSION}")
        if not self.id.isalnum():
            raise InputError(f"{path}/run.json is damaged")

    @classmethod
    def create(
        cls, scenario: Scenario, path: str | Path | None, name: str, replaced: dict[str, str]
    ) -> "RunFolder":
        """A new folder at `path`, or else under `runs/`. Nothing that exists is overwritten."""
        try:
            path = _claim_new(name) if path is None else absolute(path)
            path.mkdir(parents=True, exist_ok=True)
            if any(path.iterdir()):
                raise InputError(f"{path} is not empty; choose another folder, or resume the run in it")
            (path / "rounds.jsonl").touch(exist_ok=False)
        except OSError as error:
            raise InputError(f"cannot make the run folder {error.filename}: {error.strerror}") from None
        return cls._fill(path, scenario, replaced)

    @classmethod
    def resume(cls, scenario: Scenario, path: str | Path, replaced: dict[str, str]) -> "RunFolder":
        """The run at `path`, if it has this scenario. One that was cut off before it began starts afresh."""
        path = absolute(path)
        first_files = {"rounds.jsonl", "scenario.yaml", ".scenario.yaml.partial", ".run.json.partial"}
        if not path.exists() or (path.is_dir() and not any(path.iterdir())):
            return cls.create(scenario, path, "", replaced)
        rounds_file = path / "rounds.jsonl"
        if rounds_file.exists() and not rounds_file.stat().st_size and first_files >= set(os.listdir(path)):  # noqa: PTH208
            return cls._fill(path, scenario, replaced)
        folder = cls(path)
        dumps = [each.model_dump(mode="json") for each in (folder.scenario, scenario)]
        changes = [f"{key} was {old:.80}, and is now {new:.80}" for key, (old, new) in differing(dumps)]
        if folder.replaced != replaced:
            changes.append(f"the Python objects given were {folder.replaced}, and are now {replaced}")
        if changes:
            raise InputError(f"cannot resume {path} with a different scenario: {'; '.join(changes[:10])}")
        return folder

    @classmethod
    def _fill(cls, path: Path, scenario: Scenario, replaced: dict[str, str]) -> "RunFolder":
        write_atomically(path / "scenario.yaml", dump_scenario(scenario).encode())
        identity = {"format_version": FORMAT_VERSION, "id": secrets.token_hex(8), "replaced": replaced}
        write_atomically(path / "run.json", to_json(identity) + b"\n")
        return cls(path)

    @cached_property
    def scenario(self) -> Scenario:
        return load_scenario(self.path / "scenario.yaml")

    def rounds(self) -> Iterator[Row]:
        """Each whole round, also while the run goes on or after it was cut off."""
        try:
            with self._rounds_file.open("rb") as file:
                yield from (from_json(line) for line in file if line.endswith(b"\n"))
        except (OSError, ValueError) as error:
            raise InputError(f"{self._rounds_file} is damaged: {error}") from None

    def summary(self) -> dict[str, Any] | None:
        """None while the run goes on, or when it was killed."""
        try:
            return from_json(self.summary_file.read_bytes()) if self.summary_file.exists() else None
        except ValueError as error:
            raise InputError(f"{self.summary_file} is damaged: {error}") from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the one process that writes here."""
        with (self.path / "run.json").open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{self.path} is in use by a run that is still going") from None
            yield

    def rewind(self) -> Snapshot | None:
        """The last saved round, if any. What was written of a later one is cut off."""
        snapshot, rounds_bytes = None, 0
        if self._checkpoint_file.exists():
            try:
                snapshot, rounds_bytes = unpack_checkpoint(self._checkpoint_file.read_bytes())
            except ValueError:
                raise InputError(f"{self._checkpoint_file} is damaged") from None
        elif any(row["round"] > 1 for row in self.rounds()):
            raise InputError(f"{self._checkpoint_file} is missing, so this run cannot be resumed")
        if self._rounds_file.stat().st_size < rounds_bytes:
            raise InputError(f"{self._rounds_file} has lost rounds that the checkpoint holds")
        os.truncate(self._rounds_file, rounds_bytes)
        return snapshot

    def save_round(self, record: Row, snapshot: Snapshot) -> None:
        """The round counts once its checkpoint is in place."""
        with writing(self._rounds_file), self._rounds_file.open("ab") as file:
            file.write(to_json(record, inf_nan_mode="null") + b"\n")
            file.flush()
            os.fsync(file.fileno())
            rounds_bytes = file.tell()
        write_atomically(self._checkpoint_file, pack_checkpoint(snapshot, rounds_bytes))

    def save_summary(self, summary: dict[str, Any]) -> None:
        write_atomically(self.summary_file, json.dumps(summary, indent=2, allow_nan=False).encode() + b"\n")

    def save_traceback(self, drone_id: str, text: str) -> None:
        path = self.path / "errors" / f"{safe_name(drone_id)}.txt"
        with writing(path):
            path.parent.mkdir(exist_ok=True)
        write_atomically(path, text.encode())


def _claim_new(name: str) -> Path:
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count(1):
        path = RUNS / (stem if number == 1 else f"{stem}-{number}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return path
