"""Opens the user's own data, whichever format it has."""

from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.learning.data.arrays import Classes
from aerial_fl.learning.data.images import ImageFolder
from aerial_fl.learning.data.npz import NpzFile, npz_keys
from aerial_fl.scenario.data import DataSettings
from aerial_fl.scenario.mistakes import suggestion

Files = ImageFolder | NpzFile

PART_NAMES = {"train": ("train",), "validation": ("val", "valid", "validation"), "test": ("test",)}


def open_part(key: str, path: Path, part: str, settings: DataSettings, classes: Classes) -> Files | None:
    """The `train`, `validation` or `test` part of data that comes in such parts, if it has that one."""
    if not path.exists():
        neighbours = [other.name for other in path.parent.glob("*")]
        raise InputError(f"{key}: {path}: no such file or folder{suggestion(path.name, neighbours)}")
    for name in PART_NAMES[part]:
        if not path.is_dir():
            if npz_keys(path, name):
                return NpzFile(path, name, classes)
        elif (path / name).is_dir() and _has_parts(path):
            return ImageFolder(path / name, settings, classes)
    return None


def open_files(key: str, path: Path, part: str, settings: DataSettings, classes: Classes) -> Files:
    """That part if there is one, or else all of the data."""
    if found := open_part(key, path, part, settings, classes):
        return found
    return ImageFolder(path, settings, classes) if path.is_dir() else NpzFile(path, "", classes)


def _has_parts(folder: Path) -> bool:
    """A `train` folder that holds pictures of trains is a class."""
    return any(inner.is_dir() and not inner.name.startswith(".") for inner in folder.glob("train/*"))
