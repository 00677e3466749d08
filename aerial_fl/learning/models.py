"""The built-in classifiers. Each is built from one sample's shape and the number of classes."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from aerial_fl.errors import InputError

Shape = tuple[int, ...]


def cnn(shape: Shape, classes: int) -> nn.Module:
    """21,840 parameters on MNIST."""
    return _convolutional(shape, classes, widths=(10, 20), kernel=5, hidden=50)


def small_cnn(shape: Shape, classes: int) -> nn.Module:
    """Halves the image first; 6,298 parameters on MNIST."""
    return _convolutional(shape, classes, widths=(10, 20), kernel=3, hidden=48, shrink=2)


def batchnorm_cnn(shape: Shape, classes: int) -> nn.Module:
    """`cnn` with batch normalisation after each convolution."""
    return _convolutional(shape, classes, widths=(10, 20), kernel=5, hidden=50, batch_norm=True)


def mlp(shape: Shape, classes: int) -> nn.Module:
    """One hidden layer, for inputs of any shape; 50,890 parameters on MNIST."""
    return nn.Sequential(nn.Flatten(), nn.Linear(math.prod(shape), 64), nn.ReLU(), nn.Linear(64, classes))


class UnitFeatures(nn.Module):
    """Flattens each sample, appends a 1 in place of a bias, and scales the result to length 1."""

    def forward(self, inputs: Tensor) -> Tensor:
        features = nn.functional.pad(inputs.flatten(1), (0, 1), value=1)
        return features / torch.linalg.vector_norm(features, dim=1, keepdim=True)


def logistic(shape: Shape, classes: int) -> nn.Module:
    """Multinomial logistic regression, whose loss is convex; 7,850 parameters on MNIST."""
    return nn.Sequential(UnitFeatures(), nn.Linear(math.prod(shape) + 1, classes, bias=False))


MODELS: dict[str, Callable[[Shape, int], nn.Module]] = {
    "cnn": cnn,
    "small_cnn": small_cnn,
    "batchnorm_cnn": batchnorm_cnn,
    "mlp": mlp,
    "logistic": logistic,
}


def _convolutional(
    shape: Shape,
    classes: int,
    widths: tuple[int, int],
    kernel: int,
    hidden: int,
    shrink: int = 1,
    batch_norm: bool = False,
) -> nn.Module:
    smallest = shrink * (3 * kernel + 1)
    if len(shape) != 3 or min(shape[1:]) < smallest:
        raise InputError(
            f"task.model: this model needs images of at least {smallest} x {smallest}, "
            f"but a sample has the shape {shape}; `mlp` takes any shape"
        )
    channels, sides = shape[0], [side // shrink for side in shape[1:]]
    layers: list[nn.Module] = [nn.AvgPool2d(shrink)] if shrink > 1 else []
    for width in widths:
        layers.append(nn.Conv2d(channels, width, kernel))
        if batch_norm:
            layers.append(nn.BatchNorm2d(width))
        layers += [nn.MaxPool2d(2), nn.ReLU()]
        channels, sides = width, [(side - kernel + 1) // 2 for side in sides]
    features = channels * math.prod(sides)
    return nn.Sequential(
        *layers, nn.Flatten(), nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, classes)
    )
