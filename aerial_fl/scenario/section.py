"""What every section of a scenario shares: the base class and the kinds of value."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from aerial_fl.scenario.yaml_text import Blank


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: object) -> object:
        """A key with nothing after it, as when all lines under it are commented out, takes its default."""
        if not isinstance(value, dict):
            return value
        return {k: v for k, v in value.items() if not (isinstance(v, Blank) and k in cls.model_fields)}


def absolute(path: str | Path, folder: str | Path = "") -> Path:
    """A path as a user typed it, from `folder`. Unlike pathlib, it leaves an unknown `~user` or a loop be."""
    return Path(os.path.realpath(Path(folder, os.path.expanduser(path))))  # noqa: PTH111


def resolve_path(path: Path, info: ValidationInfo) -> Path:
    """Make a path absolute, starting from the folder of the file that names it."""
    return absolute(path, (info.context or {}).get("folder", ""))


Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Position = tuple[Coordinate, Coordinate, Coordinate]
"""East, north and up from the scenario's origin, in metres."""

Positive = Annotated[float, Field(gt=0, le=1e15)]
NonNegative = Annotated[float, Field(ge=0, le=1e15)]
Share = Annotated[float, Field(ge=0, le=1)]
Decibels = Annotated[float, Field(ge=-300, le=300)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Name = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^\P{Cc}+$")]
UserPath = Annotated[Path, AfterValidator(resolve_path)]
