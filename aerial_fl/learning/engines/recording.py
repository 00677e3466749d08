"""Finds out what a module computes, by watching the torch calls of a forward pass."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from aerial_fl.learning.engines.dropout import SHARED_AXES
from aerial_fl.learning.layout import Layout

QUERIES = {"__get__", "__len__", "dim", "is_contiguous", "is_floating_point", "numel", "size"}
RESHAPES = {"clone", "contiguous", "flatten", "reshape", "squeeze", "unflatten", "unsqueeze", "view"}
ALONG_AN_AXIS = {"glu", "log_softmax", "normalize", "softmax"}
SAMPLE_WISE = {
    *("add", "sub", "rsub", "mul", "div", "truediv", "neg", "pow", "abs", "exp", "log", "sqrt", "clamp"),
    *("relu", "relu6", "leaky_relu", "prelu", "elu", "selu", "celu", "gelu", "silu", "mish", "softplus"),
    *("sigmoid", "tanh", "hardtanh", "hardswish", "hardsigmoid", "float", "double"),
    *("linear", "conv1d", "conv2d", "embedding", "batch_norm", "layer_norm", "group_norm", "pad"),
    *(f"{kind}_pool{n}d" for kind in ("max", "avg", "adaptive_avg") for n in (1, 2)),
    *(
        "cat",
        "mean",
        "sum",
        "amax",
        "norm",
        "linalg_vector_norm",
        "clamp_min",
        "permute",
        "transpose",
        "getitem",
    ),
}
"""Calls that treat each sample on its own, as long as their result's first axis is still the batch."""


class UnbatchableError(Exception):
    """Says what the model does that the batched engine cannot."""


@dataclass(frozen=True)
class Source:
    """A node's result by its index (the model's input is -1), or a slot of the layout by its name."""

    key: int | str


@dataclass(frozen=True)
class Constant:
    digest: int
    tensor: Tensor = field(compare=False)


@dataclass(frozen=True)
class Node:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    shape: tuple[int, ...]
    """Of one sample's result."""
    dtype: torch.dtype

    @property
    def sources(self) -> list[Source]:
        return [leaf for leaf in tree_leaves((self.args, self.kwargs)) if isinstance(leaf, Source)]


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    output: Source
    counters: list[Source]
    """Slots that go up by one in each step."""


def record(layout: Layout, sample: Tensor, training: bool) -> Graph:
    """The forward pass for inputs shaped like `sample`. It must be the same for any batch size."""
    before = _random_states()
    graph, other = (_Recorder(layout, training).run(torch.stack([sample] * batch)) for batch in (2, 3))
    if _random_states() != before:
        raise UnbatchableError("it draws random numbers other than for dropout")
    if graph != other:
        raise UnbatchableError("what it computes depends on the batch")
    return graph


def _random_states() -> tuple[object, ...]:
    states = [torch.get_rng_state(), *(torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else [])]
    legacy = repr(np.random.get_state())  # noqa: NPY002 (a user's model may use numpy's global generator)
    return random.getstate(), legacy, *(bytes(state.numpy()) for state in states)


class _Recorder(TorchFunctionMode):
    def __init__(self, layout: Layout, training: bool) -> None:
        super().__init__()
        self._module = layout.build().eval()
        if training:
            layout.start_training(self._module)
        self._device, self._batch = layout.device, 0
        self._nodes: list[Node] = []
        self._counters: list[Source] = []
        self._known: dict[int, tuple[Tensor, Source, int]] = {}
        state = self._module.state_dict(keep_vars=True)
        self._integers = {Source(name) for name in layout.slots if not state[name].is_floating_point()}
        for name in layout.slots:
            self._track(state[name], Source(name))

    def run(self, inputs: Tensor) -> Graph:
        inputs, self._batch = inputs.to(self._device), len(inputs)
        self._track(inputs, Source(-1))
        buffers = dict(self._module.named_buffers())
        with torch.enable_grad(), self:
            outputs = self._module(inputs)
        if not isinstance(outputs, Tensor) or not isinstance(output := self._name(outputs), Source):
            raise UnbatchableError("its output is not one tensor")
        if any(buffer is not buffers.get(name) for name, buffer in self._module.named_buffers()):
            raise UnbatchableError("it replaces a buffer")
        return Graph(self._nodes, output, self._counters)

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, func.__name__
        if name in QUERIES and not isinstance(answer := func(*args, **kwargs), Tensor):
            return answer
        named_args, named_kwargs = tree_map_only(Tensor, self._name, (tuple(args), kwargs))
        sources = [leaf for leaf in tree_leaves((named_args, named_kwargs)) if isinstance(leaf, Source)]
        if self._integers.intersection(sources):  # their slots hold offsets, which serve only for counting
            if name != "add_" or named_args[1:] != (1,) or kwargs:
                raise UnbatchableError("it computes with an integer buffer")
            self._counters += sources
            return args[0]
        changes_input = name.startswith("__i") or name == "__setitem__" or name.rstrip("_") + "_" == name
        if changes_input and not (isinstance(named_args[0], Source) and isinstance(named_args[0].key, int)):
            raise UnbatchableError("it changes a tensor in place that does not come from its input")
        if func in SHARED_AXES:
            result = args[0] if kwargs["inplace"] or not kwargs["training"] else args[0].clone()
        else:
            result = func(*args, **kwargs)
        if not sources and func not in SHARED_AXES:
            return result

        kind = name.strip("_")
        kind = kind[1:] if name.startswith(("__i", "__r")) else kind
        if not _is_sample_wise(func, kind, args, kwargs) or not torch.is_grad_enabled():
            raise UnbatchableError(f"it calls {name}")
        if not isinstance(result, Tensor) or result.shape[:1] != (self._batch,):
            raise UnbatchableError(f"its call of {name} does not keep the batch as the first axis")
        if kind in RESHAPES:
            func, named_args, named_kwargs = torch.reshape, named_args[:1], {}
        self._nodes.append(Node(func, named_args, named_kwargs, tuple(result.shape[1:]), result.dtype))
        self._track(result, Source(len(self._nodes) - 1))
        return result

    def _track(self, tensor: Tensor, source: Source) -> None:
        self._known[id(tensor)] = tensor, source, tensor._version

    def _name(self, tensor: Tensor) -> Source | Constant:
        if id(tensor) not in self._known:
            if tensor.requires_grad:
                raise UnbatchableError("it runs TorchScript, a hook or an autograd function of its own")
            content = tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy()
            return Constant(hash((tensor.shape, content.tobytes())), tensor.detach())
        _, source, version = self._known[id(tensor)]
        if tensor._version != version and isinstance(source.key, int):
            raise UnbatchableError("it changes a tensor in place through a view")
        return source


def _is_sample_wise(func: Callable[..., Any], kind: str, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    if kind in ALONG_AN_AXIS:
        axis = kwargs.get("dim", args[1] if len(args) > 1 else None)
        return (args[0].dim() == 2 if axis is None else axis % args[0].dim() != 0) and "out" not in kwargs
    if kind == "batch_norm":
        return func is functional.batch_norm
    if kind == "embedding":
        return not any(kwargs.get(key) for key in ("max_norm", "scale_grad_by_freq", "sparse"))
    return (func in SHARED_AXES or kind in SAMPLE_WISE or kind in RESHAPES) and "out" not in kwargs
