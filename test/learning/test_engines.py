"""The batched engine against the reference engine, and the reference engine against plain torch."""

import logging

import numpy as np
import pytest
import torch
from engine_cases import BATCHABLE, UNBATCHABLE, learner_for, requests_for
from torch import nn
from torch.nn import functional

from aerial_fl.learning.engines import batched
from aerial_fl.learning.task import Samples
from aerial_fl.scenario import stream

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")),
]


def train(model, engine, **settings):
    learner = learner_for(model, engine=engine, **settings)
    return learner, learner.train(requests_for(learner))


def assert_engines_agree(caplog, model, tolerance=1e-9, **settings):
    with caplog.at_level(logging.DEBUG, batched.__name__):
        learner, together = train(model, "batched", **settings)
    assert not caplog.records, caplog.text  # nothing was left to the reference engine
    assert learner.engine_name == "batched"
    reference, alone = train(model, "reference", **settings | {"device": "cpu"})
    assert np.abs(np.stack(alone) - learner.initial_weights()).max(axis=1).min() > 1e-3
    np.testing.assert_allclose(np.stack(together), np.stack(alone), rtol=0, atol=tolerance)
    assert learner.test(alone[0]).loss == pytest.approx(reference.test(alone[0]).loss, abs=tolerance)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", BATCHABLE)
def test_engines_agree_in_float64_with_unequal_counts(caplog, name, device):
    assert_engines_agree(caplog, BATCHABLE[name], device=device)


@pytest.mark.parametrize("device", DEVICES)
def test_engines_agree_in_float32_to_its_rounding(caplog, device):
    assert_engines_agree(caplog, BATCHABLE["cnn"], 1e-5, precision="float32", device=device)


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_stays_close(caplog, device):
    assert_engines_agree(caplog, BATCHABLE["small_cnn"], 0.02, precision="bfloat16", device=device)


@pytest.mark.parametrize("device", DEVICES)
def test_engines_agree_on_fedprox_and_a_loss_that_is_no_mean(caplog, device):
    def loss(outputs, targets):
        return functional.cross_entropy(outputs, targets, weight=torch.arange(1, 11).to(outputs))

    assert_engines_agree(caplog, BATCHABLE["mlp"], loss=loss, solver="fedprox", proximal=0.5, device=device)


@pytest.mark.parametrize("options", [{}, {"label_smoothing": 0.1}, {"ignore_index": 3}, {"reduction": "sum"}])
def test_engines_agree_on_the_options_of_cross_entropy(caplog, options):
    assert_engines_agree(caplog, BATCHABLE["mlp"], loss=nn.CrossEntropyLoss(**options), counts=(14, 6))


@pytest.mark.parametrize("seed", range(25))
def test_engines_agree_on_random_convolutions(caplog, seed):
    rng = np.random.default_rng(seed)
    width = int(rng.choice([3, 7]))
    layers = [
        {
            "in_channels": before,
            "out_channels": after,
            "kernel_size": rng.integers(1, 7, 2).tolist(),
            "stride": rng.choice([1, 1, 1, 2], 2).tolist(),
            "padding": rng.integers(1, 4, 2).tolist(),
            "bias": bool(rng.integers(2)),
        }
        for before, after in [(1, width), (width, 4)]
    ]
    pools = rng.choice([nn.MaxPool2d, nn.AvgPool2d, nn.Identity], 2)

    def model():
        first, second = (nn.Conv2d(**layer) for layer in layers)
        body = nn.Sequential(first, pools[0](2), second, nn.ReLU(), pools[1](2), nn.Flatten())
        return body.append(nn.Linear(body(torch.zeros(1, 1, 28, 28)).shape[1], 10))

    assert_engines_agree(caplog, model, counts=(9, 4))


