"""What every section of a scenario shares: the base class and the kinds of value."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from aerial_fl.scenario.mistakes import section_in


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: object) -> object:
        """A key with nothing after it, as when all lines under it are commented out, takes its default."""
        if not isinstance(value, dict) or {} not in value.values():
            return value
        switched_on = {
            name
            for name, field in cls.model_fields.items()
            if field.default is None and section_in(field.annotation)
        }
        defaulted = cls.model_fields.keys() - switched_on
        return {key: given for key, given in value.items() if given != {} or key not in defaulted}


def resolve_path(path: Path, info: ValidationInfo) -> Path:
    """Make a path absolute, starting from the folder of the file that names it."""
    return ((info.context or {}).get("folder", Path()) / path.expanduser()).resolve()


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
