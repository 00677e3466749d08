"""Differentiation laid out ahead of time: a step becomes a list of torch calls on fixed buffers.

A step then allocates next to nothing, spends little time in Python, and can be captured as a CUDA graph.

Each value is used once (`fork` makes copies), so the operation that uses it may write over it. In
particular a gradient takes the place of its value, which halves the memory that a step passes through.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

Call = Callable[[], object]


@dataclass(frozen=True)
class Value:
    data: Tensor
    grad: Tensor | None
    """Where the backward pass leaves the gradient: usually `data` itself; None if nothing needs it."""

    @property
    def shape(self) -> torch.Size:
        return self.data.shape

    def map(self, view: Callable[[Tensor], Tensor]) -> "Value":
        data = view(self.data)
        return Value(data, data if self.grad is self.data else None if self.grad is None else view(self.grad))

    def view(self, *shape: int) -> "Value":
        return self.map(lambda tensor: tensor.view(shape))

    def permute(self, *axes: int) -> "Value":
        return self.map(lambda tensor: tensor.permute(axes))


class Tape:
    def __init__(self) -> None:
        self.forward_calls: list[Call] = []
        self.backward_calls: list[Call] = []

    def forward(self, function: Callable[..., object], *args: Any, **kwargs: Any) -> None:
        self.forward_calls.append(partial(function, *args, **kwargs))

    def backward(self, *calls: Call) -> None:
        """Run these, in order, before everything that was added so far."""
        self.backward_calls[:0] = calls

    def new(self, shape: Sequence[int], *sources: Value, apart: bool = False) -> Value:
        """Room for a result of `sources`. With `apart`, its gradient does not overwrite it."""
        data = sources[0].data.new_zeros(tuple(shape))
        if all(source.grad is None for source in sources):
            return Value(data, None)
        return Value(data, torch.zeros_like(data) if apart else data)

    def copy(self, source: Value, target: Value) -> None:
        self.forward(target.data.copy_, source.data)
        if source.grad is not None and target.grad is not None:
            self.backward(partial(source.grad.copy_, target.grad))

    def contiguous(self, x: Value) -> Value:
        if x.data.is_contiguous():
            return x
        y = self.new(x.shape, x, apart=x.grad is not x.data)
        self.copy(x, y)
        return y

    def reshape(self, x: Value, *shape: int) -> Value:
        try:
            return x.view(*shape)
        except RuntimeError:
            return self.contiguous(x).view(*shape)

    def fork(self, x: Value, count: int) -> list[Value]:
        """A value for each of `count` uses."""
        if count == 1:
            return [x]
        copies = [self.new(x.shape, x, apart=x.grad is not x.data) for _ in range(count - 1)]
        for copy in copies:
            self.forward(copy.data.copy_, x.data)
            if x.grad is not None and copy.grad is not None:
                self.backward(partial(x.grad.add_, copy.grad))
        return [x, *copies]

    def product(self, weight: Value, x: Value) -> Value:
        """(n, a, b) @ (n, b, c). The weight's gradient must lie apart from it."""
        y = self.new((*weight.shape[:2], x.shape[2]), x, weight)
        self.forward(torch.bmm, weight.data, x.data, out=y.data)
        if x.grad is not None and y.grad is not None:
            self.backward(_product_into(x.grad, weight.data.mT, y.grad))
        if weight.grad is not None and y.grad is not None:
            self.backward(_product_into(weight.grad, y.grad, x.data.mT))
        return y

    def transform(self, matrix: Tensor, x: Value, axis: int, apart: bool = False) -> Value:
        """Multiply one axis of `x` by a constant matrix."""
        before, after = x.shape[:axis], x.shape[axis + 1 :]
        x = self.contiguous(x).view(before.numel(), x.shape[axis], after.numel())
        factor = matrix.to(x.data).expand(before.numel(), -1, -1)
        y = self.new((before.numel(), len(matrix), after.numel()), x, apart=apart)
        self.forward(torch.bmm, factor, x.data, out=y.data)
        if x.grad is not None and y.grad is not None:
            self.backward(_product_into(x.grad, factor.mT, y.grad))
        return y.view(*before, len(matrix), *after)

    def gather(self, x: Value, rows: Tensor) -> Value:
        """These rows of a matrix. A row may be taken any number of times."""
        y = self.new((len(rows), x.shape[1]), x)
        self.forward(torch.index_select, x.data, 0, rows, out=y.data)
        if (grad := x.grad) is not None and y.grad is not None:
            # embedding_bag sums each row's copies in a fixed order, and much faster than index_add.
            origins, copies = rows.sort(stable=True)
            starts = torch.searchsorted(origins, torch.arange(len(grad), device=rows.device))
            add_up = partial(torch.embedding_bag, y.grad, copies, starts)
            self.backward(lambda: grad.copy_(add_up()[0]))
        return y

    def shift(self, x: Value, bias: Value | None) -> Value:
        """Add a (drones, channels) bias to (drones, channels, ...)."""
        if bias is None:
            return x
        rows = self.contiguous(x).view(*bias.shape, -1)
        self.forward(rows.data.add_, bias.data[..., None])
        if bias.grad is not None:
            rows = rows if rows.grad is not None else Value(rows.data, rows.data)
            self.backward(partial(torch.sum, rows.grad, 2, out=bias.grad))
        return rows.view(*x.shape)

    def merge_pair(self, x: Value, axis: int, mean: bool = False) -> Value:
        """The maximum, or the mean, along an axis of length 2. In a tie the first gets the gradient."""
        first, second = x.data.unbind(axis)
        y = self.new(first.shape, x)
        if mean:
            self.forward(torch.lerp, first, second, 0.5, out=y.data)
        else:
            self.forward(torch.maximum, first, second, out=y.data)
        if x.grad is not None and y.grad is not None:
            to_first, to_second = x.grad.unbind(axis)
            self.backward(
                partial(to_first.fill_, 0.5) if mean else partial(torch.ge, first, second, out=to_first),
                partial(to_first.mul_, y.grad),
                partial(torch.sub, y.grad, to_first, out=to_second),
            )
        return y


def _product_into(out: Tensor, left: Tensor, right: Tensor) -> Call:
    """bmm is fast only with a contiguous result, so a transposed one is computed as such."""
    if out.is_contiguous():
        return partial(torch.bmm, left, right, out=out)
    return partial(torch.bmm, right.mT, left.mT, out=out.mT)
