"""The fog, with drones that are slow, dead, restarted or broken. Wall time is only ever a message."""

from contextlib import closing

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from swarms import outcomes, tiny

from aerial_fl import Aggregate, InputError, Rule, Task, load_scenario, simulate
from aerial_fl.hosting.cast import cast_drone, cast_fog
from aerial_fl.learning.tasks import load_task
from aerial_fl.protocol import topics
from aerial_fl.protocol.sealing import new_key
from aerial_fl.protocol.steps import Role
from aerial_fl.roles.fog.roster import Measurement
from aerial_fl.roles.kit import Kit
from aerial_fl.simulation.host import QueueHost
from aerial_fl.vehicles.base import Fix


class Parked:
    live = True

    def __init__(self, position_m):
        self.position_m, self.settled = position_m, True

    def read(self, time_s):
        return Fix(time_s, self.position_m, settled=self.settled, problem="" if self.position_m else "no GPS")


class Fleet(Role):
    """A fog and drones on real links. The test lets each round go ahead."""

    def __init__(self, kit):
        super().__init__()
        self.kit, self.records, self.waits = kit, [], []
        self.keys = {drone.id: new_key() for drone in kit.scenario.drones}
        self.vehicles = [Parked(drone.station_m) for drone in kit.scenario.drones]
        self.fog = cast_fog(kit, self.keys, None, None)
        self.drones = {}
        for index in range(len(self.vehicles)):
            self.start(index)

    def routes(self):
        return {
            (topics.ROUND_RESULT, ""): lambda result: self.records.append(result.record) or (),
            (topics.WAITING, ""): lambda waiting: self.waits.append(waiting.ids) or (),
        }

    def start(self, index, kit=None):
        drone = self.kit.scenario.drones[index]
        self.drones[index] = cast_drone(kit or self.kit, drone, self.keys[drone.id], self.vehicles[index])

    def wait(self, seconds):
        roles = [self, self.fog, *(role for cast in self.drones.values() for role in cast)]
        host = QueueHost(roles, self.kit.learner.train)
        for _ in range(seconds):
            host.tick(1.0)

    def tell(self, topic, message):
        return self.fog.routes()[topic, ""](message)

    def next_round(self, seconds=1):
        done = len(self.records)
        self.pending = self.tell(topics.ROUND_SAVED, done) if done else ()
        self.wait(seconds)
        return outcomes(self.records[-1]) if len(self.records) > done else None

    pending = ()

    def tick(self, elapsed_s):
        steps, self.pending = self.pending, ()
        return steps


@pytest.fixture
def fleet():
    scenario = tiny({"rounds": 9, "timing.silence_s": 20, "timing.round_timeout_s": 40})
    with closing(Kit(scenario, simulated=False)) as kit:
        yield Fleet(kit)


ALL = ["aggregated"] * 3


def test_a_dead_drone_is_awaited_by_name_then_left_out_and_counts_again_once_restarted(fleet):
    assert fleet.next_round() == ALL
    del fleet.drones[1]
    assert fleet.next_round(15) is None
    assert fleet.waits == [["bravo"]]
    fleet.wait(10)
    assert outcomes(fleet.records[-1]) == ["aggregated", "dead", "aggregated"]
    assert fleet.next_round() == ["aggregated", "dead", "aggregated"]
    fleet.start(1)
    fleet.wait(1)
    assert fleet.next_round() == ALL
    assert fleet.records[-1]["drones"][1]["battery_j"] < fleet.records[0]["drones"][1]["battery_j"]


def test_a_slow_drone_is_late_not_dead_and_its_answer_is_then_stale(fleet):
    fleet.next_round()
    fleet.vehicles[0].settled = False
    assert fleet.next_round(39) is None
    fleet.wait(3)
    assert outcomes(fleet.records[-1]) == ["late", "aggregated", "aggregated"]
    fleet.vehicles[0].settled = True
    fleet.wait(1)
    assert fleet.fog.dropped == {"stale": 1}
    assert fleet.next_round() == ALL


def test_a_drone_that_restarts_after_its_offer_does_not_hold_up_the_round(fleet):
    fleet.next_round()
    fleet.vehicles[0].settled = False
    assert fleet.next_round() is None
    fleet.start(1)
    fleet.wait(1)
    fleet.vehicles[0].settled = True
    fleet.wait(1)
    assert outcomes(fleet.records[1]) == ["aggregated", "dead", "aggregated"]


def test_a_drone_may_join_late(fleet):
    del fleet.drones[2]
    assert fleet.next_round(182) == ["aggregated", "aggregated", "dead"]
    fleet.start(2)
    fleet.wait(1)
    assert fleet.next_round() == ALL


