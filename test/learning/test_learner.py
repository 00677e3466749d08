"""The flat vector, and what the roles ask of the learner."""

import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from engine_cases import BATCHABLE, frozen_backbone, images, learner_for, requests_for
from torch import nn
from torch.nn import functional

from aerial_fl.errors import InputError
from aerial_fl.learning import layout, scoring
from aerial_fl.learning.task import Samples


class Odd(nn.Module):
    """Tied weights, and buffers of every kind."""

    def __init__(self):
        super().__init__()
        self.norm, self.first = nn.BatchNorm1d(784), nn.Linear(784, 10)
        self.second, self.third = nn.Linear(10, 10), nn.Linear(10, 10)
        self.third.weight = self.second.weight
        self.register_buffer("steps", torch.tensor([2**60 + 1, -3]))
        self.register_buffer("used", torch.tensor(False))
        self.register_buffer("mask", torch.tensor([0, -math.inf]))
        self.register_buffer("scratch", torch.zeros(()), persistent=False)

    def forward(self, x):
        self.steps += 1
        self.used.fill_(True)
        self.scratch += 1
        return self.third(self.second(self.first(self.norm(x.flatten(1))))) / self.scratch


def test_any_state_dict_round_trips():
    learner = learner_for(Odd, counts=(16, 16), precision="float32")
    assert learner.parameter_count == 2 * 784 + 7850 + 120
    assert learner.size == learner.parameter_count + 2 * 784 + 4
    first, second = learner.train(requests_for(learner))
    mean = learner.combine(np.array([0.3, 0.7]), np.stack([first, second]))

    model = Odd()
    model.load_state_dict(safetensors.torch.load(learner.export(mean)))
    assert model.steps.tolist() == [2**60 + 5, 1]
    assert model.used.item() is True
    assert model.norm.num_batches_tracked.item() == 4
    assert model.mask.tolist() == [0, -math.inf]
    np.testing.assert_array_equal(learner.layout.read(model)[:-4], mean[:-4])
    assert learner.export(mean) == learner.export(mean.copy())
    np.testing.assert_array_equal(learner.train(requests_for(learner)[1:])[0], second)


def test_only_what_trains_is_in_the_vector():
    learner = learner_for(frozen_backbone)
    assert learner.size == 3250
    before, after = (
        safetensors.torch.load(learner.export(weights))
        for weights in (learner.initial_weights(), learner.train(requests_for(learner))[0])
    )
    assert {name for name in before if not torch.equal(before[name], after[name])} == {"1.weight", "1.bias"}


def test_fingerprint_tells_other_frozen_values_apart():
    def other_backbone():
        model = frozen_backbone()
        model[0][1].running_mean += 1
        return model

    prints = [learner_for(model).fingerprint for model in (frozen_backbone, frozen_backbone, other_backbone)]
    assert prints[0] == prints[1] != prints[2]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda: nn.Linear(2, 2).requires_grad_(False), "no parameter to train"),
        (lambda: nn.LazyLinear(2), "weight is lazy"),
        (lambda: nn.Linear(2, 2, dtype=torch.complex64), "real numbers"),
        (lambda: nn.Linear(100, 10), "1,010 changing values and the limit is 1,000"),
    ],
)
def test_unusable_models_are_refused(monkeypatch, model, cause):
    monkeypatch.setattr(layout, "MAX_VALUES", 1000)
    with pytest.raises(InputError, match=cause):
        learner_for(model)


def results_of_one_drone():
    learner = learner_for(BATCHABLE["classic"], engine="reference", precision="float32", cores=None)

    def work():
        (weights,) = learner.train(requests_for(learner)[3:4])
        return f"{weights.tobytes().hex()} {learner.validate(weights)} {learner.test(weights)}"

    with ThreadPoolExecutor(1) as worker:
        return worker.submit(work).result()


