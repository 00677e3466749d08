import numpy as np
import pytest
from toy_fleet import scenario_with

from aerial_fl.roles.faults import MAX_WATCHED, Faults

WEIGHTS = np.array([1, 2], np.float32)
TRAINED = [np.array(model, np.float32) for model in ([2, 2], [4, 6])]


def fleet_with(**fault):
    drones = [{"trust": score} for score in (0.6, 0.95, 0.2)]
    scenario = scenario_with({"fleet.drones": drones, "faults": fault})
    return Faults(scenario), scenario.drones


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("drift", [2.08, 2.08]),
        ("sign_flip", [-3, 2]),
        ("scale", [31, 2]),
        ("label_flip", [2, 2]),
        ("alie", [1.5, 1]),
        ("ipm", [-19, -18]),
        ("nan", [np.nan, np.nan]),
    ],
)
def test_what_a_faulty_drone_uploads_from_its_first_round(kind, expected):
    faults, (drone, *others) = fleet_with(kind=kind, start_round=3)
    requests = faults.requests(drone, 3, WEIGHTS)
    assert [request.drone for request in requests] == (others if kind in ("alie", "ipm") else [drone])
    assert requests[0].flip_labels == (kind == "label_flip")
    upload = faults.corrupt(drone, 3, WEIGHTS, TRAINED[: len(requests)])
    assert upload.dtype == np.float32
    assert upload == pytest.approx(expected, nan_ok=True)
    for honest, round in ((drone, 2), (others[0], 3)):
        assert faults.corrupt(honest, round, WEIGHTS, TRAINED[:1]) is TRAINED[0]


def test_noise_has_its_strength_and_depends_only_on_drone_and_round():
    (faults, (drone, *_)), zeros = fleet_with(kind="noise", strength=0.5), np.zeros(10_000)
    first, second, again = (faults.corrupt(drone, round, zeros, [zeros]) for round in (1, 2, 1))
    assert first.std() == pytest.approx(0.5, rel=0.03)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, second)


def test_drift_with_a_strength_is_unrelated_to_the_score():
    fault = {"kind": "drift", "share": 1, "strength": 0.1}
    scenario = scenario_with({"fleet": {"count": 500, "trust_beta": [8, 2]}, "faults": fault})
    faults, ones = Faults(scenario), np.ones(1)
    drifts = [faults.corrupt(drone, 1, ones, [ones])[0] - 1 for drone in scenario.drones]
    assert np.quantile(drifts, [0, 0.5, 1]) == pytest.approx([0, 0.05, 0.1], abs=0.01)
    assert abs(np.corrcoef(drifts, [drone.trust for drone in scenario.drones])[0, 1]) < 0.15


def test_absent_removes_the_drones_that_would_attack():
    attacked, thinned = (
        scenario_with({"fleet.count": 100, "faults": {"kind": kind, "share": 0.2}})
        for kind in ("ipm", "absent")
    )
    attack, absence = Faults(attacked), Faults(thinned)
    attackers = [drone for drone in attacked.drones if attack.faulty(drone)]
    assert len(attackers) == 20
    assert attackers == [drone for drone in thinned.drones if absence.absent(drone, 1)]
    assert len(attack.requests(attackers[0], 1, WEIGHTS)) == MAX_WATCHED


def test_only_the_named_drones_overstate_their_samples():
    faults, drones = fleet_with(kind="scale", drones=["drone_2"], claimed_samples_factor=10)
    assert [faults.claimed_samples(drone, 1, 7) for drone in drones] == [7, 70, 7]
