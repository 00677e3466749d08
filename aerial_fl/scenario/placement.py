"""Settings for moving the drones to where they are harder to overhear."""

from pydantic import Field

from aerial_fl.scenario.section import NonNegative, Section


class PlacementSettings(Section):
    radius_m: NonNegative = Field(
        0, description="How far a drone may be moved horizontally; 0 holds it still."
    )
    min_altitude_m: float = Field(40, description="Lowest goal, above the origin.")
    max_altitude_m: float = Field(120, description="Highest goal.")
