"""Converts between places on the Earth and the shared east-north-up frame.

Heights are above sea level on both sides. The geoid is as good as parallel to the ellipsoid over a fleet.
"""

import math
from typing import NamedTuple

import pymap3d

from aerial_fl.scenario import Position
from aerial_fl.scenario.vehicles import OriginSettings

MAX_RANGE_M = 100_000
"""A vehicle further from the origin than this means that the origin is wrong."""


class Place(NamedTuple):
    latitude_deg: float
    longitude_deg: float
    altitude_m: float

    @property
    def valid(self) -> bool:
        """Receivers without a fix send zeros, NaN or the largest integer."""
        on_earth = abs(self.latitude_deg) <= 90 and abs(self.longitude_deg) <= 180
        return on_earth and abs(self.altitude_m) <= MAX_RANGE_M and self[:2] != (0, 0)


def to_shared(origin: OriginSettings, place: Place) -> Position:
    east_m, north_m, up_m = pymap3d.geodetic2enu(*place, *_place_of(origin))
    return (float(east_m), float(north_m), float(up_m))


def to_place(origin: OriginSettings, position_m: Position) -> Place:
    return Place(*map(float, pymap3d.enu2geodetic(*position_m, *_place_of(origin))))


def out_of_range(origin: OriginSettings, position_m: Position) -> str:
    """What to do about a position that is too far from the origin, or nothing if it is not."""
    distance_m = math.hypot(*position_m)
    if distance_m <= MAX_RANGE_M:
        return ""
    place = to_place(origin, position_m)
    return (
        f"is {distance_m / 1000:.0f} km from the origin; "
        f"set `origin` near latitude_deg {place.latitude_deg:.6f}, "
        f"longitude_deg {place.longitude_deg:.6f}, altitude_m {place.altitude_m:.0f}"
    )


def _place_of(origin: OriginSettings) -> Place:
    return Place(origin.latitude_deg, origin.longitude_deg, origin.altitude_m)