def test_running_drones_follow_a_restarted_fog(fleet):
    fleet.next_round()
    fleet.fog = cast_fog(fleet.kit, fleet.keys, None, None)
    fleet.wait(2)
    assert len(fleet.records) == 2
    assert fleet.records[1] == fleet.records[0]


def test_a_missing_position_is_never_the_origin(fleet):
    fleet.vehicles[0].position_m = None
    assert fleet.next_round() == ["no_position", "aggregated", "aggregated"]
    row = fleet.records[0]["drones"][0]
    assert (row["position_m"], row["detail"]) == (None, "no GPS")


def test_a_drone_with_other_settings_is_kept_out(fleet):
    with closing(Kit(load_scenario(fleet.kit.scenario, {"training.epochs": 5}), simulated=False)) as other:
        fleet.start(0, other)
        assert fleet.next_round() == ["mismatch", "aggregated", "aggregated"]


def test_only_a_measured_sinr_gates_a_real_link(fleet):
    fleet.vehicles[0].position_m = (500.0, 0.0, 60.0)
    fleet.tell(topics.MEASURED_SINR, Measurement(1, 2.0))
    fleet.tell(topics.MEASURED_SINR, Measurement(2, 30.0))
    assert fleet.next_round() == ["aggregated", "lost_sinr", "aggregated"]
    far, _, near = rows = fleet.records[0]["drones"]
    assert [row["sinr_source"] for row in rows] == ["estimated", "measured", "measured"]
    assert far["sinr_db"] < fleet.records[0]["threshold_db"]
    assert far["weight"] == near["weight"]


def test_the_threshold_falls_and_gates_by_it(tmp_path):
    gate = {"start_db": 60, "end_db": 20, "step_db": 30}
    scenario = tiny({"channel.model": "mean_path_loss", "channel.threshold": gate})
    rounds = list(simulate(scenario, tmp_path).folder.rounds())
    assert [record["threshold_db"] for record in rounds] == [60, 30, 20]
    assert outcomes(rounds[0]) == ["lost_sinr"] * 3
    for record in rounds:
        for row in record["drones"]:
            assert (row["outcome"] == "aggregated") == (row["sinr_db"] > record["threshold_db"])
    assert outcomes(rounds[-1]) == ALL


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"faults.kind": "nan", "faults.share": 1}, ["invalid_update"] * 3),
        (
            {"faults.kind": "absent", "faults.drones": ["alpha"], "timing.quorum": 3},
            ["absent"] + ["no_quorum"] * 2,
        ),
    ],
)
def test_a_round_without_enough_usable_updates_keeps_the_model(tmp_path, overrides, expected):
    scenario = tiny({"channel.model": "ideal", "rounds": 1} | overrides)
    run = simulate(scenario, tmp_path)
    assert outcomes(next(run.folder.rounds())) == expected
    with closing(Kit(scenario)) as kit:
        assert run.folder.model_file.read_bytes() == kit.learner.export(kit.learner.initial_weights())


def test_an_error_in_one_drones_code_takes_out_that_drone_only(tmp_path):
    scenario = tiny({"channel.model": "ideal"})
    usual = load_task(scenario)

    def drone_data(drone):
        if drone.id == "bravo":
            raise OSError("the camera is unplugged")
        return usual.drone_data(drone)

    run = simulate(scenario, tmp_path, task=Task(usual.model, drone_data))
    last = list(run.folder.rounds())[-1]
    assert outcomes(last) == ["aggregated", "error", "aggregated"]
    assert last["drones"][1]["detail"] == "OSError: the camera is unplugged"
    assert "in drone_data" in (tmp_path / "errors" / "bravo.txt").read_text()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"faults.kind": "sign_flip"}, "no drone is risky"),
        (
            {"faults.kind": "alie", "faults.share": 0.5, "training.solver": "corrected"},
            "needs training.solver",
        ),
    ],
)
def test_a_fault_that_would_do_nothing_is_refused(tmp_path, overrides, message):
    with pytest.raises(InputError, match=message):
        simulate(tiny(overrides), tmp_path)


def test_a_users_rule_decides_the_model(tmp_path):
    class Ones(Rule):
        def aggregate(self, uploads, workbench):
            return Aggregate(
                np.ones_like(uploads.model), np.zeros(len(uploads.drones)), rejected={0: "first"}
            )

    scenario = tiny({"channel.model": "ideal", "rounds": 1})
    run = simulate(scenario, tmp_path, rule=Ones(scenario))
    assert all(torch.all(tensor == 1) for tensor in load_file(run.folder.model_file).values())
    assert outcomes(next(run.folder.rounds())) == ["rejected", "aggregated", "aggregated"]
    assert run.summary["replaced"] == {"rule": "Ones"}
    with pytest.raises(InputError, match="the Python objects given were"):
        simulate(scenario, tmp_path, resume=True)
