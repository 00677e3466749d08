"""Samples in NumPy's `.npz` files."""

import logging
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aerial_fl.errors import InputError
from aerial_fl.learning.data.arrays import MAX_BYTES, Arrays, Classes, Indices, check_size, unknown_class
from aerial_fl.scenario.data import MAX_CLASSES, class_name

KEYS = (("x", "y"), ("inputs", "targets"), ("images", "labels"), ("data", "labels"), ("arr_0", "arr_1"))
_CHANNELS = (1, 3, 4)

log = logging.getLogger(__name__)


class _Content(NamedTuple):
    inputs: NDArray[Any]
    labels: NDArray[Any]
    """Class indices or names."""


def npz_keys(path: Path, part: str) -> tuple[str, str] | None:
    """The keys of a part such as `test`, which Keras calls `x_test` and `y_test`. `""` is the whole file."""
    try:
        with zipfile.ZipFile(path) as archive:
            keys = {name.removesuffix(".npy").lower(): name for name in archive.namelist()}
            size_bytes = sum(member.file_size for member in archive.infolist())
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: expected an image folder or a whole .npz file ({error})") from None
    if size_bytes > MAX_BYTES:
        raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES // 2**30} GiB")
    for pattern in (f"{{}}_{part}", f"{part}_{{}}") if part else ("{}",):
        for inputs, labels in (map(pattern.format, pair) for pair in KEYS):
            if inputs in keys and labels in keys:
                return keys[inputs], keys[labels]
    return None


class NpzFile:
    """uint8 inputs are pixels and come out between 0 and 1; other numbers come out as they are."""

    def __init__(self, path: Path, part: str, classes: Classes) -> None:
        self._path = path
        self._part = part
        self.place = path / (part or "unnamed")
        """As if each part were a folder."""
        self._classes = classes
        self._version = self._stat()

    @property
    def class_names(self) -> tuple[str, ...]:
        labels = self._content.labels
        if labels.dtype.kind == "U":
            return tuple(sorted(set(map(class_name, np.unique(labels).tolist()))))
        return tuple(map(str, range(labels.max(initial=0) + 1)))

    @cached_property
    def labels(self) -> Indices:
        return self._indices(self._content.labels)

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self._content.inputs.shape[1:]

    def take(self, indices: Indices) -> Arrays:
        check_size(self._path, len(indices), self.input_shape)
        stored = self._content.inputs
        inputs = np.ascontiguousarray(stored[indices], np.float32)
        if stored.dtype == np.uint8:
            inputs /= 255
        return Arrays(inputs, self.labels[indices])

    def check(self) -> None:
        self._indices(self._content.labels)

    def refresh(self) -> bool:
        """Read the file again if it has changed. While it is half written, the samples stay as they were."""
        version = self._stat()
        if version == self._version:
            return False
        self._version = version
        try:
            content = self._read()
            self._content, self.labels = content, self._indices(content.labels)
        except InputError as error:
            log.warning("%s; its earlier samples stay in use", error)
            return False
        return True

    @cached_property
    def _content(self) -> _Content:
        return self._read()

    def _stat(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns

    def _read(self) -> _Content:
        keys = npz_keys(self._path, self._part)
        try:
            with np.load(self._path, allow_pickle=False) as archive:
                if keys is None:
                    raise ValueError(f"expected the arrays `x` and `y`, but found {archive.files!r:.200}")
                inputs, labels = (np.atleast_1d(archive[key]) for key in keys)
            if len(inputs) != len(labels):
                raise ValueError(f"it has {len(inputs):,} inputs but {len(labels):,} labels")
            return _Content(_clean_inputs(inputs), _clean_labels(labels))
        except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{self._path}: {error}") from None

    def _indices(self, labels: NDArray[Any]) -> Indices:
        classes = self._classes()
        if labels.dtype.kind != "U":
            if labels.max(initial=0) >= len(classes):
                raise InputError(
                    f"{self._path}: holds the label {labels.max()}, but the fleet's class indices end at "
                    f"{len(classes) - 1}; list every class in data.classes"
                )
            if all(map(str.isdecimal, classes)):
                for index in np.unique(labels).tolist():
                    if int(classes[index]) != index:
                        raise InputError(
                            f"{self._path}: the label {index} could be a class's name or its index, which is "
                            f"that of {classes[index]!r}; save the labels as text, or order data.classes"
                        )
            return labels
        index_of = {name: index for index, name in enumerate(classes)}
        names, positions = np.unique(labels, return_inverse=True)
        try:
            return np.array([index_of[class_name(name)] for name in names.tolist()], np.int64)[positions]
        except KeyError as error:
            raise unknown_class(self._path, error.args[0], classes) from None


def _clean_inputs(inputs: NDArray[Any]) -> NDArray[Any]:
    """Images come out as [samples, channels, height, width], with or without channels, first or last."""
    if inputs.dtype.kind not in "buif":
        raise ValueError(f"the inputs must be numbers, not {inputs.dtype}")
    largest = np.finfo(np.float32).max
    if inputs.dtype.kind == "f" and not -largest <= inputs.min(initial=0) <= inputs.max(initial=0) <= largest:
        raise ValueError("the inputs hold NaN or infinity")
    if inputs.ndim in (1, 3):
        return inputs[:, None]
    if inputs.ndim == 4 and inputs.shape[3] in _CHANNELS and inputs.shape[1] not in _CHANNELS:
        return inputs.transpose(0, 3, 1, 2)
    return inputs


def _clean_labels(labels: NDArray[Any]) -> NDArray[Any]:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.dtype.kind in "US" and labels.ndim == 1:
        return np.char.decode(labels, "utf-8") if labels.dtype.kind == "S" else labels
    if labels.dtype.kind in "buif":
        if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
            return labels.argmax(axis=1)
        if labels.ndim == 1 and np.isin(labels, np.arange(MAX_CLASSES)).all():
            return labels.astype(np.int64)
    raise ValueError(
        f"the labels must be class names, one-hot rows, or whole numbers from 0 to {MAX_CLASSES - 1:,}; "
        "other targets need a task.function"
    )
