"""MNIST and Fashion-MNIST, in their IDX files."""

import gzip
import hashlib
import math
import struct
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aerial_fl.errors import InputError
from aerial_fl.learning.data.arrays import Arrays, Indices
from aerial_fl.learning.data.download import cache_folder, download
from aerial_fl.scenario.data import DataSettings

CLASS_COUNT = 10
MAX_FILE_BYTES = 2**30
SAMPLE_FOLDER = Path(__file__).parent / "mnist_sample"


@dataclass(frozen=True)
class Publication:
    torchvision_folder: str
    url: str
    pixel_mean: float
    pixel_deviation: float
    sha256: dict[str, str]
    """Of each unpacked file: mirrors pack the same bytes differently."""


PUBLICATIONS = {
    "mnist": Publication(
        "MNIST",
        "https://ossci-datasets.s3.amazonaws.com/mnist",
        0.1307,
        0.3081,
        {
            "train-images-idx3-ubyte": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            "train-labels-idx1-ubyte": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            "t10k-images-idx3-ubyte": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            "t10k-labels-idx1-ubyte": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        },
    ),
    "fashion_mnist": Publication(
        "FashionMNIST",
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
        0.2860,
        0.3530,
        {
            "train-images-idx3-ubyte": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "train-labels-idx1-ubyte": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "t10k-images-idx3-ubyte": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "t10k-labels-idx1-ubyte": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        },
    ),
}


class IdxFiles:
    """The `train` or `t10k` part of a data set. Its images come out standardised."""

    input_shape = (1, 28, 28)
    class_names = tuple(map(str, range(CLASS_COUNT)))

    def __init__(self, settings: DataSettings, part: str) -> None:
        self._settings = settings
        self._name = settings.name.removesuffix("_sample")
        self._publication = PUBLICATIONS[self._name]
        self._part = part

    @cached_property
    def labels(self) -> Indices:
        name = f"{self._part}-labels-idx1-ubyte"
        path = self._find(name)
        content = _unpack(path)
        for other, publication in PUBLICATIONS.items():
            if other != self._name and publication.sha256[name] == hashlib.sha256(content).hexdigest():
                raise InputError(f"{path}: this file belongs to {other}, but data.name is {self._name}")
        labels = _parse(path, content, dimensions=1)
        if labels.max() >= CLASS_COUNT:
            raise InputError(f"{path}: holds the label {labels.max()}, but {self._name} ends at 9")
        return labels.astype(np.int64)

    @cached_property
    def _images(self) -> NDArray[np.uint8]:
        path = self._find(f"{self._part}-images-idx3-ubyte")
        images = _parse(path, _unpack(path), dimensions=3)[:, None]
        if images.shape != (len(self.labels), *self.input_shape):
            raise InputError(
                f"{path}: expected {len(self.labels):,} images of 28 x 28, one a label, "
                f"but found {len(images):,} of {images.shape[2]} x {images.shape[3]}"
            )
        return images

    def take(self, indices: Indices) -> Arrays:
        inputs = self._images[indices].astype(np.float32)
        inputs -= 255 * self._publication.pixel_mean
        inputs /= 255 * self._publication.pixel_deviation
        return Arrays(inputs, self.labels[indices])

    def check(self) -> None:
        self.take(np.arange(1))

    def _find(self, name: str) -> Path:
        if self._settings.name == "mnist_sample":
            return SAMPLE_FOLDER / f"{name}.gz"
        folder = self._settings.path
        if folder is None:
            path = cache_folder() / self._name / name
            if not path.exists():
                download(f"{self._publication.url}/{name}.gz", self._publication.sha256[name], path)
            return path
        for inner in ("", "raw", f"{self._publication.torchvision_folder}/raw"):
            for spelling in (name, name.replace("-idx", ".idx")):
                for path in (folder / inner / spelling, folder / inner / f"{spelling}.gz"):
                    if path.is_file():
                        return path
        problem = f"holds no {name} or {name}.gz" if folder.is_dir() else "is not a folder"
        raise InputError(f"data.path: {folder} {problem}")


def _unpack(path: Path) -> bytes:
    """Goes by the content, since browsers unpack a download and keep its name."""
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(b"\x1f\x8b")
            content = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {error}") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: an IDX file may have at most {MAX_FILE_BYTES // 2**20} MiB")
    return content


def _parse(path: Path, content: bytes, dimensions: int) -> NDArray[np.uint8]:
    header = struct.Struct(f">4s{dimensions}I")
    if len(content) <= header.size or content[:4] != bytes([0, 0, 8, dimensions]):
        raise InputError(f"{path}: not an IDX file of {'labels' if dimensions == 1 else 'images'}")
    shape = header.unpack_from(content)[1:]
    expected = header.size + math.prod(shape)
    if len(content) != expected:
        raise InputError(f"{path}: damaged: it has {len(content):,} bytes, but should have {expected:,}")
    return np.frombuffer(content, np.uint8, offset=header.size).reshape(shape)
