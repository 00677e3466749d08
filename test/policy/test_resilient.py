import tracemalloc
from functools import cache

import numpy as np
import pytest
import safetensors.numpy
from toy_fleet import Bowl, ToyFleet, scenario_with, uploads_of

from aerial_fl.policy.admission import make_admission
from aerial_fl.policy.aggregation import make_rule, memory
from aerial_fl.policy.aggregation.drift import remove_drift

FEDAVG = {"admission.policy": "aggressive", "aggregation.rule": "fedavg"}
LOSSY = np.linspace(0.3, 1, 15)


def resilient(count):
    return make_rule(scenario_with({"aggregation.rule": "resilient", "fleet.count": count}))


def honest_updates(count, size=200):
    return 1 + np.random.default_rng(1).normal(size=(count, size))


@cache
def without_the_attackers():
    return ToyFleet({**FEDAVG, "faults": {"kind": "absent", "share": 0.2}}).run(30).accuracy()


@pytest.mark.parametrize("start_round", [1, 10])
@pytest.mark.parametrize("kind", ["sign_flip", "noise", "scale", "label_flip", "alie", "ipm"])
def test_attacks_cost_little(kind, start_round):
    fault = {"faults": {"kind": kind, "share": 0.2, "start_round": start_round}}
    fleet = ToyFleet(fault, chance=LOSSY).run(30)
    assert fleet.accuracy() > without_the_attackers() - 0.02
    assert np.isin(np.array(fleet.outcomes)[:, ~fleet.faulty], ["counted", "missing"]).mean() > 0.98
    assert np.array(fleet.shares)[15:, fleet.faulty].sum(axis=1).mean() < 0.05


@pytest.mark.parametrize("count", [1, 2, 3, 8, 15])
def test_an_honest_fleet_gets_federated_averaging(count):
    ours, plain = (ToyFleet({"fleet.count": count, **rule}).run(30) for rule in ({}, FEDAVG))
    assert ours.accuracy() > plain.accuracy() - 0.01
    assert np.mean(np.array(ours.outcomes) == "counted") > 0.98


def test_a_drone_that_alone_has_a_class_keeps_its_place():
    mixes = [[0.2] * 5 + [0]] * 14 + [[0] * 5 + [1]]
    ours, plain = (ToyFleet(rule, mixes).run(60) for rule in ({}, FEDAVG))
    assert ours.admission.trust[-1] > 0.9
    assert ours.accuracy() > plain.accuracy() - 0.01


def test_drift_is_found_from_the_uploads_alone():
    rng = np.random.default_rng(2)
    model, drifts = rng.normal(size=3000), np.array([0, 0.01, 0.03, 0.07, 0.2, -0.05])
    honest = rng.normal(0, 0.02, (6, 3000)) * (rng.random(3000) < 0.6)
    uploads = uploads_of((model + honest) * (1 + drifts[:, None]) - model, model=model)
    assert remove_drift(uploads) == pytest.approx(drifts, abs=1e-9)
    assert uploads.updates == pytest.approx(honest, abs=1e-8)


def test_growth_that_the_fleet_shares_is_no_drift():
    rng = np.random.default_rng(3)
    model = rng.normal(size=3000)
    assert not remove_drift(uploads_of(0.05 * model + rng.normal(0, 0.03, (8, 3000)), model=model)).any()


@pytest.mark.parametrize("kept_values", [memory.MAX_VALUES, 0])
def test_far_drones_count_as_much_as_near_ones(monkeypatch, kept_values):
    monkeypatch.setattr(memory, "MAX_VALUES", kept_values)
    chances, rng = np.linspace(0.3, 1, 20), np.random.default_rng(4)
    rule, model = resilient(20), np.zeros(20)
    for round in range(1, 601):
        places = np.flatnonzero(rng.random(20) < chances)
        given = {"round": round, "model": model, "drones": places, "success_probability": chances[places]}
        model = rule.aggregate(uploads_of(np.eye(20)[places], **given), Bowl(1e4)).model
    # FedAvg gives 0.4. With no room for updates, the weights' varying sum leaves a bias of order 1 / fleet.
    assert model[:5].mean() / model[-5:].mean() == pytest.approx(1, abs=0.01 if kept_values else 3 / 20)


