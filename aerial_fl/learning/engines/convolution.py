"""Convolution and pooling of (drones, channels, height, width, batch), as matrix products.

The output is cut into square tiles. Each place within a tile is then a long run of memory, so pooling is
an operation on whole runs. Narrow layers multiply each tile's input patch by a Toeplitz form of the
kernel. Wider ones use Winograd's method, which needs a quarter to a sixth of the multiplications.
"""

import math
from collections.abc import Sequence

import torch

from aerial_fl.learning.engines.tape import Tape, Value
from aerial_fl.learning.engines.winograd import winograd_matrices

WINOGRAD_TILE = 4
WINOGRAD_CHANNELS = 6
"""With fewer input channels, Winograd's transforms cost more than they save."""


def convolve(
    tape: Tape, x: Value, weight: Value, stride: Sequence[int], padding: Sequence[int], pool: bool
) -> Value:
    """conv2d without its bias, followed by 2 x 2 max pooling if `pool`."""
    drones, channels, *sides, batch = x.shape
    filters, kernel = weight.shape[1], weight.shape[3:]
    outputs = [(n + 2 * p - k) // s + 1 for n, p, k, s in zip(sides, padding, kernel, stride, strict=True)]
    outputs = [n - n % 2 for n in outputs] if pool else outputs
    slides = max(stride) == 1 and min(kernel) > 1
    winograd = slides and max(kernel) <= 5 and channels >= WINOGRAD_CHANNELS and x.data.element_size() >= 4
    tile = WINOGRAD_TILE if winograd else 2 if pool or slides else 1

    tiles = [math.ceil(n / tile) for n in outputs]
    covered = [(n * tile - 1) * s + k for n, s, k in zip(tiles, stride, kernel, strict=True)]
    patch = [(tile - 1) * s + k for s, k in zip(stride, kernel, strict=True)]
    patches = _patches(tape, _frame(tape, x, padding, covered), patch, [tile * s for s in stride])
    patches = patches.view(drones, *patch, channels, -1)
    taps = tape.reshape(weight.permute(0, 3, 4, 2, 1), drones, -1, channels, filters)
    if winograd:
        y = _winograd(tape, patches, taps, kernel)
    else:
        y = _toeplitz(tape, patches, taps, kernel, stride, tile)

    if pool:
        tile, outputs = tile // 2, [n // 2 for n in outputs]
        y = tape.merge_pair(tape.merge_pair(y.view(drones, tile, 2, tile, 2, -1), 2), 3)
    y = y.view(drones, tile, tile, filters, *tiles, batch).permute(0, 3, 4, 1, 5, 2, 6)
    y = tape.reshape(y, drones, filters, tiles[0] * tile, tiles[1] * tile, batch)
    return _frame(tape, y, (0, 0), outputs)


def halve(tape: Tape, x: Value, mean: bool) -> Value:
    """2 x 2 pooling."""
    drones, channels, height, width, batch = x.shape
    x = _frame(tape, x, (0, 0), (height - height % 2, width - width % 2))
    x = x.view(drones, channels, height // 2, 2, width // 2, 2, batch)
    return tape.merge_pair(tape.merge_pair(x, 3, mean), 4, mean)


def _toeplitz(
    tape: Tape, patches: Value, taps: Value, kernel: Sequence[int], stride: Sequence[int], tile: int
) -> Value:
    """From (drones, rows, columns, channels, n) to (drones, tile * tile * filters, n)."""
    drones, rows, columns, channels, count = patches.shape
    down, across = (
        (torch.arange(side)[:, None, None] == step * torch.arange(tile)[:, None] + torch.arange(k)).double()
        for side, step, k in zip((rows, columns), stride, kernel, strict=True)
    )
    placing = torch.einsum("pyi,qxj->pqyxij", down, across).reshape(-1, taps.shape[1])
    placed = tape.transform(placing, taps, 1, apart=True).view(drones, rows * columns, tile**2, channels, -1)
    matrix = tape.reshape(placed.permute(0, 1, 3, 2, 4), drones, rows * columns * channels, -1)
    return tape.product(matrix.permute(0, 2, 1), patches.view(drones, -1, count))


def _winograd(tape: Tape, patches: Value, taps: Value, kernel: Sequence[int]) -> Value:
    """From (drones, rows, columns, channels, n) to (drones, tile, tile, filters * n)."""
    drones, rows, columns, channels, count = patches.shape
    signal, spread, back = zip(*(winograd_matrices(WINOGRAD_TILE, k) for k in kernel), strict=True)
    taps = tape.transform(torch.kron(*spread), taps, 1, apart=True).view(
        drones * rows * columns, channels, -1
    )
    patches = tape.transform(signal[1], tape.transform(signal[0], patches, 1), 2)
    y = tape.product(taps.permute(0, 2, 1), patches.view(-1, channels, count)).view(drones, rows, columns, -1)
    return tape.transform(back[1], tape.transform(back[0], y, 1), 2)


def _frame(tape: Tape, x: Value, offset: Sequence[int], sides: Sequence[int]) -> Value:
    """Lay `x` on a contiguous canvas of zeros with these sides, cutting off what does not fit."""
    if not any(offset) and tuple(sides) == x.shape[2:4]:
        return tape.contiguous(x)
    (top, left), y = offset, tape.new((*x.shape[:2], *sides, x.shape[4]), x)
    height, width = (max(0, min(n, m - o)) for n, m, o in zip(x.shape[2:4], sides, offset, strict=True))
    if (height, width) != tuple(sides):
        tape.forward(y.data.zero_)
    tape.copy(
        x.map(lambda tensor: tensor[:, :, :height, :width]),
        y.map(lambda tensor: tensor[:, :, top : top + height, left : left + width]),
    )
    if x.grad is not None and (height, width) != x.shape[2:4]:
        tape.backward(x.grad.zero_)
    return y


def _patches(tape: Tape, x: Value, patch: Sequence[int], step: Sequence[int]) -> Value:
    """Overlapping windows, as (drones, *patch, channels, tiles down, tiles across, batch)."""
    places = torch.arange(x.shape[:-1].numel(), device=x.data.device).view(x.shape[:-1])
    windows = places.unfold(2, patch[0], step[0]).unfold(3, patch[1], step[1]).permute(0, 4, 5, 1, 2, 3)
    return tape.gather(x.view(-1, x.shape[-1]), windows.flatten()).view(*windows.shape, -1)
