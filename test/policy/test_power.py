import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from aerial_fl.physics.secrecy import rate_advantage_bps
from aerial_fl.policy.power import POLICIES, Duration, PowerPolicy, RoundProblem, make_power_policy
from aerial_fl.policy.power.algorithm1 import algorithm1

pytestmark = pytest.mark.filterwarnings("error")

PCSF = make_power_policy("pcsf")
ROUNDING = 1 + 1e-9
DRONE = RoundProblem(
    sinr_per_watt=1e3,
    bandwidth_hz=2e6,
    upload_bits=1e6,
    computing_s=1.0,
    computing_j=1.0,
    hover_w=100.0,
    budget_j=1e4,
    max_power_w=0.1,
)


def random_problem(rng, count, ring=False):
    """Figures over decades, with budgets near what a round takes. A ring's drones differ by rounding."""

    def spread(low, high, within=2.0):
        common = math.exp(rng.uniform(math.log(low), math.log(high)))
        return common * (1 + 1e-15 if ring else within) ** rng.uniform(-1, 1, count)

    problem = RoundProblem(
        sinr_per_watt=spread(0.1, 1e7, within=10),
        bandwidth_hz=spread(1e5, 2e7),
        upload_bits=spread(1e3, 1e7),
        computing_s=spread(1e-5, 1),
        computing_j=spread(1e-5, 1),
        hover_w=spread(0.01, 300) * (rng.random() > 0.1),
        budget_j=0.0,
        max_power_w=spread(0.05, 5),
    )
    power_w = problem.max_power_w * spread(0.1, 1)
    duration_s = np.max(problem.computing_s + problem.upload_s(power_w))
    cannot_wait = rng.random(count) < 0.05
    hovered_s = np.where(cannot_wait, problem.computing_s + problem.upload_s(power_w), duration_s)
    budget_j = problem.energy_j(power_w, hovered_s) * spread(0.95, 1.15, within=1.03)
    return replace(problem, budget_j=budget_j), duration_s * rng.uniform(0.8, 2)


def assert_meets_constraints(problem, power_w, duration_s, rows=slice(None)):
    assert np.all(((power_w > 0) & (power_w <= problem.max_power_w))[rows])
    assert np.all((problem.computing_s + problem.upload_s(power_w))[rows] <= duration_s * ROUNDING)
    assert np.all((problem.energy_j(power_w, duration_s) <= problem.budget_j * ROUNDING)[rows])


def test_the_closed_form_agrees_with_algorithm_1_on_10000_problems():
    rng, seen, worst = np.random.default_rng(0), Counter(), 0.0
    for index in range(10_000):
        count, ring = rng.integers(1, 7), index % 5 == 0
        problem, deadline_s = random_problem(rng, count, ring)
        overheard = problem.sinr_per_watt * 10 ** rng.uniform(-2, 1, count)
        expected = algorithm1(problem, overheard, deadline_s)
        duration = PCSF.choose_duration(*PCSF.window(problem), deadline_s)
        assert bool(duration.left_out) == (expected is None), index
        if expected is None:
            seen.update({"infeasible", *duration.left_out.values()})
            continue
        power_w = PCSF.power_w(problem, duration.seconds)
        secrecy_bps = rate_advantage_bps(
            power_w * problem.sinr_per_watt, power_w * overheard, problem.bandwidth_hz
        )
        ours = np.array([duration.seconds, secrecy_bps.sum(), *power_w])
        theirs = np.array([expected.duration_s, expected.secrecy_bps, *expected.power_w])
        worst = max(worst, np.max(np.abs(ours - theirs) / np.maximum(theirs, 1e-300)))
        assert duration.seconds <= deadline_s
        assert_meets_constraints(problem, power_w, duration.seconds)
        assert_meets_constraints(problem, np.array(expected.power_w), expected.duration_s)
        binding = bool(np.any(power_w < problem.max_power_w))
        seen.update(feasible=1, ring=ring, binding=binding, no_secrecy=expected.secrecy_bps == 0)
    print(f"largest relative difference {worst:.1e}; {dict(seen)}")
    assert worst < 1e-6
    assert len(seen) == 9
    assert min(seen.values()) > 100


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize("rate", ["capacity", "threshold", "secrecy"])
def test_those_who_take_part_meet_every_constraint(name, rate):
    rng, policy, taking_part = np.random.default_rng(1), make_power_policy(name), 0
    for _ in range(150):
        problem, deadline_s = random_problem(rng, 12)
        changes = {
            "capacity": {"threshold": rng.choice([0, 3])},
            "threshold": {"fixed_rate_bps": problem.rate_bps(problem.max_power_w / 2)},
            "secrecy": {"overheard_per_watt": problem.sinr_per_watt * 10 ** rng.uniform(-4, 0.5, 12)},
        }
        problem = replace(problem, **changes[rate])
        duration = policy.choose_duration(*policy.window(problem), deadline_s)
        rows = np.delete(np.arange(12), list(duration.left_out))
        assert duration.seconds <= deadline_s
        assert_meets_constraints(problem, policy.power_w(problem, duration.seconds), duration.seconds, rows)
        taking_part += len(rows)
    assert taking_part > 300


