"""Keeps a live vehicle's latest reports, and knows when they are too old. It does no I/O."""

import math

from aerial_fl.scenario import Position, Scenario
from aerial_fl.vehicles.base import Fix
from aerial_fl.vehicles.frame import MAX_RANGE_M, Place, out_of_range, to_shared

CHARGE_STALE_AFTER_S = 10.0
"""Batteries report rarely, PX4's every 2 s."""
_REORDERED_S = 1.0
_FASTEST_SIMULATION = 100


class Clock:
    """Time since a vehicle's first report, by its own clock where that can be believed."""

    def __init__(self) -> None:
        self.time_s = 0.0
        self._last: tuple[float, float] | None = None

    def advance(self, stamp_s: float, now_s: float) -> bool:
        """Take a report's stamp and its time of arrival. False means that a newer report overtook it."""
        if self._last is not None:
            step_s, waited_s = stamp_s - self._last[0], max(0.0, now_s - self._last[1])
            if -_REORDERED_S < step_s < 0:
                return False
            # Otherwise the vehicle rebooted, had its clock set, or does not stamp its reports.
            believable = 0 < step_s <= _FASTEST_SIMULATION * (waited_s + 1)
            self.time_s += step_s if believable else waited_s
        self._last = (stamp_s, now_s)
        return True


class Batteries:
    """The charge of a vehicle with any number of batteries, which is that of its emptiest."""

    def __init__(self) -> None:
        self._reports: dict[int | str, tuple[float, float]] = {}

    def report(self, battery: int | str, share: float, now_s: float) -> None:
        """A share outside 0 to 1, or NaN, says that the battery's charge is unknown."""
        if 0 <= share <= 1:
            self._reports[battery] = (share, now_s)
        else:
            self._reports.pop(battery, None)

    def share(self, now_s: float) -> float | None:
        fresh = (share for share, at_s in self._reports.values() if now_s - at_s <= CHARGE_STALE_AFTER_S)
        return min(fresh, default=None)


class Tracker:
    """All times named `now_s` are wall times, from any one monotonic clock."""

    def __init__(self, scenario: Scenario, name: str, *, needs_charge: bool, now_s: float) -> None:
        self.batteries = Batteries()
        self._origin = scenario.origin
        self._stale_after_s = scenario.vehicles.stale_after_s
        self._name = name
        self._needs_charge = needs_charge
        self._wait_until_s = now_s + scenario.vehicles.wait_s
        self._clock = Clock()
        self._where: Place | Position | None = None
        self._heard_s: float | None = None

    def report(self, where: Place | Position | None, stamp_s: float, now_s: float) -> None:
        """Take a place on the Earth, a position in the shared frame, or word that the vehicle has no fix."""
        if not self._clock.advance(stamp_s, now_s):
            return
        if isinstance(where, Place):
            valid = where.valid
        else:
            valid = where is not None and math.hypot(*where) <= MAX_RANGE_M
        self._where, self._heard_s = where if valid else None, now_s

    def fix(self, now_s: float) -> Fix:
        position_m, problem = self._position(now_s)
        share = self.batteries.share(now_s)
        if position_m is not None and (share is not None or not self._needs_charge):
            self._wait_until_s = now_s  # a vehicle is waited for only once
        return Fix(self._clock.time_s, position_m, share, problem, settled=now_s >= self._wait_until_s)

    def _position(self, now_s: float) -> tuple[Position | None, str]:
        if self._heard_s is None:
            return None, f"no position has come from {self._name}"
        if now_s - self._heard_s > self._stale_after_s:
            return None, f"the last position from {self._name} is stale: {now_s - self._heard_s:.0f} s old"
        if self._where is None:
            return None, f"{self._name} reports no valid position"
        position_m = to_shared(self._origin, self._where) if isinstance(self._where, Place) else self._where
        if advice := out_of_range(self._origin, position_m):
            return None, f"the position from {self._name} {advice}"
        return position_m, ""
