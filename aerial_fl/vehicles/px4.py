"""The `px4` source: a PX4 SITL instance a vehicle, which we start, fly, land and stop."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from aerial_fl.errors import InputError, RunError
from aerial_fl.scenario import Scenario
from aerial_fl.scenario.vehicles import MAX_PX4_INSTANCES
from aerial_fl.vehicles.base import Fix, Source, Vehicle
from aerial_fl.vehicles.frame import out_of_range, to_place
from aerial_fl.vehicles.link import Link, LinkSource
from aerial_fl.vehicles.pilots import MIN_HEIGHT_M, Pilot
from aerial_fl.vehicles.ports import UdpPort
from aerial_fl.vehicles.sitl import LOOPBACK, Instance, Simulator, check_free, find_build, stop_all
from aerial_fl.vehicles.telemetry import Telemetry
from aerial_fl.vehicles.tracker import Tracker

_LANDING_S = 45.0
_SLOWEST_DESCENT_M_S = 1.0
_POLL_S = 0.1


class Px4Source(LinkSource):
    _pilot: Pilot

    def __init__(self, link: Link, pilot: Pilot, simulator: Simulator, name: str, log: Path) -> None:
        super().__init__(link, pilot)
        self._simulator = simulator
        self._name = name
        self._log = log

    def read(self, time_s: float) -> Fix:
        if failure := self._failure():
            raise RunError(f"the PX4 of {self._name} failed: {failure}; see {self._log}")
        return super().read(time_s)

    def start_landing(self) -> float:
        """Returns the longest that it should take."""
        self._pilot.landing = True
        return _LANDING_S + self._pilot.telemetry.height_m / _SLOWEST_DESCENT_M_S

    @property
    def flying(self) -> bool:
        return self._pilot.telemetry.armed and not self._failure()

    def _failure(self) -> str:
        code = self._simulator.exit_code
        return self._pilot.failure if code is None else f"it exited with code {code}"


def check(scenario: Scenario, vehicles: Sequence[Vehicle]) -> None:
    find_build(scenario.vehicles)
    if _instance(scenario, vehicles[-1]).number >= MAX_PX4_INSTANCES:
        raise InputError(
            f"fleet.count: with vehicles.px4_first_instance, at most {MAX_PX4_INSTANCES} instances"
        )
    for vehicle in vehicles:
        key = vehicle.key.removesuffix("vehicle") + "position_m"
        if vehicle.station_m[2] < MIN_HEIGHT_M:
            raise InputError(f"{key}: PX4 flies {vehicle.name}, so it must be at least {MIN_HEIGHT_M:g} m up")
        if advice := out_of_range(scenario.origin, vehicle.station_m):
            raise InputError(f"{key}: the station of {vehicle.name} {advice}")
    if scenario.placement.radius_m and scenario.placement.min_altitude_m < MIN_HEIGHT_M:
        raise InputError(f"placement.min_altitude_m: PX4 needs at least {MIN_HEIGHT_M:g}")
    check_free([_instance(scenario, vehicle) for vehicle in vehicles], listen=True)


@contextmanager
def connect(scenario: Scenario, vehicles: Sequence[Vehicle], work_dir: Path) -> Iterator[dict[int, Source]]:
    check_free([_instance(scenario, vehicle) for vehicle in vehicles], listen=False)
    simulators: list[Simulator] = []
    with ExitStack() as stack:
        stack.callback(stop_all, simulators)
        sources = {
            vehicle.index: _start(scenario, vehicle, work_dir, stack, simulators) for vehicle in vehicles
        }
        try:
            yield dict(sources)
        except Exception:  # an interruption is none, and skips the landing
            _land(list(sources.values()))
            raise
        _land(list(sources.values()))


def _instance(scenario: Scenario, vehicle: Vehicle) -> Instance:
    return Instance(scenario.vehicles.px4_first_instance + vehicle.index)


def _start(
    scenario: Scenario, vehicle: Vehicle, work_dir: Path, stack: ExitStack, simulators: list[Simulator]
) -> Px4Source:
    instance, now_s = _instance(scenario, vehicle), time.monotonic()
    # Connected to our child's port, the socket can neither hear nor command anything else.
    port = stack.enter_context(closing(UdpPort((LOOPBACK, instance.own_port), (LOOPBACK, instance.api_port))))
    home = to_place(scenario.origin, (*vehicle.station_m[:2], 0.0))
    work_dir.mkdir(parents=True, exist_ok=True)
    log = work_dir / f"px4_{instance.number}.log"
    simulator = Simulator(find_build(scenario.vehicles), instance, port.socket.getsockname()[1], home, log)
    simulators.append(simulator)

    tracker = Tracker(scenario, f"PX4 instance {instance.number}", needs_charge=False, now_s=now_s)
    pilot = Pilot(scenario, Telemetry(instance.system_id, tracker), vehicle.station_m, now_s)
    return Px4Source(stack.enter_context(Link(port, [pilot])), pilot, simulator, vehicle.name, log)


def _land(sources: Sequence[Px4Source]) -> None:
    deadline_s = time.monotonic() + max((source.start_landing() for source in sources), default=0)
    while any(source.flying for source in sources) and time.monotonic() < deadline_s:
        time.sleep(_POLL_S)
