"""Shares one data set out between the drones and the fog. No sample goes to two of them."""

import numpy as np
from numpy.typing import NDArray

from aerial_fl.errors import InputError
from aerial_fl.learning.data.arrays import Indices
from aerial_fl.scenario import stream
from aerial_fl.scenario.data import DataSettings


def share_sizes(available: int, drones: int, settings: DataSettings, seed: int) -> Indices:
    """How many of the available samples each drone gets: at least one."""
    mean = settings.samples_per_drone or max(1, available // drones)
    if mean * drones > available:
        key = "data.samples_per_drone" if available >= drones else "fleet.count"
        raise InputError(
            f"{key}: {drones:,} drones with {mean:,} each need {mean * drones:,} samples, but the data has "
            f"only {available:,} besides the fog's"
        )
    # Opposite deviations come in pairs, so that the total does not depend on the draw.
    reach = min(int(mean * settings.samples_spread), mean - 1)
    generator = stream(seed, "share sizes")
    half = generator.integers(0, reach + 1, drones // 2)
    return mean + generator.permutation(np.concatenate([half, -half, np.zeros(drones % 2, np.int64)]))


def share_out(labels: Indices, sizes: Indices, settings: DataSettings, seed: int) -> list[Indices]:
    """Each drone's positions in `labels`, which must be in random order."""
    if settings.split == "iid":
        return np.split(np.arange(sizes.sum()), np.cumsum(sizes)[:-1])
    stock = np.bincount(labels)
    by_label = np.argsort(labels, kind="stable")
    next_free = np.cumsum(stock) - stock
    generator = stream(seed, "split")
    if settings.split == "dirichlet":
        counts = _dirichlet(stock, sizes, settings.dirichlet_alpha, generator)
    else:
        counts = _shards(stock, sizes, settings.shards_per_drone, generator)
    shares = []
    for wanted in counts:
        runs = [by_label[next_free[label] :][: wanted[label]] for label in np.flatnonzero(wanted)]
        shares.append(np.sort(np.concatenate(runs)))
        next_free += wanted
    return shares


def _dirichlet(stock: Indices, sizes: Indices, alpha: float, generator: np.random.Generator) -> Indices:
    """Counts [drones, labels]. Each drone draws its own mix, and keeps to it among the labels that last."""
    left = stock.copy()
    counts = np.zeros((len(sizes), len(stock)), np.int64)
    mixes = generator.dirichlet(np.full(len(stock), alpha), len(sizes))
    for drone in generator.permutation(len(sizes)):
        while missing := sizes[drone] - counts[drone].sum():
            odds: NDArray[np.float64] = mixes[drone] * (left > 0)
            if not odds.any():
                odds = np.float64(1) * (np.arange(len(left)) == left.argmax())
            taken = np.minimum(generator.multinomial(missing, odds / odds.sum()), left)
            counts[drone] += taken
            left -= taken
    return counts


def _shards(stock: Indices, sizes: Indices, shards: int, generator: np.random.Generator) -> Indices:
    """Counts [drones, labels]. Labels are used evenly; a shard is mixed only when no label can fill it."""
    left = stock.copy()
    counts = np.zeros((len(sizes), len(stock)), np.int64)
    pieces = [
        (drone, (size + shard) // min(shards, size))
        for drone, size in enumerate(sizes.tolist())
        for shard in range(min(shards, size))
    ]
    for piece in generator.permutation(len(pieces)):
        drone, missing = pieces[piece]
        while missing:
            label = np.argmax((left >= missing) + left / np.maximum(stock, 1))
            taken = min(missing, left[label])
            counts[drone, label] += taken
            left[label] -= taken
            missing -= taken
    return counts
