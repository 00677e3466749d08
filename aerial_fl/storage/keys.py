"""Key files: the fog's, with every drone's key, and one a drone, with only its own."""

import fcntl
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from aerial_fl.errors import InputError
from aerial_fl.protocol.sealing import new_key
from aerial_fl.scenario.drones import safe_name
from aerial_fl.storage.files import write_atomically, writing

FOG_FILE = "fog.key"
WORLD_FILE = "world.key"
"""In a simulation, the key of the topics that only the simulated world uses."""

Keys = dict[str, bytes]


class _KeyFile(BaseModel):
    format_version: Literal[1] = 1
    keys: dict[str, Annotated[str, Field(pattern="^[0-9a-f]{64}$")]]
    revoked: list[str] = []


def drone_file(drone_id: str) -> str:
    return f"{safe_name(drone_id)}.key"


def read_keys(path: Path) -> Keys:
    return {name: bytes.fromhex(key) for name, key in _read(path).keys.items()}


def read_drone_key(folder: Path, drone_id: str) -> bytes:
    path = folder / drone_file(drone_id)
    keys = read_keys(path)
    if drone_id not in keys:
        raise InputError(f"{path} does not hold the key of {drone_id}")
    return keys[drone_id]


def provision(folder: Path, drone_ids: Iterable[str], *, renew: Iterable[str] = ()) -> list[str]:
    """Give a key to each new drone, and to those in `renew`. Returns their ids."""
    _make_private(folder)
    with _one_writer(folder):
        ring = _read(folder / FOG_FILE) if (folder / FOG_FILE).exists() else _KeyFile(keys={})
        renewed, known = set(renew), {*ring.keys, *ring.revoked}
        made = [drone_id for drone_id in drone_ids if drone_id in renewed or drone_id not in known]
        for drone_id in made:
            ring.keys[drone_id] = new_key().hex()
            _write(folder / drone_file(drone_id), _KeyFile(keys={drone_id: ring.keys[drone_id]}))
        ring.revoked = [drone_id for drone_id in ring.revoked if drone_id not in ring.keys]
        _write(folder / FOG_FILE, ring)
    return made


def revoke(folder: Path, drone_id: str) -> None:
    with _one_writer(folder):
        ring = _read(folder / FOG_FILE)
        if ring.keys.pop(drone_id, None) is None:
            raise InputError(f"{folder / FOG_FILE} holds no key for {drone_id!r}")
        ring.revoked.append(drone_id)
        _write(folder / FOG_FILE, ring)
        (folder / drone_file(drone_id)).unlink(missing_ok=True)


def state_folder(run_id: str) -> Path:
    """Where a simulation over ROS 2 keeps its keys until it completes."""
    home = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (home if home.is_absolute() else Path.home() / ".local/state") / "aerial_fl" / run_id


def provision_simulation(run_id: str, drone_ids: Iterable[str]) -> None:
    folder = state_folder(run_id)
    provision(folder, drone_ids)
    # A new one at each start, so that nothing from before an interruption can be replayed.
    _write(folder / WORLD_FILE, _KeyFile(keys={"world": new_key().hex()}))


def forget_simulation(run_id: str) -> None:
    shutil.rmtree(state_folder(run_id), ignore_errors=True)


def _make_private(folder: Path) -> None:
    with writing(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o022:
        raise InputError(f"other users can write to {folder}; keep keys in a folder of their own (chmod 700)")


@contextmanager
def _one_writer(folder: Path) -> Iterator[None]:
    """Wait for any other command that is changing these keys, which could else undo a revocation."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; `aerial-fl keys create` makes keys") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _read(path: Path) -> _KeyFile:
    try:
        if stat.S_IMODE(path.stat().st_mode) & 0o077:
            raise InputError(f"{path} is open to other users; make it owner-only with chmod 600")
        return _KeyFile.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; `aerial-fl keys create` makes keys") from None
    except ValidationError:  # its text would quote the keys
        raise InputError(f"{path} is not a key file of format version 1") from None


def _write(path: Path, ring: _KeyFile) -> None:
    write_atomically(path, ring.model_dump_json(indent=2).encode() + b"\n", mode=0o600)