def test_a_drone_in_its_own_process_gets_the_same_bits_and_imports_no_compiler():
    here = Path(__file__).parent
    code = (
        f"import sys, torch; sys.path += {[str(here), str(here.parent)]}; torch.set_num_threads(4);"
        "import test_learner; print(test_learner.results_of_one_drone(), 'torch._dynamo' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    learner = learner_for(BATCHABLE["classic"], engine="reference", precision="float32")
    weights = learner.train(requests_for(learner))[3]
    assert printed == f"{weights.tobytes().hex()} {learner.validate(weights)} {learner.test(weights)} False\n"


def test_each_round_and_drone_has_its_own_batches():
    learner = learner_for(BATCHABLE["mlp"], counts=(20, 20), change=lambda *_: images(20, 0))
    results = [*learner.train(requests_for(learner, 1)), *learner.train(requests_for(learner, 2))]
    assert len({result.tobytes() for result in results}) == 4


def test_flipped_labels_count_down_from_the_last_class():
    learner = learner_for(BATCHABLE["mlp"])
    flipped = learner_for(BATCHABLE["mlp"], change=lambda _, own: Samples(own.inputs, 9 - own.targets))
    np.testing.assert_array_equal(
        learner.train(requests_for(learner, flip_labels=True)), flipped.train(requests_for(flipped))
    )


def test_a_drone_without_samples_gets_an_error():
    learner = learner_for(BATCHABLE["mlp"], counts=(0, 3))
    empty, trained = learner.train(requests_for(learner))
    assert str(empty) == "task: drone_1 has no samples"
    assert trained.shape == (learner.size,)


def test_scores_are_those_of_plain_torch_and_training_improves_them():
    learner = learner_for(BATCHABLE["mlp"])
    weights, samples = learner.train_on_validation(learner.initial_weights(), 1), images(150, 100)
    outputs = learner.module(weights)(samples.inputs.double()).detach()
    score = learner.validate(weights)
    assert score.loss == pytest.approx(functional.cross_entropy(outputs, samples.targets).item(), abs=1e-12)
    assert score.accuracy == pytest.approx((outputs.argmax(1) == samples.targets).double().mean().item())
    assert score.loss < learner.validate(learner.initial_weights()).loss - 0.1


def test_a_broken_model_scores_worst_and_not_nan():
    learner = learner_for(BATCHABLE["mlp"])
    score = learner.test(learner.initial_weights() * np.nan)
    assert (score.loss, score.accuracy) == (scoring.WORST_LOSS, 0)


@pytest.mark.parametrize(
    ("outputs", "targets", "accuracy"),
    [
        ([[0.0, 1], [1, 0], [0, 1]], [1, 0, 0], 2 / 3),  # classes
        ([[0.0, 3], [3, 0], [0, 3]], [[0.0, 1], [1, 0], [1, 0]], 4 / 6),  # yes or no, from logits
        ([[0.9], [0.2], [0.7]], [1.0, 0, 0], 2 / 3),  # yes or no, from probabilities
        ([[1.0], [2], [4]], [1.0, 2, 3], 0.5),  # regression
        ([[9.0], [9], [9]], [1.0, 2, 3], 0),
        ([[2.0], [2]], [2.0, 2], 0),  # no variance to explain
        ([[1.0, 2, 3], [1, 2, 3]], [[1.0, 2], [3, 4]], 0),
    ],
)
def test_accuracy_of_each_kind_of_task(outputs, targets, accuracy):
    outputs, targets = torch.tensor(outputs), torch.tensor(targets)
    assert scoring.accuracy(scoring.predictions(outputs, targets), targets) == pytest.approx(accuracy)


def test_combine_is_the_weighted_sum_wherever_the_rows_lie_in_memory():
    learner, rng = learner_for(BATCHABLE["mlp"]), np.random.default_rng(0)
    shares, rows = rng.dirichlet(np.ones(200)), rng.normal(size=(200, 333)).astype(np.float32)
    total = learner.combine(shares, rows)
    assert total.dtype == np.float32
    np.testing.assert_allclose(total, shares @ rows.astype(float), rtol=0, atol=1e-7)
    shifted = np.concatenate([rows[0, :1], rows.ravel()])[1:].reshape(rows.shape)
    np.testing.assert_array_equal(learner.combine(shares, shifted), total)