@pytest.mark.parametrize("overheard_share", [0, 0.01, 0.5])
def test_a_window_holds_the_durations_that_a_search_finds(overheard_share):
    rng = np.random.default_rng(2)
    for _ in range(100):
        problem, _ = random_problem(rng, 1)
        problem = replace(problem, overheard_per_watt=problem.sinr_per_watt * overheard_share)
        problem = replace(
            problem, hover_w=problem.hover_w + 0.01, budget_j=problem.budget_j * rng.uniform(1, 3)
        )
        powers_w = problem.max_power_w * np.geomspace(1e-12, 1, 20_000)
        finish_s = problem.computing_s + problem.upload_s(powers_w)
        found_s = finish_s[problem.energy_j(powers_w, finish_s) <= problem.budget_j]
        expected = [found_s.min(), found_s.max()] if found_s.size else [math.nan] * 2
        np.testing.assert_allclose(np.ravel(PCSF.window(problem)), expected, rtol=2e-3)


def test_a_battery_that_binds_at_a_tiny_sinr():
    """Here Lambert W is at its branch point."""
    faint = replace(DRONE, sinr_per_watt=1e-3, hover_w=0.0, computing_j=0.0)
    faint = replace(faint, budget_j=float(faint.energy_j(0.03, 0)))
    earliest_s, _ = PCSF.window(faint)
    assert PCSF.power_w(faint, earliest_s) == pytest.approx(0.03, rel=1e-6)


@pytest.mark.parametrize("name", POLICIES)
def test_plain_floats_at_the_extremes(name):
    policy, at_cap_s = make_power_policy(name), 1 + 0.5 / math.log2(101)
    assert policy.window(replace(DRONE, hover_w=0.0)) == pytest.approx((at_cap_s, math.inf))
    assert policy.window(replace(DRONE, budget_j=1e15)) == pytest.approx((at_cap_s, 1e13))
    for hopeless in (
        {"budget_j": 0.0},
        {"budget_j": -5.0},
        {"overheard_per_watt": 1e3},
        {"sinr_per_watt": 0.0},
    ):
        assert np.isnan(policy.window(replace(DRONE, **hopeless))).all()


def test_the_fog_keeps_as_many_as_it_can_and_says_why_not_the_rest():
    earliest_s, latest_s = [math.nan, 1, 3, 4, 2, 7, 12], [math.nan, 1.5, 5, 6, math.inf, 9, 20]
    assert PCSF.choose_duration(earliest_s, latest_s, 10) == Duration(
        4, {0: "battery_single_drone", 1: "battery_waiting_for_slowest", 5: "too_slow", 6: "deadline"}
    )


def test_no_duration_suits_more_drones():
    rng = np.random.default_rng(3)
    for _ in range(300):
        earliest_s = rng.integers(1, 10, 9)
        latest_s = earliest_s + rng.integers(0, 4, 9)
        most = max(np.sum((earliest_s <= seconds) & (seconds <= latest_s)) for seconds in range(9))
        assert 9 - len(PCSF.choose_duration(earliest_s, latest_s, 8).left_out) == most


@pytest.mark.parametrize("name", POLICIES)
def test_a_round_with_nobody_takes_no_time(name):
    policy = make_power_policy(name)
    assert policy.choose_duration([], [], 5) == Duration(0, {})
    assert policy.choose_duration([9], [10], 5) == Duration(0, {0: "deadline"})


def test_energy_aware_takes_as_long_as_it_may():
    policy = make_power_policy("energy_aware")
    assert policy.choose_duration([1, 2], [7, 9], None).seconds == 7
    assert policy.choose_duration([1, 2], [7, 9], 5).seconds == 5
    assert policy.choose_duration([1, 2], [math.inf, math.inf], None).seconds == 2


def test_energy_aware_still_clears_the_gate_or_sends_at_the_cap():
    policy = make_power_policy("energy_aware")
    assert 0.01 < policy.power_w(replace(DRONE, threshold=10), 90) < 0.010001
    assert policy.power_w(replace(DRONE, threshold=1000), 90) == 0.1


def test_a_users_policy_needs_only_its_power():
    class Gentle(PowerPolicy):
        def power_w(self, problem, duration_s):
            return problem.least_power_w(duration_s)

    assert Gentle().window(DRONE) == PCSF.window(DRONE)
    assert Gentle().power_w(DRONE, 1.5) == pytest.approx(1e-3)
