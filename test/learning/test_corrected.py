import numpy as np
import pytest
import torch
from convex_truth import Loss
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from aerial_fl.errors import InputError
from aerial_fl.learning.corrected import CorrectedSolver
from aerial_fl.learning.learner import Learner
from aerial_fl.learning.models import logistic
from aerial_fl.learning.task import Task
from aerial_fl.learning.tasks import load_task
from aerial_fl.physics.convergence import global_rounds, local_iterations
from aerial_fl.scenario import load_scenario


def solver_for(overrides, task=None):
    scenario = load_scenario("pcsf_convex", {"fleet.count": 3} | overrides)
    learner = Learner(scenario, load_task(scenario, task))
    return learner, CorrectedSolver(learner), scenario.drones


def small_task(seed, model=lambda: logistic((4,), 3)):
    generator = np.random.default_rng(seed)
    shares = [(generator.normal(shift, 1, (20, 4)), generator.integers(0, 3, 20)) for shift in (-1, 0, 2)]
    return Task(model, lambda drone: shares[drone.index])


def gradients(solver, drones, weights):
    own = [solver.gradient(drone, weights) for drone in drones]
    return own, np.mean(own, axis=0)


def test_the_bounds_give_the_papers_figures():
    assert local_iterations(alpha=2, beta=4, delta=0.25, accuracy=0.1) == 10
    assert global_rounds(alpha=2, beta=4, eta=1 / 3, accuracy=5e-4) == 137


def test_the_gradient_is_that_of_the_regularised_loss_over_all_samples():
    learner, solver, drones = solver_for({"data.samples_per_drone": 601})
    weights = learner.initial_weights()
    _, expected = Loss(learner, drones[:1], solver.regularisation)(weights)
    np.testing.assert_allclose(solver.gradient(drones[0], weights), expected, atol=1e-7)


@pytest.mark.parametrize(("model", "batched"), [("cnn", True), ("batchnorm_cnn", False), ("mlp", False)])
def test_a_gradient_is_the_same_in_either_engine_and_on_any_cores(model, batched):
    found = []
    for engine, cores in (("reference", 1), ("auto", 1), ("auto", 2)):
        training = {"solver": "corrected", "engine": engine, "cores": cores, "precision": "float64"}
        overrides = {"task.model": model, "data.samples_per_drone": 123, "corrected.regularisation": 0.1}
        learner, solver, drones = solver_for(overrides | {"training": training | {"device": "cpu"}})
        weights = learner.initial_weights()
        quick = learner.quick_gradient(learner.module(weights), learner.samples(drones[0]))
        assert (quick is not None) == (batched and engine == "auto")
        found.append(solver.gradient(drones[0], weights))
    np.testing.assert_allclose(found[1], found[0], atol=1e-12)
    np.testing.assert_array_equal(found[1], found[2])


@pytest.mark.parametrize("seed", range(3))
def test_alpha_and_beta_bound_the_hessian_tightly(seed):
    shares = [np.random.default_rng([seed, shift]).normal(shift, 1, (20, 4)) for shift in range(3)]
    task = Task(lambda: logistic((4,), 2), lambda drone: (shares[drone.index], np.arange(20) % 2))
    learner, solver, drones = solver_for({}, task)
    eigenvalues = []
    for weights in (np.zeros(10), np.random.default_rng(seed).normal(0, 2, 10)):
        for drone in drones:
            loss = Loss(learner, [drone], solver.regularisation)
            hessian = [
                (loss(weights + step)[1] - loss(weights - step)[1]) / 2e-5 for step in 1e-5 * np.eye(10)
            ]
            eigenvalues += list(np.linalg.eigvalsh(hessian))
    assert (min(eigenvalues), max(eigenvalues)) == pytest.approx(solver.curvature, rel=1e-6)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(
    seed=st.integers(0, 999),
    regularisation=st.sampled_from([0.01, 0.1, 1]),
    accuracy=st.sampled_from([0.5, 0.1, 1e-4]),
    step=st.floats(0.2, 1.9),
)
def test_a_drone_stops_within_lemma_3_and_truly_has_the_local_accuracy(seed, regularisation, accuracy, step):
    overrides = {"corrected.regularisation": regularisation, "corrected.local_accuracy": accuracy}
    alpha, beta = solver_for(overrides, small_task(seed))[1].curvature
    learner, solver, drones = solver_for(overrides | {"corrected.delta": step / beta}, small_task(seed))
    start = learner.initial_weights()
    own, mean = gradients(solver, drones, start)
    weights, iterations = solver.solve(drones[0], start, own[0], mean)
    corrected_loss = Loss(learner, drones[:1], regularisation, tilt=solver.eta * mean - own[0])
    assert corrected_loss.share_of_gap(start)(weights) <= accuracy
    assert iterations < local_iterations(alpha, beta, step / beta, accuracy)


@pytest.mark.parametrize("seed", range(3))
def test_convergence_is_declared_only_when_it_is_true(seed):
    learner, solver, drones = solver_for({"corrected.regularisation": 0.1}, small_task(seed))
    weights, norms = learner.initial_weights(), []
    left = Loss(learner, drones, 0.1).share_of_gap(weights)
    for _ in range(global_rounds(*solver.curvature, solver.eta, 5e-4)):
        own, mean = gradients(solver, drones, weights)
        norms.append(np.linalg.norm(mean))
        if solver.converged(norms[0], norms[-1]):
            break
        weights = np.mean([solver.solve(d, weights, own[d.index], mean)[0] for d in drones], axis=0)
    assert solver.converged(norms[0], norms[-1])
    assert 0 < left(weights) <= 5e-4


def test_a_network_runs_to_the_cap_repeatably_and_never_claims_convergence():
    def network():
        return nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.Linear(8, 3))

    overrides = {"task.model": "mlp", "corrected.max_iterations": 4}
    learner, solver, drones = solver_for(overrides, small_task(0, network))
    start = learner.initial_weights()
    own, mean = gradients(solver, drones, start)
    assert mean.shape == start.shape
    assert not mean[learner.parameter_count :].any()
    weights, iterations = solver.solve(drones[0], start, own[0], mean)
    torch.manual_seed(1)
    assert np.array_equal(weights, solver.solve(drones[0], start, own[0], mean)[0])
    assert (weights - start) @ mean < 0
    assert iterations == solver.planned_iterations == 4
    assert not solver.converged(1, 1e-9)


def test_data_that_stays_on_the_drones_is_not_read_for_the_constants():
    overrides = {"fleet.drones": [{"data_path": "elsewhere"}]}
    assert solver_for(overrides, Task(lambda: logistic((4,), 3)))[1].curvature == (0.02, 0.52)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"corrected.eta": 0.9}, "eta must lie between 0 and alpha / beta"),
        ({"corrected.delta": 1000}, "delta must lie between 0 and 2 / beta"),
        ({"corrected.alpha": 1}, "both alpha and beta"),
    ],
)
def test_settings_outside_the_lemmas_are_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        solver_for(overrides)
