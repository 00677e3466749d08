"""Folders of images, with one sub-folder a class."""

import logging
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from aerial_fl.errors import InputError
from aerial_fl.learning.data.arrays import Arrays, Classes, Indices, check_size, unknown_class
from aerial_fl.scenario.data import DataSettings, class_name

FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF")
SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm", ".gif")
_HIDDEN = (".", "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini", "lost+found")

log = logging.getLogger(__name__)


def read_image(path: Path | str | BinaryIO, settings: DataSettings) -> NDArray[np.float32]:
    """[channels, height, width] from 0 to 1, just as training sees this file."""
    return np.divide(_decode(path, settings), 255, dtype=np.float32)


class _File(NamedTuple):
    """One version of a file."""

    path: str
    label: int
    size_bytes: int
    modified_ns: int


class ImageFolder:
    """Each file is decoded once. One that cannot be, such as a half-written one, waits until it changes."""

    def __init__(self, folder: Path, settings: DataSettings, classes: Classes) -> None:
        self.place = folder
        self._settings = settings
        self._classes = classes
        self._pixels: dict[_File, NDArray[np.uint8] | None] = {}
        self._warned: set[str] = set()
        self.input_shape = (3 if settings.image_colour == "rgb" else 1, *settings.image_size_px)

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        names = tuple(name for name, _ in sub_folders(self.place))
        if not names:
            raise InputError(
                f"{self.place}: expected one sub-folder of images a class, but found none; "
                "for MNIST's own files, set data.name"
            )
        return names

    @property
    def labels(self) -> Indices:
        return np.array([file.label for file in self._files], np.int64)

    def take(self, indices: Indices) -> Arrays:
        check_size(self.place, len(indices), self.input_shape)
        files = [self._files[index] for index in indices]
        read = [(pixels, file.label) for file in files if (pixels := self._read(file)) is not None]
        inputs = np.array([pixels for pixels, _ in read], np.float32).reshape(-1, *self.input_shape)
        inputs /= 255
        return Arrays(inputs, np.array([label for _, label in read], np.int64))

    def check(self) -> None:
        if self._files and all(self._read(file) is None for file in self._files):
            raise InputError(f"{self.place}: none of its {len(self._files):,} images can be read")

    def refresh(self) -> bool:
        """Look at the folder again, and say whether it has changed."""
        before, self._files = self._files, self._list()
        if self._files == before:
            return False
        self._pixels = {file: self._pixels[file] for file in self._files if file in self._pixels}
        return True

    @cached_property
    def _files(self) -> list[_File]:
        """A stray class is a mistake at the start, but no reason to stop training in flight."""
        for name in self.class_names:
            if name not in self._classes():
                raise unknown_class(self.place, name, self._classes())
        return self._list()

    def _list(self) -> list[_File]:
        labels = {name: label for label, name in enumerate(self._classes())}
        if any(entry.name.lower().endswith(SUFFIXES) for entry in _entries(self.place)):
            self._warn(f"{self.place}: images that are not in a class's sub-folder are left out")
        files = []
        for name, folder in sub_folders(self.place):
            if name in labels:
                files += sorted(self._walk(folder, labels[name]))
            else:
                self._warn(f"{unknown_class(self.place, name, self._classes())}; its images are left out")
        return files

    def _walk(self, folder: str, label: int) -> Iterator[_File]:
        for entry in _entries(folder):
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(entry.path, label)
            elif not entry.name.lower().endswith(SUFFIXES):
                self._warn(f"{self.place}: files of type {Path(entry.name).suffix!r} are left out")
            elif entry.is_file():
                try:
                    status = entry.stat()
                except FileNotFoundError:  # renamed since it was listed
                    continue
                yield _File(entry.path, label, status.st_size, status.st_mtime_ns)

    def _read(self, file: _File) -> NDArray[np.uint8] | None:
        if file not in self._pixels:
            try:
                self._pixels[file] = _decode(file.path, self._settings)
            except InputError as error:
                self._pixels[file] = None
                self._warn(f"{error}; it is left out")
        return self._pixels[file]

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)


def sub_folders(folder: Path) -> list[tuple[str, str]]:
    """Each one's name and path, in the order of the names."""
    return sorted((class_name(entry.name), entry.path) for entry in _entries(folder) if entry.is_dir())


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if not entry.name.startswith(_HIDDEN)]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None


def _decode(path: Path | str | BinaryIO, settings: DataSettings) -> NDArray[np.uint8]:
    """The picture as a viewer shows it: upright, and white where it is transparent."""
    height, width = settings.image_size_px
    try:
        with Image.open(path, formats=FORMATS) as file:
            file.draft(None, (2 * max(height, width),) * 2)  # a large JPEG decodes faster at a smaller scale
            image = _eight_bits(ImageOps.exif_transpose(file) or file)
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            image = image.convert("RGB" if settings.image_colour == "rgb" else "L")
            image = image.resize((width, height), Image.Resampling.BILINEAR)
    except Exception as error:  # Pillow's decoders raise many kinds
        raise InputError(f"{path}: cannot be read as an image ({error})") from None
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion would clip 16-bit and floating-point images, not scale them."""
    if not image.mode.startswith(("I", "F")):
        return image
    white = 1 if image.mode == "F" else 2**16 - 1
    shades = np.asarray(image) / white
    if not (shades.min() >= 0 and shades.max() <= 1):
        raise ValueError(f"its values must lie between 0 and {white}")
    return Image.fromarray((shades * 255).round().astype(np.uint8))
