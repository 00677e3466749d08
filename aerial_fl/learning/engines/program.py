"""One training step for a fixed number of drones, with all of its buffers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from aerial_fl.learning.engines.layers import Layers
from aerial_fl.learning.engines.recording import Graph, Source
from aerial_fl.learning.engines.tape import Call, Tape, Value
from aerial_fl.learning.layout import Layout
from aerial_fl.learning.task import Loss, Samples
from aerial_fl.learning.types import Vector
from aerial_fl.scenario.training import TrainingSettings


@dataclass(frozen=True)
class Form:
    """The shape and type of one sample's input and target."""

    inputs: tuple[torch.Size, torch.dtype]
    targets: tuple[torch.Size, torch.dtype]

    @classmethod
    def of(cls, samples: Samples) -> "Form":
        return cls(*((part.shape[1:], part.dtype) for part in (samples.inputs, samples.targets)))


class Program:
    """Fill `inputs` and `targets` (drones * batch, ...), `shares` and `keys`, then call `step`.

    `shares` (drones, batch) is 1 / n for a drone's n samples, and 0 for the padding behind them.
    """

    def __init__(
        self,
        graph: Graph,
        layout: Layout,
        loss: Loss,
        settings: TrainingSettings,
        form: Form,
        drones: int,
        batch: int,
    ) -> None:
        zeros = partial(torch.zeros, dtype=layout.dtype, device=layout.device)
        self.inputs = zeros(drones * batch, *form.inputs[0], dtype=form.inputs[1])
        self.targets = zeros(drones * batch, *form.targets[0], dtype=form.targets[1])
        self.shares, self.keys = zeros(drones, batch), zeros(drones, dtype=torch.int32)
        self.classes: int | None = None
        """Where set, targets must be class indices below it."""

        # Slot by slot, so that each is a contiguous (drones, *shape) and one call updates them all.
        state = zeros(drones * layout.size)
        self._trained = state[: drones * layout.parameter_count]
        self.velocity = torch.zeros_like(self._trained)
        """After one step from rest, the gradient."""
        self._anchor = torch.zeros_like(self._trained) if settings.pull else None
        self._blocks = [
            state[drones * s.start : drones * s.stop].view(drones, -1) for s in layout.slots.values()
        ]

        tape = Tape()
        dtype = torch.bfloat16 if settings.precision == "bfloat16" else layout.dtype
        working, inputs = (_cast(tape, tensor, dtype) for tensor in (self._trained, self.inputs))
        gradient = torch.zeros_like(working)
        values = {Source(-1): Value(inputs.unflatten(0, (drones, batch)).movedim(1, -1), None)}
        for name, slot in layout.slots.items():
            whole = Value(working, gradient) if slot.start < layout.parameter_count else Value(state, None)
            part = whole.map(
                partial(torch.narrow, dim=0, start=drones * slot.start, length=drones * slot.size)
            )
            values[Source(name)] = part.view(drones, *slot.shape)
        outputs = Layers(tape, graph, values, self.shares, self.keys, dtype).output
        for counter in graph.counters:
            tape.forward(values[counter].data.add_, 1)

        self._sizes: Sequence[int] = ()
        if is_cross_entropy(loss) and outputs.data.dim() == 3 and form.targets == ((), torch.int64):
            self.classes = outputs.shape[1]
            self._cross_entropy(tape, outputs)
        else:
            tape.backward(partial(self._any_loss, loss, outputs))
        self.calls = [*tape.forward_calls, *tape.backward_calls, *self._update(gradient, settings)]
        if layout.device.type == "cuda" and self.classes:
            self._captured, self.calls = self.calls, [_capture(self.calls)]  # the calls own the buffers

    def load(self, weights: Tensor) -> None:
        """Start from these (drones, size) weights, at rest."""
        for block, part in zip(
            self._blocks, weights.split([b.shape[1] for b in self._blocks], 1), strict=True
        ):
            block.copy_(part)
        self.velocity.zero_()
        if self._anchor is not None:
            self._anchor.copy_(self._trained)

    def read(self, drones: list[int]) -> Vector:
        """(len(drones), size) A copy of these drones' weights."""
        weights = torch.cat(self._blocks, 1)
        return (weights if len(drones) == len(weights) else weights[drones]).cpu().numpy()

    def step(self, sizes: Sequence[int]) -> None:
        """`sizes` holds each drone's number of samples."""
        self._sizes = sizes
        for call in self.calls:
            call()

    def _cross_entropy(self, tape: Tape, logits: Value) -> None:
        """The gradient is the softmax less one at the target, times the sample's share."""
        logits = tape.contiguous(logits)
        assert logits.grad is not None
        chances = torch.zeros_like(logits.data)
        targets = self.targets.view(len(self.shares), 1, -1)
        tape.backward(
            partial(torch.softmax, logits.data, 1, out=chances),
            partial(chances.scatter_add_, 1, targets, torch.full_like(chances, -1)),
            partial(torch.mul, chances, self.shares[:, None], out=logits.grad),
        )

    def _any_loss(self, loss: Loss, outputs: Value) -> None:
        """The user's loss sees each drone's batch on its own, since it need not be a mean over samples."""
        assert outputs.grad is not None
        leaf = outputs.data.movedim(-1, 1).to(self.shares.dtype, copy=True).contiguous().requires_grad_()
        targets = self.targets.unflatten(0, self.shares.shape)
        with torch.enable_grad():
            losses = [loss(y[:n], t[:n]) for y, t, n in zip(leaf, targets, self._sizes, strict=True)]
        outputs.grad.copy_(torch.autograd.grad(losses, leaf)[0].movedim(1, -1))

    def _update(self, gradient: Tensor, settings: TrainingSettings) -> list[Call]:
        calls: list[Call] = [
            partial(torch.add, gradient, self.velocity, alpha=settings.momentum, out=self.velocity)
        ]
        if self._anchor is not None:
            distance = torch.zeros_like(self._anchor)
            calls.append(partial(torch.sub, self._trained, self._anchor, out=distance))
            calls.append(partial(self.velocity.add_, distance, alpha=settings.pull))
        return [*calls, partial(self._trained.add_, self.velocity, alpha=-settings.learning_rate)]


def is_cross_entropy(loss: Loss) -> bool:
    if type(loss) is torch.nn.CrossEntropyLoss:
        options = (
            loss.weight is None,
            loss.ignore_index < 0,
            loss.reduction == "mean",
            not loss.label_smoothing,
        )
        return all(options)
    return loss is cross_entropy


def _cast(tape: Tape, tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """`tensor`, or a copy in another precision that each step refreshes."""
    if tensor.dtype == dtype or not tensor.is_floating_point():
        return tensor
    copy = tensor.to(dtype)
    tape.forward(copy.copy_, tensor)
    return copy


def _capture(calls: Sequence[Call]) -> Call:
    """One CUDA graph for all of `calls`. They run once beforehand, as libraries set up on first use."""
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for call in calls:
            call()
    with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
        for call in calls:
            call()
    return graph.replay
