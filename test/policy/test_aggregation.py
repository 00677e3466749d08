"""The paper's rule and the baselines."""

import itertools
import json
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from toy_fleet import Bowl, scenario_with, uploads_of

from aerial_fl.policy.aggregation import RULES, make_rule
from aerial_fl.scenario.trust import AggregationSettings

PEER_CASES = json.loads(Path(__file__).with_name("peer_aggregates.json").read_text())["cases"]


def rule_named(name, **settings):
    return make_rule(scenario_with({"aggregation": {"rule": name, **settings}}))


def test_every_rule_can_be_chosen():
    assert set(RULES) == set(get_args(AggregationSettings.model_fields["rule"].annotation))


@pytest.mark.parametrize("case", PEER_CASES)
@pytest.mark.parametrize("peer", ["flower", "byzfl"])
def test_baselines_give_the_numbers_of_other_libraries(case, peer):
    for name, expected in case[peer].items():
        uploads = uploads_of(case["updates"], samples=np.array(case["samples"], float))
        aggregate = rule_named(name, hostile_share=case["hostile_share"]).aggregate(uploads, Bowl())
        assert aggregate.model == pytest.approx(expected, abs=1e-12), name


@pytest.mark.parametrize("name", RULES)
def test_a_lone_drone_is_followed(name):
    uploads = uploads_of([[1, 2]], model=np.array([4.0, 4.0]))
    assert rule_named(name).aggregate(uploads, Bowl([6, 8])).model == pytest.approx([5, 6])


def test_inverse_probability_is_unbiased_over_every_pattern_of_losses():
    updates, samples = np.array([[1.0, 0], [0, 2], [-3, 1]]), np.array([10.0, 30, 60])
    chances, expectation = np.array([0.9, 0.5, 0.1]), np.zeros(2)
    for arrived in map(np.array, itertools.product([True, False], repeat=3)):
        if arrived.any():
            uploads = uploads_of(
                updates[arrived],
                samples=samples[arrived],
                success_probability=chances[arrived],
                asked_samples=samples,
            )
            model = rule_named("inverse_probability").aggregate(uploads, Bowl()).model
            expectation += np.where(arrived, chances, 1 - chances).prod() * model
    assert expectation == pytest.approx(samples @ updates / 100)


def test_eq_6_as_printed_divides_by_the_arrivals():
    uploads = uploads_of([[1], [2]], success_probability=np.array([0.5, 0.25]), asked_samples=np.ones(8))
    aggregate = rule_named("inverse_probability", divide_by="arrived").aggregate(uploads, Bowl())
    assert aggregate.model == pytest.approx([(1 / 0.5 + 2 / 0.25) / 2])


def test_inverse_probability_keeps_a_variance_positive():
    uploads = uploads_of(
        [[1, -0.9]], model=np.ones(2), parameter_count=1, success_probability=np.array([0.25])
    )
    assert rule_named("inverse_probability").aggregate(uploads, Bowl()).model == pytest.approx([5, 0.1])


def test_fltrust_weights_by_cosine_at_the_length_of_the_fogs_own_update():
    aggregate = rule_named("fltrust").aggregate(uploads_of([[30, 0], [3, 4], [-1, 0], [0, 0]]), Bowl([4, 0]))
    assert aggregate.model == pytest.approx((np.array([2, 0]) + 0.6 * np.array([1.2, 1.6])) / 1.6)
    assert set(aggregate.rejected) == {2, 3}


def test_fltrust_keeps_the_model_when_it_trusts_nobody():
    assert rule_named("fltrust").aggregate(uploads_of([[-1, 0]]), Bowl([4, 0])).model.tolist() == [0, 0]
