"""Which goals reach a vehicle that someone else flies."""

import math
from contextlib import nullcontext
from dataclasses import replace

import pytest
from fake_autopilot import scenario_with

from aerial_fl.errors import InputError
from aerial_fl.protocol.messages import Ledger, Poll, Workload
from aerial_fl.simulation import simulate, single
from aerial_fl.vehicles.base import Fix
from aerial_fl.vehicles.reporter import VehicleReporter
from aerial_fl.vehicles.sources import Sources

STATION_M, GOAL_M = (300, 0, 60), (290, 0, 60)
LEDGER = Ledger(0, 1e5, STATION_M, None)
FRESH = Poll(1, 2, 0, 5, (0, 0, 0), (), 1e6, GOAL_M, LEDGER)


class Hovering:
    live = True

    def __init__(self, position_m):
        self.position_m, self.goals_m = position_m, []

    def read(self, time_s):
        return Fix(time_s, self.position_m)

    def go_to(self, goal_m):
        self.goals_m.append(goal_m)


def attached(**settings):
    return scenario_with(
        "mavlink",
        rounds=2,
        task__model="logistic",
        data__samples_per_drone=40,
        placement__radius_m=10,
        eavesdroppers__positions_m=[[-900, 0, 0]],
        channel__threshold=None,
        **settings,
    )


@pytest.mark.parametrize(
    ("poll", "position_m", "flown"),
    [
        (FRESH, (301, 1, 60), True),
        (FRESH, (320, 0, 60), False),
        (FRESH, None, False),
        (replace(FRESH, round=2, attempt=1), STATION_M, False),
        (replace(FRESH, round=2, ledger=replace(LEDGER, goal_m=GOAL_M)), STATION_M, False),
    ],
    ids=["just planned", "has moved since", "has no position", "missed its poll", "has restarted"],
)
def test_only_a_goal_that_was_just_planned_from_here_is_flown(poll, position_m, flown):
    vehicle, drone = Hovering(position_m), scenario_with("mavlink").drones[0]
    (on_workload,) = VehicleReporter(drone, vehicle, attached=True).routes().values()
    for _ in range(2):
        on_workload(Workload(poll, 1, 1, 1, None))
    assert vehicle.goals_m == [GOAL_M] * flown


@pytest.mark.parametrize(("position_m", "trips"), [((302, 0, 60), 1), ((700, 0, 60), 0)])
def test_a_vehicle_is_moved_only_within_its_radius(tmp_path, monkeypatch, position_m, trips):
    vehicle = Hovering(position_m)
    monkeypatch.setattr(single, "check_inputs", lambda *_, **__: None)
    monkeypatch.setattr(
        single, "open_sources", lambda *_, **__: nullcontext(Sources({"drone_1": vehicle}, None))
    )
    simulate(attached(fleet__drones=[{"position_m": STATION_M}]), tmp_path / "run")
    assert len(vehicle.goals_m) == trips
    assert all(math.dist(goal_m[:2], STATION_M[:2]) <= 10 for goal_m in vehicle.goals_m)


def test_a_radius_needs_a_station_that_the_user_chose():
    with pytest.raises(InputError, match=r"fleet\.drones\.0\.position_m: drone_1 is an attached vehicle"):
        attached()
