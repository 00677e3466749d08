"""Lays a recorded graph out on a tape, for many drones at once.

An activation is (drones, *sample shape, batch), and a parameter is (drones, *shape). Common layers have
a fast form here; any other call runs under vmap and autograd.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.modules.utils import _pair
from torch.utils._pytree import tree_map_only

from aerial_fl.learning.engines.batch_norm import normalise
from aerial_fl.learning.engines.convolution import convolve, halve
from aerial_fl.learning.engines.dropout import SHARED_AXES, dropout_mask, mask_shape
from aerial_fl.learning.engines.recording import Constant, Graph, Node, Source
from aerial_fl.learning.engines.tape import Tape, Value

RELUS = (functional.relu, torch.relu, torch.relu_, Tensor.relu, Tensor.relu_)


class Layers:
    """`output` is the model's result, once `tape` has run forward.

    `values` holds the input and the slots. `shares` (drones, batch) weighs the samples, and `keys`
    (drones,) seeds their dropout.
    """

    def __init__(
        self,
        tape: Tape,
        graph: Graph,
        values: Mapping[Source, Value],
        shares: Tensor,
        keys: Tensor,
        dtype: torch.dtype,
    ) -> None:
        self._tape, self._shares, self._keys, self._dtype = tape, shares, keys, dtype
        self._nodes, self._dropouts = graph.nodes, 0
        self._uses = Counter([graph.output, *(source for node in graph.nodes for source in node.sources)])
        self._unused = {source: tape.fork(value, self._uses[source] or 1) for source, value in values.items()}
        pooled = {self._pooled_convolution(node): node for node in graph.nodes if _halves(node, "max_pool2d")}
        fused = [node for index, node in pooled.items() if index is not None]
        for index, node in enumerate(graph.nodes):
            if index in pooled:
                result = self._convolution(node, pool=True)
            else:
                result = self._take(node.args[0]) if node in fused else _form(node)(self, node)
            self._unused[Source(index)] = tape.fork(result, self._uses[Source(index)] or 1)
            if not self._uses[Source(index)] and result.grad is not None:
                tape.backward(result.grad.zero_)
        self.output = self._take(graph.output)

    def _pooled_convolution(self, node: Node) -> int | None:
        """The convolution into which this pooling can move. ReLU and channel dropout commute with it."""
        while isinstance(index := node.sources[0].key, int) and index >= 0 and self._uses[Source(index)] == 1:
            node = self._nodes[index]
            if _is_plain_convolution(node):
                return index
            if not (node.args and node.function in (*RELUS, functional.dropout2d)):
                break
        return None

    def _take(self, argument: Source | Constant) -> Value:
        if isinstance(argument, Source):
            return self._unused[argument].pop()
        return Value(self._cast(argument.tensor).expand(len(self._keys), *argument.tensor.shape), None)

    def _take_optional(self, argument: Source | Constant | None = None) -> Value | None:
        return None if argument is None else self._take(argument)

    def _cast(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._dtype) if tensor.is_floating_point() else tensor

    def _reshape(self, node: Node) -> Value:
        x = self._take(node.args[0])
        return self._tape.reshape(x, x.shape[0], *node.shape, x.shape[-1])

    def _linear(self, node: Node) -> Value:
        y = self._tape.product(self._take(node.args[1]), self._take(node.args[0]))
        return self._tape.shift(y, self._take_optional(*node.args[2:]))

    def _convolution(self, node: Node, pool: bool = False) -> Value:
        x, weight, bias, stride, padding, *_ = node.args
        y = convolve(self._tape, self._take(x), self._take(weight), _pair(stride), _pair(padding), pool)
        return self._tape.shift(y, self._take_optional(bias))

    def _halve(self, node: Node) -> Value:
        return halve(self._tape, self._take(node.args[0]), mean=node.function is functional.avg_pool2d)

    def _relu(self, node: Node) -> Value:
        x = self._take(node.args[0])
        y = self._tape.new(x.shape, x)
        self._tape.forward(torch.clamp_min, x.data, 0, out=y.data)
        if x.grad is not None:
            gate = torch.ops.aten.threshold_backward.grad_input
            self._tape.backward(partial(gate, y.grad, x.data, 0, grad_input=x.grad))
        return y

    def _dropout(self, node: Node) -> Value:
        x = self._take(node.args[0])
        if not node.kwargs["training"]:
            return x
        shape = mask_shape(node.function, (x.shape[-1], *node.shape))
        draw = partial(dropout_mask, self._keys, self._dropouts, shape, node.kwargs["p"], self._dtype)
        self._dropouts += 1
        mask = x.data.new_zeros(x.shape[0], *shape[1:], shape[0])
        self._tape.forward(lambda: x.data.mul_(mask.copy_(draw().movedim(1, -1))))
        if x.grad is not None:
            self._tape.backward(partial(x.grad.mul_, mask))
        return x

    def _batch_norm(self, node: Node) -> Value:
        x, mean, variance = node.args
        tracked = isinstance(mean, Source) and isinstance(variance, Source)
        running = (self._unused[mean][0].data, self._unused[variance][0].data) if tracked else None
        weight, momentum, eps = (
            self._take_optional(node.kwargs["weight"]),
            node.kwargs["momentum"],
            node.kwargs["eps"],
        )
        y = normalise(self._tape, self._take(x), self._shares, weight, running, momentum, eps)
        return self._tape.shift(y, self._take_optional(node.kwargs["bias"]))

    def _anything(self, node: Node) -> Value:
        def one_drone(*tensors: Tensor) -> Tensor:
            remaining = (self._cast(tensor).clone() for tensor in tensors)

            def fill(leaf: Source | Constant) -> Tensor:
                return next(remaining) if isinstance(leaf, Source) else self._cast(leaf.tensor)

            args, kwargs = tree_map_only((Source, Constant), fill, (node.args, node.kwargs))
            return node.function(*args, **kwargs)

        def forward() -> None:
            leaves = [value.data.detach().requires_grad_(value.grad is not None) for value in inputs]
            with torch.enable_grad():
                result = torch.vmap(one_drone)(*leaves).movedim(1, -1)
            kept[:] = result, *(leaf for leaf in leaves if leaf.requires_grad)
            y.data.copy_(result.detach())

        def backward() -> None:
            for target, gradient in zip(targets, torch.autograd.grad(kept[0], kept[1:], y.grad), strict=True):
                target.copy_(gradient)

        inputs = [self._take(source) for source in node.sources]
        for place, source in enumerate(node.sources):
            if isinstance(source.key, int):
                inputs[place] = inputs[place].map(lambda tensor: tensor.movedim(-1, 1))
        targets = [value.grad for value in inputs if value.grad is not None]
        shape = (len(self._shares), *node.shape, self._shares.shape[1])
        data = self._cast(self._shares.new_zeros(shape, dtype=node.dtype))
        y = Value(data, data if targets else None)
        kept: list[Tensor] = []
        self._tape.forward(forward)
        if targets:
            self._tape.backward(backward)
        return y


def awkward_values(graph: Graph) -> int:
    """A sample's activations that come from layers with weights or windows, yet without a fast form."""
    return sum(
        math.prod(node.shape)
        for node in graph.nodes
        if _form(node) is Layers._anything
        and ("pool" in node.function.__name__ or any(isinstance(source.key, str) for source in node.sources))
    )


