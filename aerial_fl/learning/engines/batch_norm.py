"""Batch normalisation in training mode, where each drone has its own statistics and batch size."""

import torch
from torch import Tensor

from aerial_fl.learning.engines.tape import Tape, Value


def normalise(
    tape: Tape,
    x: Value,
    shares: Tensor,
    weight: Value | None,
    running: tuple[Tensor, Tensor] | None,
    momentum: float,
    eps: float,
) -> Value:
    """Normalise and scale (drones, channels, ..., batch), and update the running mean and variance.

    `shares` (drones, batch) is 1 / n for a drone's n samples, and 0 for the padding behind them.
    """
    rows = tape.contiguous(x).view(*x.shape[:2], -1)
    y = tape.new(rows.shape, rows, *([weight] if weight else []))
    drones, channels, length = rows.shape
    if length == 1:
        raise ValueError("one value has no variance")
    places = length // shares.shape[1]
    portions = rows.data.new_zeros(drones, 1, length)
    inverse, scale = rows.data.new_zeros(2, drones, channels, 1)

    def average(values: Tensor) -> Tensor:
        return torch.bmm(portions, values.mT).mT

    def forward() -> None:
        portions.view(drones, places, -1).copy_(shares[:, None] / places)
        mean = average(rows.data)
        centred = rows.data.sub_(mean)
        variance = average(torch.mul(centred, centred, out=y.data))
        torch.rsqrt(variance + eps, out=inverse)
        torch.mul(inverse, weight.data[..., None] if weight else 1, out=scale)
        torch.mul(centred, scale, out=y.data)
        if running:
            unbiased = variance[..., 0] / (1 - shares[:, :1] / places)
            running[0].lerp_(mean[..., 0].to(running[0]), momentum)
            running[1].lerp_(unbiased.to(running[1]), momentum)

    def backward() -> None:
        assert y.grad is not None
        slope = torch.linalg.vecdot(y.grad, rows.data)[..., None].mul_(inverse)
        if weight and weight.grad is not None:
            weight.grad.copy_(slope[..., 0])
        if rows.grad is not None:
            common = rows.data.mul_(slope.mul_(inverse)).add_(y.grad.sum(2, keepdim=True))
            torch.addcmul(y.grad, common, portions, value=-1, out=rows.grad).mul_(scale)

    tape.forward(forward)
    if y.grad is not None:
        tape.backward(backward)
    return y.view(*x.shape)