def test_a_drone_that_has_left_is_forgotten():
    rule, steps = resilient(2), []
    rule.aggregate(uploads_of(np.eye(2), success_probability=np.array([1, 0.8])), Bowl(9))
    for round in range(2, 6):
        steps.append(rule.aggregate(uploads_of([[1, 0]], round=round), Bowl(9)).model[1])
    assert steps == pytest.approx([0.5, 0.5, 0, 0], abs=0.01)


@pytest.mark.parametrize("size", [5, 9, 1e3, 1e37])
@pytest.mark.parametrize(("goal", "typical_lengths"), [(0.5, 2), (9, 8)])
def test_one_drone_has_a_bounded_pull_that_only_validation_can_widen(size, goal, typical_lengths):
    updates = honest_updates(10)
    others = updates[1:].sum(axis=0) / 10
    updates[0] *= size
    model = resilient(10).aggregate(uploads_of(updates), Bowl(goal)).model
    assert np.linalg.norm(model - others) <= typical_lengths / 10 * np.linalg.norm(updates[1:], axis=1).max()


def test_a_claimed_sample_count_buys_nothing():
    fault = {"kind": "label_flip", "share": 0.4}
    honest, lying = (ToyFleet({"faults": {**fault, "claimed_samples_factor": k}}).run(8) for k in (1, 1000))
    assert np.array_equal(honest.model, lying.model)


def test_a_claimed_bad_link_buys_nothing():
    rule, chances = resilient(4), np.array([1e-6, 1, 1, 1])
    for round in (1, 2, 3):
        uploads = uploads_of(honest_updates(4), round=round, success_probability=chances)
        assert rule.aggregate(uploads, Bowl(9)).shares.tolist() == [0.25] * 4


def test_poisoned_buffers_do_not_reach_the_model():
    updates = honest_updates(5)
    updates[:, -1] = [-1e9, 0.1, 0.2, 0.3, 0.4]
    assert resilient(5).aggregate(uploads_of(updates, parameter_count=199), Bowl(9)).model[-1] == 0.2


def test_the_saved_model_never_gets_worse_even_if_all_drones_turn():
    fleet = ToyFleet({"faults": {"kind": "label_flip", "share": 1, "start_round": 8}})
    accuracies = [fleet.validate(fleet.run(1).saved).accuracy for _ in range(30)]
    assert accuracies == sorted(accuracies)
    assert accuracies[-1] >= accuracies[6] > 0.6


def test_updates_of_zero_leave_the_model_alone():
    aggregate = resilient(4).aggregate(uploads_of(np.zeros((4, 100))), Bowl())
    assert not aggregate.model.any()
    assert not aggregate.rejected
    assert all(np.isfinite(values).all() for values in aggregate.evidence.values())


@pytest.mark.parametrize("rule", ["resilient", "median"])
def test_a_resumed_run_is_the_same_bit_for_bit(rule):
    changes = {"faults": {"kind": "sign_flip", "share": 0.4}, "aggregation.rule": rule}
    whole, broken = ToyFleet(changes, chance=LOSSY).run(16), ToyFleet(changes, chance=LOSSY)
    for _ in range(16):
        for name, make in (("rule", make_rule), ("admission", make_admission)):
            fresh = make(broken.scenario)
            fresh.restore(safetensors.numpy.load(safetensors.numpy.save(getattr(broken, name).state())))
            setattr(broken, name, fresh)
        broken.run(1)
    assert np.array_equal(whole.model, broken.model)
    assert np.array_equal(whole.saved, broken.saved)
    assert np.array_equal(whole.outcomes, broken.outcomes)


def test_a_large_fleet_needs_no_second_copy_of_its_updates(monkeypatch):
    monkeypatch.setattr(memory, "MAX_VALUES", 2**16)
    updates = np.random.default_rng(5).random((2000, 6000))
    uploads = uploads_of(updates, model=updates[0] + 1, success_probability=np.full(2000, 0.5))
    rule = resilient(2000)
    tracemalloc.start()
    try:
        rule.aggregate(uploads, Bowl(9))
        assert tracemalloc.get_traced_memory()[1] < updates.nbytes / 10
    finally:
        tracemalloc.stop()
    assert sum(values.nbytes for values in rule.state().values()) < 2**20
