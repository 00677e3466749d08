from typing import get_args

import numpy as np
import pytest
from toy_fleet import Bowl, ToyFleet, scenario_with, uploads_of

from aerial_fl.policy.admission import POLICIES, make_admission
from aerial_fl.policy.aggregation.base import Aggregate
from aerial_fl.scenario.trust import AdmissionSettings

EVERYONE = np.ones(4, bool)


def policy_named(name):
    drones = [{"trust": score} for score in (0.9, 0.89, 0.31, 0.3)]
    return make_admission(scenario_with({"fleet.drones": drones, "admission": {"policy": name, "window": 3}}))


def observe(policy, distance=0.0, rejected=()):
    """A round in which the first three drones upload, and the model ends so far from its goal."""
    reasons = dict.fromkeys(rejected, "opposes_fleet")
    aggregate = Aggregate(np.array([distance]), np.ones(3), reasons, judges_honesty=True)
    policy.observe(uploads_of(np.ones((3, 1))), aggregate, Bowl())


def test_every_policy_can_be_chosen():
    assert set(POLICIES) == set(get_args(AdmissionSettings.model_fields["policy"].annotation))


def test_conservative_admits_only_the_authenticated():
    assert policy_named("conservative").refusals(1, EVERYONE) == {1: "risky", 2: "risky", 3: "hostile"}


@pytest.mark.parametrize("name", ["aggressive", "informed", "adaptive"])
def test_a_drone_declared_hostile_is_never_asked(name):
    policy = policy_named(name)
    for round in range(1, 30):
        assert policy.refusals(round, EVERYONE) == {3: "hostile"}
        observe(policy)


def test_informed_switches_for_good_below_the_whole_window():
    policy, switched = policy_named("informed"), []
    for distance in (5, 6, 4, 5.5, 3, 5.6, 1, 0):
        resumed = policy_named("informed")
        resumed.restore(policy.state())
        observe(policy := resumed, distance)
        switched.append(1 in policy.refusals(1, EVERYONE))
    assert switched == [False] * 5 + [True] * 3
    assert policy.refusals(9, np.array([False, True, True, True])) == {3: "hostile"}


def test_good_uploads_raise_trust():
    policy = policy_named("adaptive")
    observe(policy)
    assert policy.trust == pytest.approx([2.8 / 3, 2.78 / 3, 1.62 / 3, 0.3])


@pytest.mark.parametrize("earlier", [0, 20])
def test_one_bad_round_leaves_a_drone_authenticated(earlier):
    policy = policy_named("adaptive")
    for _ in range(earlier):
        observe(policy)
    observe(policy, rejected=[0])
    assert policy.trust[0] >= 0.9


def test_a_drone_that_sends_no_numbers_is_asked_only_on_probation():
    policy = policy_named("adaptive")
    for _ in range(8):
        policy.observe_unusable(np.array([0]))
    assert [policy.refusals(round, EVERYONE).get(0) for round in (9, 10)] == ["distrusted", None]


@pytest.mark.parametrize("rule", ["resilient", "fedavg"])
def test_a_drone_loses_trust_when_it_turns_bad_and_earns_it_back(rule):
    fault = {"kind": "sign_flip", "drones": ["drone_3"], "start_round": 6, "strength": 2.5}
    fleet = ToyFleet({"faults": fault, "aggregation.rule": rule}).run(5)
    assert fleet.admission.trust[2] == 1
    assert fleet.run(29).admission.trust[2] < 0.3
    assert fleet.outcomes[-1][2] == "distrusted"
    fleet.faults = ToyFleet().faults
    assert fleet.run(30).admission.trust.min() > 0.9


def test_a_bad_link_costs_no_trust():
    assert ToyFleet(chance=np.linspace(0.1, 1, 15)).run(40).admission.trust.min() > 0.9
