"""The closed form against the paper's nested loop, on `pcsf_paper` fleets of growing size, in CPU time."""

import time
import timeit
from dataclasses import replace

import numpy as np

from aerial_fl.experiments.pcsf_layout import Layout
from aerial_fl.policy.power import make_power_policy
from aerial_fl.policy.power.algorithm1 import algorithm1
from aerial_fl.scenario import load_scenario

DEADLINE_S = 0.2 / 137
LARGEST_NESTED_LOOP = 1000


def closed_form(problem):
    policy = make_power_policy("pcsf")
    duration = policy.choose_duration(*policy.window(problem), DEADLINE_S)
    assert not duration.left_out
    return policy.power_w(problem, duration.seconds)


def with_binding_batteries(problem):
    """Each drone gets just the energy to send at 2 W of its 3 W in the round that this takes."""
    duration_s = np.max(problem.computing_s + problem.upload_s(2.0))
    return replace(problem, budget_j=problem.energy_j(2.0, duration_s))


def row(name, problem):
    count = len(problem.sinr_per_watt)
    closed_s = min(timeit.repeat(lambda: closed_form(problem), timer=time.process_time, number=1, repeat=20))
    cells = [name, f"{count:,}", f"{closed_s * 1e3:.2f}", f"{closed_s / count * 1e9:.0f}", "", ""]
    if count <= LARGEST_NESTED_LOOP:
        solutions = []
        nested_s = timeit.timeit(
            lambda: solutions.append(algorithm1(problem, 0, DEADLINE_S)), timer=time.process_time, number=1
        )
        np.testing.assert_allclose(closed_form(problem), solutions[0].power_w, rtol=1e-6)
        cells[-2:] = f"{nested_s * 1e3:,.1f}", f"{nested_s / closed_s:,.0f}"
    print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    print("| Batteries | Drones | Closed form (ms) | A drone (ns) | Algorithm 1 (ms) | Times as fast |")
    print("|---|---|---|---|---|---|")
    for drones in (16, 1000, 10_000, 100_000):
        ample = Layout(load_scenario("pcsf_paper", {"fleet.count": drones})).problem()
        row("ample", ample)
        row("binding", with_binding_batteries(ample))