def _form(node: Node) -> Callable[[Layers, Node], Value]:
    if node.function is torch.reshape:
        return Layers._reshape
    if node.function in SHARED_AXES:
        return Layers._dropout
    if node.function is functional.batch_norm and node.kwargs["training"]:
        return Layers._batch_norm
    if node.function in RELUS and node.args:
        return Layers._relu
    if node.function is functional.linear and len(node.shape) == 1 and not node.kwargs:
        return Layers._linear
    if _is_plain_convolution(node):
        return Layers._convolution
    if _halves(node, "max_pool2d") or _halves(node, "avg_pool2d"):
        return Layers._halve
    return Layers._anything


def _is_plain_convolution(node: Node) -> bool:
    if node.function is not functional.conv2d or len(node.args) != 7 or len(node.shape) != 3:
        return False
    *_, padding, dilation, groups = node.args
    return not isinstance(padding, str) and _pair(dilation) == (1, 1) and groups == 1


def _halves(node: Node, kind: str) -> bool:
    """Whether `node` is plain 2 x 2 pooling of this kind."""
    names = ("kernel_size", "stride", "padding", "ceil_mode", "count_include_pad", "divisor_override")
    if node.function is not getattr(functional, kind) or not node.args or len(node.shape) != 3:
        return False
    given = dict(zip(names, node.args[1:], strict=False)) | node.kwargs
    return (
        _pair(given["kernel_size"]) == _pair(given.get("stride") or 2) == (2, 2)
        and _pair(given.get("padding", 0)) == (0, 0)
        and _pair(given.get("dilation", 1)) == (1, 1)
        and not (given.get("ceil_mode") or given.get("divisor_override"))
    )
