"""Opens the user's own data, whichever format it has."""

from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.learning.data.arrays import Classes
from aerial_fl.learning.data.images import ImageFolder, sub_folders
from aerial_fl.learning.data.npz import NpzFile, npz_keys
from aerial_fl.scenario.data import DataSettings
from aerial_fl.scenario.mistakes import suggestion

Files = ImageFolder | NpzFile

PART_NAMES = {
    "train": ("train", "training"),
    "validation": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}


def open_part(key: str, path: Path, part: str, settings: DataSettings, classes: Classes) -> Files | None:
    """The `train`, `validation` or `test` part of data that comes in such parts, if it has that one."""
    if not path.exists():
        neighbours = [other.name for other in path.parent.glob("*")]
        raise InputError(f"{key}: {path}: no such file or folder{suggestion(path.name, neighbours)}")
    if not path.is_dir():
        return next((NpzFile(path, name, classes) for name in PART_NAMES[part] if npz_keys(path, name)), None)
    found, training = _part_folder(path, part), _part_folder(path, "train")
    # A `train` folder that holds pictures of trains is a class.
    return ImageFolder(found, settings, classes) if found and training and sub_folders(training) else None


def open_files(key: str, path: Path, part: str, settings: DataSettings, classes: Classes) -> Files:
    """That part if there is one, or else all of the data."""
    if found := open_part(key, path, part, settings, classes):
        return found
    return ImageFolder(path, settings, classes) if path.is_dir() else NpzFile(path, "", classes)


def _part_folder(path: Path, part: str) -> Path | None:
    return next((Path(inner) for name, inner in sub_folders(path) if name.lower() in PART_NAMES[part]), None)
