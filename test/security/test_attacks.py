"""The attacks and their scores, apart from any run."""

from contextlib import closing

import numpy as np
import pytest
import torch

from aerial_fl.learning.attacks.analyst import Analyst
from aerial_fl.learning.attacks.inversion import spread_labels
from aerial_fl.learning.attacks.knowledge import local_descent
from aerial_fl.learning.attacks.scores import label_error, label_shares, match_images
from aerial_fl.learning.learner import Learner
from aerial_fl.learning.task import Task
from aerial_fl.learning.types import TrainingRequest
from aerial_fl.scenario import load_scenario


def first_update(scenario):
    with closing(Learner(scenario)) as learner:
        drone, weights = scenario.drones[0], learner.initial_weights()
        (trained,) = learner.train([TrainingRequest(drone, 1, weights)])
        return learner, weights, trained - weights, label_shares(learner.samples(drone).targets.numpy(), 10)


@pytest.mark.parametrize(
    ("changes", "most"),
    [
        ({}, 0.5),
        ({"task.model": "mlp"}, 0.6),
        ({"task.model": "logistic"}, 0.8),
        ({"data.samples_per_drone": 20, "training.epochs": 1}, 0.2),
        ({"data.samples_per_drone": 40, "training.epochs": 2}, 0.3),
    ],
)
def test_labels_are_inferred_without_any_data(changes, most):
    scenario = load_scenario("demo", changes)
    learner, weights, update, truth = first_update(scenario)
    blanks = torch.zeros(2, 1, 28, 28), torch.zeros(2, dtype=torch.long)
    with closing(Learner(scenario, Task(learner.task.model, pytest.fail, blanks, blanks))) as outsider:
        found = Analyst(outsider).examine(weights, update, gradient=False, round=1, drone_id="alpha")
    assert label_error(found.label_shares, truth) < most * label_error(np.full(10, 0.1), truth)


def test_an_update_of_zeros_gives_the_blind_guess_and_finite_images():
    scenario = load_scenario("leak", {"attack.inversion_steps": 3})
    with closing(Learner(scenario)) as learner:
        weights = learner.initial_weights()
        found = Analyst(learner).examine(weights, 0 * weights, gradient=False, round=1, drone_id="alpha")
    np.testing.assert_allclose(found.label_shares, 0.1)
    assert np.isfinite(found.images).all()


def test_the_length_of_a_descent_is_that_of_sgd_with_momentum():
    descent = local_descent(load_scenario("demo", {"data.samples_per_drone": 50, "training.momentum": 0.9}))
    position = torch.zeros(())
    velocity = torch.zeros(())
    for _ in range(6):
        velocity = 0.9 * velocity + 1
        position += 0.05 * velocity
    assert (descent.steps, descent.length) == (6, pytest.approx(float(position)))


def test_labels_are_spread_to_within_one_of_their_shares():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shares, count = rng.dirichlet(np.full(rng.integers(2, 12), 0.3)), int(rng.integers(1, 40))
        counts = np.bincount(spread_labels(shares, count), minlength=len(shares))
        assert counts.sum() == count
        assert np.abs(counts - shares * count).max() < 1


def test_label_error_is_the_share_of_samples_put_in_a_wrong_class():
    truth = label_shares(np.array([0, 0, 0, 1, -100]), 3)
    assert label_error(np.array([0.25, 0.25, 0.5]), truth) == 0.5


def test_images_are_matched_whatever_their_order():
    originals = np.random.default_rng(0).random((6, 1, 4, 4), np.float32)
    match = match_images(originals, originals[[4, 0, 2]] + 0.02, peak=2)
    np.testing.assert_array_equal(match.originals, originals[[0, 2, 4]])
    assert match.psnr_db == pytest.approx(40, abs=1e-3)
