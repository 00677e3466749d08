"""Settings for moving the drones to where they are harder to overhear."""

from itertools import combinations

from pydantic import Field, field_validator, model_validator

from aerial_fl.scenario.section import Coordinate, Section

MAX_CORNERS = 200
WANDER_M = 5.0
"""A vehicle that holds its position stays within this distance of it."""

Corner = tuple[Coordinate, Coordinate]


class PlacementSettings(Section):
    radius_m: float = Field(
        0, ge=0, le=1e6, description="How far from its station a drone may be moved; 0 holds it still."
    )
    min_altitude_m: Coordinate = Field(40, description="Lowest goal, above the origin.")
    max_altitude_m: Coordinate = Field(120, description="Highest goal.")
    min_separation_m: float = Field(
        10, ge=0, le=1e6, description="Distance kept from other drones and the fog, on the way too."
    )
    geofence_m: tuple[Corner, ...] = Field(
        (), max_length=MAX_CORNERS, description="Corners (east, north) of a polygon that trips stay within."
    )
    worst_case: bool = Field(
        False, description="Plan for the worst place of each eavesdropper within its `uncertainty_m`."
    )

    @field_validator("geofence_m")
    @classmethod
    def _encloses_an_area(cls, corners: tuple[Corner, ...]) -> tuple[Corner, ...]:
        edges = list(zip(corners, corners[1:] + corners[:1], strict=True))
        for (a, b), (c, d) in combinations(edges, 2):
            if _turn(a, b, c) * _turn(a, b, d) < 0 and _turn(c, d, a) * _turn(c, d, b) < 0:
                raise ValueError("its edges cross; list the corners in order around it")
        if corners and not sum(_turn(corners[0], *edge) for edge in edges):
            raise ValueError("it encloses no area; give at least three corners that are not in line")
        return corners

    @model_validator(mode="after")
    def _has_a_band(self) -> "PlacementSettings":
        if self.min_altitude_m > self.max_altitude_m:
            raise ValueError(
                f"min_altitude_m ({self.min_altitude_m:g}) is above max_altitude_m ({self.max_altitude_m:g})"
            )
        return self


def _turn(a: Corner, b: Corner, c: Corner) -> float:
    """Positive when c lies to the left of the line from a to b."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