@pytest.mark.parametrize("name", UNBATCHABLE)
def test_other_models_go_through_the_reference_engine_on_any_number_of_cores(name):
    learner, results = train(UNBATCHABLE[name], "auto", cores=3)
    assert learner.engine_name == "reference"
    np.testing.assert_array_equal(results, train(UNBATCHABLE[name], "reference", cores=1)[1])
    assert np.isfinite(results).all()


@pytest.mark.parametrize("engine", ["reference", "batched"])
def test_results_do_not_depend_on_the_cores(engine):
    runs = [train(BATCHABLE["classic"], engine, precision="float32", cores=n)[1] for n in (1, 3)]
    np.testing.assert_array_equal(*runs)


def test_chunks_bound_the_drones_that_train_together(caplog, monkeypatch):
    monkeypatch.setitem(batched.CHUNK_VALUES, "cpu", 1)
    assert_engines_agree(caplog, BATCHABLE["batchnorm_cnn"])


def test_auto_batches_only_what_gains_from_it():
    def large():
        return nn.Sequential(nn.Flatten(), nn.Linear(784, 11_000), nn.Linear(11_000, 10))

    def awkward():
        return nn.Sequential(nn.Conv2d(1, 10, 3, dilation=2), nn.AdaptiveAvgPool2d(1), nn.Flatten())

    chosen = [learner_for(model, engine="auto").engine_name for model in (BATCHABLE["cnn"], large, awkward)]
    assert chosen == ["batched", "reference", "reference"]
    assert learner_for(awkward, engine="batched").engine_name == "batched"


def test_batch_norm_on_batches_of_one_is_torchs_error_and_not_nan():
    _, (result,) = train(BATCHABLE["normalised_mlp"], "batched", counts=(3,), batch_size=1)
    assert "more than 1 value per channel" in str(result)


@pytest.mark.parametrize("proximal", [0.0, 0.3])
def test_reference_engine_is_torch_sgd_on_the_fedprox_objective(proximal):
    solver = "fedprox" if proximal else "sgd"
    learner, (result,) = train(
        BATCHABLE["batchnorm_cnn"], "reference", counts=(20,), solver=solver, proximal=proximal
    )
    drone, module = learner.scenario.drones[0], learner.module(learner.initial_weights()).train()
    samples, rng = learner.task.drone_data(drone), stream(0, "batches", 1, drone.id)
    start = nn.utils.parameters_to_vector(module.parameters()).detach()
    optimiser = torch.optim.SGD(module.parameters(), lr=0.05, momentum=0.5)
    for _ in range(2):
        for rows in torch.from_numpy(rng.permutation(20)).split(8):
            optimiser.zero_grad()
            loss = functional.cross_entropy(module(samples.inputs[rows].double()), samples.targets[rows])
            distance = nn.utils.parameters_to_vector(module.parameters()) - start
            (loss + proximal / 2 * distance.square().sum()).backward()
            optimiser.step()
    np.testing.assert_allclose(result, learner.layout.read(module), rtol=0, atol=1e-12)


@pytest.mark.parametrize("engine", ["reference", "batched"])
def test_one_drones_bad_data_spoils_only_its_own_result(engine):
    def spoil(drone, samples):
        if drone.index == 1:
            raise OSError("card removed")
        if drone.index == 2:
            return Samples(samples.inputs, samples.targets + 10)
        if drone.index == 3:
            return Samples(samples.inputs * np.nan, samples.targets)
        return Samples(samples.inputs[:, :, :5], samples.targets) if drone.index == 4 else samples

    counts = (9,) * 8
    _, results = train(BATCHABLE["cnn"], engine, counts=counts, change=spoil)
    _, clean = train(BATCHABLE["cnn"], engine, counts=counts)
    assert [type(results[index]) for index in (1, 2, 4)] == [OSError, IndexError, RuntimeError]
    assert results[2].__traceback__ is not None
    assert np.isnan(results[3]).any()
    for index in (0, 5, 6, 7):
        np.testing.assert_allclose(results[index], clean[index], rtol=0, atol=1e-12)
