"""Decides which commands a vehicle gets, from its telemetry. It does no I/O."""

import logging
import math
from dataclasses import replace

from aerial_fl.scenario import Position, Scenario
from aerial_fl.vehicles import dialect
from aerial_fl.vehicles.base import Fix
from aerial_fl.vehicles.dialect import Message
from aerial_fl.vehicles.frame import to_place
from aerial_fl.vehicles.telemetry import STATE_STALE_AFTER_S, Telemetry

MIN_HEIGHT_M = 3.0
"""No vehicle is sent lower than this above its home."""
_ARRIVED_M = 0.7
_ARRIVED_M_S = 0.5
_PROGRESS_M = 0.25
_REPEAT_S = 1.0

_log = logging.getLogger(__name__)


class Trip:
    """Watches the position, since an accepted command only means that the mode changed."""

    def __init__(self, goal_m: Position, now_s: float) -> None:
        self.goal_m = goal_m
        self.progress_s = now_s
        """When the vehicle last came closer."""
        self.commands_sent = 0
        self._closest_m = math.inf

    def arrived(self, position_m: Position | None, speed_m_s: float, now_s: float) -> bool:
        distance_m = math.dist(position_m, self.goal_m) if position_m else math.inf
        if distance_m < self._closest_m - _PROGRESS_M:
            self._closest_m, self.progress_s = distance_m, now_s
        return distance_m <= _ARRIVED_M and speed_m_s <= _ARRIVED_M_S


class Observer:
    """Commands nothing."""

    def __init__(self, scenario: Scenario, telemetry: Telemetry) -> None:
        self.telemetry = telemetry
        self._scenario = scenario

    def fix(self, now_s: float) -> Fix:
        return self.telemetry.tracker.fix(now_s)

    def go_to(self, goal_m: Position, now_s: float) -> None:
        pass

    def command(self, now_s: float) -> Message | None:
        """What to send now. It is asked several times a second."""
        return None


class _Mover(Observer):
    _trip: Trip | None = None
    _sent_s = -math.inf

    def fix(self, now_s: float) -> Fix:
        fix = super().fix(now_s)
        if self._trip is None:
            return fix
        return replace(fix, settled=False, problem=fix.problem or "flying to its goal")

    def _reposition(self, trip: Trip) -> Message:
        trip.commands_sent += 1
        goal = to_place(self._scenario.origin, trip.goal_m)
        return dialect.reposition(self.telemetry.system_id, goal, self._scenario.fleet.speed_m_s)


class Guide(_Mover):
    """Repositions someone else's vehicle while it hovers in Hold mode. A goal is never kept for later."""

    _TRIES = 3
    _STALLED_S = 20.0
    _TERRAIN_M = 30.0
    _answered = 0
    _located_s = math.inf

    def fix(self, now_s: float) -> Fix:
        """Positions come more often than the mode, and a goal that came before the mode would be dropped."""
        fix = super().fix(now_s)
        if fix.position_m is None or self.telemetry.state_known(now_s):
            return fix
        self._located_s = min(self._located_s, now_s)
        return replace(fix, settled=False) if now_s - self._located_s < STATE_STALE_AFTER_S else fix

    def go_to(self, goal_m: Position, now_s: float) -> None:
        self._trip = None
        position_m = self.fix(now_s).position_m
        if not self.telemetry.state_known(now_s):
            self._give_up("its link must stream HEARTBEAT and EXTENDED_SYS_STATE")
            return
        if position_m is None or not self.telemetry.holding(now_s):
            self._give_up("it is not hovering in Hold mode with a position, or is in a failsafe")
            return
        # A wrong `origin.altitude_m` must not send a real aircraft into the ground or the clouds.
        height_m = self.telemetry.height_m + goal_m[2] - position_m[2]
        if not MIN_HEIGHT_M <= height_m <= self._scenario.placement.max_altitude_m + self._TERRAIN_M:
            self._give_up(f"the goal is {height_m:.0f} m above its home; check origin.altitude_m")
            return
        self._trip, self._answered = Trip(goal_m, now_s), self.telemetry.repositions_answered

    def command(self, now_s: float) -> Message | None:
        trip, telemetry = self._trip, self.telemetry
        if trip is None:
            return None
        answered = telemetry.repositions_answered > self._answered
        if trip.arrived(self.fix(now_s).position_m, telemetry.speed_m_s, now_s):
            self._trip = None
        elif not telemetry.holding(now_s):
            self._give_up("it has left Hold mode, or is in a failsafe")
        elif now_s - trip.progress_s > self._STALLED_S:
            self._give_up("it comes no closer")
        elif not answered and trip.commands_sent < self._TRIES and now_s - self._sent_s >= _REPEAT_S:
            self._sent_s = now_s
            return self._reposition(trip)
        return None

    def _give_up(self, reason: str) -> None:
        self._trip = None
        _log.warning("System %d is not flown to its goal: %s", self.telemetry.system_id, reason)


