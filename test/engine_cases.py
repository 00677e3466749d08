"""Models and a small fleet for the tests of the learner and its engines."""

from functools import partial

import torch
from torch import nn
from torch.nn import functional

from aerial_fl.learning.learner import Learner
from aerial_fl.learning.models import MODELS
from aerial_fl.learning.task import Samples, Task
from aerial_fl.learning.types import TrainingRequest
from aerial_fl.scenario import Scenario


def images(count, seed):
    """Noise on a flat background, which gives max pooling its ties."""
    generator = torch.Generator().manual_seed(seed)
    inputs = torch.zeros(count, 1, 28, 28)
    inputs[:, :, 7:22, 9:20] = torch.randn(count, 1, 15, 11, generator=generator)
    return Samples(inputs, torch.randint(10, (count,), generator=generator))


def learner_for(model, counts=(25, 8, 1, 17, 12), loss=functional.cross_entropy, change=None, **training):
    def drone_data(drone):
        samples = images(counts[drone.index], drone.index)
        return change(drone, samples) if change else samples

    training = {"batch_size": 8, "precision": "float64", "device": "cpu", "cores": 1} | training
    scenario = Scenario.model_validate({"fleet": {"count": len(counts)}, "training": training})
    return Learner(
        scenario, Task(model, drone_data, partial(images, 150, 100), partial(images, 30, 101), loss)
    )


def requests_for(learner, round=1, **options):
    weights = learner.initial_weights()
    weights.flags.writeable = False
    return [TrainingRequest(drone, round, weights, **options) for drone in learner.scenario.drones]


class Classic(nn.Module):
    """Written with functions, dropout and a view, as tutorials do."""

    def __init__(self):
        super().__init__()
        self.conv1, self.conv2, self.drop = nn.Conv2d(1, 6, 5), nn.Conv2d(6, 8, 5), nn.Dropout2d(0.2)
        self.fc1, self.fc2 = nn.Linear(128, 20), nn.Linear(20, 10)

    def forward(self, x):
        x = functional.max_pool2d(functional.relu(self.conv1(x)), 2)
        x = functional.relu(functional.max_pool2d(self.drop(self.conv2(x)), 2))
        x = functional.dropout(self.fc1(x.view(x.size(0), -1)).relu(), training=self.training)
        return functional.log_softmax(self.fc2(x), dim=1)


class Residual(nn.Module):
    """Branches, changes in place, a layer used twice, one unused, and a result thrown away."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(1, 6, 3, 2, 1, bias=False), nn.BatchNorm2d(6), nn.ReLU(True))
        self.twice = nn.Sequential(nn.Conv2d(6, 6, 3, padding=1), nn.BatchNorm2d(6))
        self.rest = nn.Sequential(nn.Conv2d(6, 6, 3, groups=2), nn.GroupNorm(2, 6), nn.MaxPool2d(3, 2))
        self.head, self.idle, self.unused = nn.Linear(12, 10), nn.Linear(12, 3), nn.Linear(2, 2)
        self.register_buffer("mean", torch.tensor(0.1))

    def forward(self, x):
        x = self.stem((x - self.mean) / 2)
        y = self.twice(self.twice(x).tanh())
        y += x
        x = torch.cat([self.rest(y).mean((2, 3)), functional.adaptive_avg_pool2d(y, 1).flatten(1)], 1)
        self.idle(x)
        return self.head(x)


def frozen_backbone():
    backbone = nn.Sequential(nn.Conv2d(1, 4, 3, 3), nn.BatchNorm2d(4), nn.Dropout(), nn.ReLU(), nn.Flatten())
    return nn.Sequential(backbone.requires_grad_(False), nn.Linear(324, 10))


def normalised_mlp():
    first = [nn.Flatten(), nn.Linear(784, 16), nn.BatchNorm1d(16), nn.GELU(), nn.Dropout(0.3)]
    return nn.Sequential(*first, nn.Linear(16, 16), nn.LayerNorm(16), nn.Linear(16, 10))


class Around(nn.Module):
    """A linear model with `function(self, outputs)` behind it."""

    def __init__(self, function):
        super().__init__()
        self.function, self.linear = function, nn.Linear(784, 10)
        self.register_buffer("seen", torch.tensor(2))

    def forward(self, x):
        return self.function(self, self.linear(x.flatten(1)))


class Reverse(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x)
    backward = staticmethod(lambda context, gradient: -gradient)


def count_samples(module, y):
    module.seen = module.seen + len(y)
    return y


def change_through_view(module, y):
    y[:, :5].mul_(2)
    return y


BATCHABLE = {name: partial(build, (1, 28, 28), 10) for name, build in MODELS.items()} | {
    "classic": Classic,
    "residual": Residual,
    "frozen_backbone": frozen_backbone,
    "normalised_mlp": normalised_mlp,
}
UNBATCHABLE = {
    name: partial(Around, function)
    for name, function in {
        "noise": lambda module, y: y + torch.randn(10),
        "branch_on_values": lambda module, y: y if y[:, 0].sum() > 0 else 2 * y,
        "mixes_samples": lambda module, y: y - y.mean(0),
        "softmax_over_batch": lambda module, y: y.softmax(0),
        "uses_batch_size": lambda module, y: y / len(y),
        "own_gradient": lambda module, y: Reverse.apply(y),
        "reads_an_integer": lambda module, y: y * module.seen,
        "counts_samples": count_samples,
        "changes_through_view": change_through_view,
    }.items()
}
