"""The `replay` source: flown missions, each played in model time from its first valid position."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.scenario import Position, Scenario
from aerial_fl.scenario.vehicles import OriginSettings
from aerial_fl.vehicles.base import Fix, Source, Vehicle
from aerial_fl.vehicles.frame import out_of_range, to_shared
from aerial_fl.vehicles.logs import Flight, read_log
from aerial_fl.vehicles.tracker import CHARGE_STALE_AFTER_S, Batteries

_time = itemgetter(0)


class ReplaySource:
    live = False

    def __init__(self, scenario: Scenario, flight: Flight, name: str) -> None:
        self._origin = scenario.origin
        self._stale_after_s = scenario.vehicles.stale_after_s
        self._flight = flight
        self._name = name

    def read(self, time_s: float) -> Fix:
        places = self._flight.places
        start_s, end_s = places[0][0], places[-1][0]
        at_s = start_s + time_s
        if time_s > end_s - start_s:
            return Fix(time_s, None, problem=f"its log {self._name} ended after {end_s - start_s:.1f} s")
        index = bisect_right(places, at_s, key=_time) - 1
        (before_s, before), (after_s, after) = places[index], places[min(index + 1, len(places) - 1)]
        share = self._charge_share(at_s)
        if at_s - before_s > self._stale_after_s:
            problem = f"the last position in {self._name} is stale: {at_s - before_s:.0f} s old"
            return Fix(time_s, None, share, problem)

        position_m = to_shared(self._origin, before)
        if 0 < after_s - before_s <= self._stale_after_s:
            part = (at_s - before_s) / (after_s - before_s)
            pairs = zip(position_m, to_shared(self._origin, after), strict=True)
            east_m, north_m, up_m = (old + part * (new - old) for old, new in pairs)
            position_m = (east_m, north_m, up_m)
        if advice := out_of_range(self._origin, position_m):
            return Fix(time_s, None, share, f"the position in {self._name} {advice}")
        return Fix(time_s, position_m, share)

    def go_to(self, goal_m: Position) -> None:
        """The flight is over and cannot be changed."""

    def _charge_share(self, at_s: float) -> float | None:
        charges, batteries = self._flight.charges, Batteries()
        if charges and 0 < charges[0][0] - at_s <= CHARGE_STALE_AFTER_S:
            at_s = charges[0][0]  # a live vehicle would be waited for until this first report
        first = bisect_left(charges, at_s - CHARGE_STALE_AFTER_S, key=_time)
        for reported_s, battery, share in charges[first : bisect_right(charges, at_s, key=_time)]:
            batteries.report(battery, share, reported_s)
        return batteries.share(at_s)


def check(scenario: Scenario, vehicles: Sequence[Vehicle]) -> None:
    for vehicle in vehicles:
        path, flight = _flight(scenario, vehicle)
        if advice := out_of_range(scenario.origin, to_shared(scenario.origin, flight.places[0][1])):
            raise InputError(f"origin: the start of {path} {advice}")
        if vehicle.needs_charge and not any(0 <= share <= 1 for _, _, share in flight.charges):
            raise InputError(
                f"{path}: the log has no battery charge; give {vehicle.name} `charge_source: model`"
            )


@contextmanager
def connect(scenario: Scenario, vehicles: Sequence[Vehicle], work_dir: Path) -> Iterator[dict[int, Source]]:
    flights = {vehicle.index: _flight(scenario, vehicle) for vehicle in vehicles}
    yield {index: ReplaySource(scenario, flight, path.name) for index, (path, flight) in flights.items()}


def origin_for(scenario: Scenario, vehicle: Vehicle) -> OriginSettings:
    """The scenario's origin if this vehicle's flight starts within its range, and else where it starts."""
    start = _flight(scenario, vehicle)[1].places[0][1]
    if out_of_range(scenario.origin, to_shared(scenario.origin, start)):
        return scenario.origin.model_copy(update=start._asdict())
    return scenario.origin


def _flight(scenario: Scenario, vehicle: Vehicle) -> tuple[Path, Flight]:
    logs = scenario.vehicles.logs
    if vehicle.link.log is None and vehicle.index >= len(logs):
        raise InputError(
            f"vehicles.logs: it lists {len(logs)}, which leaves none for {vehicle.name}; "
            f"add one, set {vehicle.key}.log, or lower fleet.count"
        )
    path = vehicle.link.log or logs[vehicle.index]
    flights = read_log(path)
    if len(flights) == 1 and vehicle.link.system_id is None:
        return path, next(iter(flights.values()))
    if vehicle.system_id not in flights:
        raise InputError(
            f"{vehicle.key}.system_id: {path} has no position of system {vehicle.system_id}, "
            f"only of {', '.join(map(str, sorted(flights)))}"
        )
    return path, flights[vehicle.system_id]