class Pilot(_Mover):
    """Flies a simulator that we started: arms, takes off, holds its station or goal, and lands."""

    _STALLED_S = 90.0
    _RESEND_AFTER_S = 4.0

    def __init__(self, scenario: Scenario, telemetry: Telemetry, station_m: Position, now_s: float) -> None:
        super().__init__(scenario, telemetry)
        self.failure = ""
        self.landing = False
        self._trip = Trip(station_m, now_s)
        self._airborne = False
        self._takeoff_by_s = now_s + scenario.timing.start_timeout_s
        self._heard_s = now_s

    def fix(self, now_s: float) -> Fix:
        fix = super().fix(now_s)
        return fix if self._airborne else replace(fix, problem="PX4 is starting and taking off")

    def go_to(self, goal_m: Position, now_s: float) -> None:
        self._trip = Trip(goal_m, now_s)

    def command(self, now_s: float) -> Message | None:
        if now_s - self._sent_s < _REPEAT_S:
            return None
        if self.landing:
            needed = self.telemetry.armed and self.telemetry.mode != "land"
            message = dialect.land(self.telemetry.system_id) if needed else None
        else:
            message = self._fly(now_s) if self._airborne else self._take_off(now_s)
        if message is not None:
            self._sent_s = now_s
        return message

    def _take_off(self, now_s: float) -> Message | None:
        telemetry = self.telemetry
        position_m = self.fix(now_s).position_m
        if now_s > self._takeoff_by_s:
            self.failure = (
                f"it did not {'take off' if telemetry.armed else 'arm'} within timing.start_timeout_s"
            )
        elif position_m is None or not telemetry.has_home:
            return None
        elif not telemetry.armed:
            return dialect.arm(telemetry.system_id)  # refused until the estimator has settled
        elif telemetry.in_air and telemetry.height_m > MIN_HEIGHT_M / 2:
            assert self._trip is not None
            self._airborne, self._heard_s, self._trip.progress_s = True, now_s, now_s
        elif telemetry.mode != "takeoff":
            home_m = to_place(self._scenario.origin, position_m).altitude_m - telemetry.height_m
            return dialect.take_off(telemetry.system_id, home_m + MIN_HEIGHT_M)
        return None

    def _fly(self, now_s: float) -> Message | None:
        trip, position_m = self._trip, self.fix(now_s).position_m
        if position_m is not None:
            self._heard_s = now_s
        if not self.telemetry.armed:
            self.failure = "it came down and disarmed"
        elif now_s - self._heard_s > self._STALLED_S:
            self.failure = "it stopped sending positions"
        elif trip is None or trip.arrived(position_m, self.telemetry.speed_m_s, now_s):
            self._trip = None
        elif now_s - trip.progress_s > self._STALLED_S:
            self.failure = "it comes no closer to ({:.0f}, {:.0f}, {:.0f}) m".format(*trip.goal_m)
        elif not trip.commands_sent or now_s - max(trip.progress_s, self._sent_s) > self._RESEND_AFTER_S:
            return self._reposition(trip)
        return None
