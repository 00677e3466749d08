"""Settings for the learning task and its data."""

import unicodedata
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from aerial_fl.scenario.section import Count, Positive, Section, UserPath, resolve_path

MAX_CLASSES = 10_000

Side = Annotated[int, Field(ge=1, le=4096)]
ClassName = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


def class_name(text: str) -> str:
    """One spelling of accented letters, which macOS and Linux store differently."""
    return unicodedata.normalize("NFC", text)


class DataSettings(Section):
    name: Literal["mnist_sample", "mnist", "fashion_mnist", "files"] = Field(
        "mnist_sample",
        description="The data set. `files`, your image folders or `.npz` files, is the default given a path.",
    )
    path: UserPath | None = Field(
        None,
        description="The data that the drones share out. MNIST and Fashion-MNIST are downloaded if unset.",
    )
    split: Literal["iid", "dirichlet", "shards"] = Field("iid", description="How drones share it out.")
    dirichlet_alpha: Positive = Field(0.5, description="`dirichlet`: smaller gives more unequal labels.")
    shards_per_drone: Count = Field(2, description="`shards`: single-label shards that a drone gets.")
    samples_per_drone: Count | None = Field(
        None, description="Size of a share; by default all is shared out."
    )
    samples_spread: float = Field(0, ge=0, lt=1, description="Drones' counts vary uniformly by this share.")
    validation_samples: Count | None = Field(
        None, description="Shared samples kept back for validation; by default 512, or a tenth if fewer."
    )
    validation_path: UserPath | None = Field(None, description="`files`: the fog's own validation data.")
    test_path: UserPath | None = Field(
        None, description="`files`: the test data; by default a tenth of `path` is kept back."
    )
    classes: tuple[ClassName, ...] = Field(
        (),
        max_length=MAX_CLASSES,
        description="`files`: the classes in order; by default those in `path`, else `validation_path`.",
    )
    image_size_px: tuple[Side, Side] = Field(
        (32, 32), description="Image folders: height and width to resize to, or one number for both."
    )
    image_colour: Literal["rgb", "grey"] = Field("rgb", description="Image folders: three channels or one.")

    @model_validator(mode="before")
    @classmethod
    def _a_path_means_files(cls, value: object) -> object:
        if isinstance(value, dict) and any(map(value.get, ("path", "validation_path", "test_path"))):
            return value | {"name": value.get("name") or "files"}
        return value

    @field_validator("image_size_px", mode="before")
    @classmethod
    def _one_side_means_square(cls, value: object) -> object:
        return (value, value) if isinstance(value, int | str) else value

    @field_validator("classes")
    @classmethod
    def _distinct(cls, classes: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(map(class_name, classes))
        if len(set(names)) < len(names):
            raise ValueError("a class is listed twice")
        return names


class TaskSettings(Section):
    model: Literal["cnn", "small_cnn", "batchnorm_cnn", "mlp", "logistic"] = Field(
        "cnn", description="The built-in model."
    )
    function: str | None = Field(
        None, description="Your own task in its place: `file.py:function` or `package.module:function`."
    )

    @property
    def source(self) -> str:
        """The file or the module of `function`; empty without one."""
        return (self.function or "").rpartition(":")[0]

    @property
    def file(self) -> Path | None:
        return Path(self.source) if self.source.endswith(".py") else None

    @property
    def name(self) -> str:
        return (self.function or "").rpartition(":")[2]

    @field_validator("function")
    @classmethod
    def _resolve_file(cls, value: str | None, info: ValidationInfo) -> str | None:
        if value is None:
            return None
        source, _, name = (part.strip() for part in value.rpartition(":"))
        is_file = source.endswith(".py")
        if not name.isidentifier() or not (is_file or all(map(str.isidentifier, source.split(".")))):
            raise ValueError(
                f"should be `file.py:function` or `package.module:function`, but is {value!r:.80}"
            )
        return f"{resolve_path(Path(source), info) if is_file else source}:{name}"
