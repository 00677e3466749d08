"""A model's outputs in evaluation mode, through the batched engine's layers."""

import numpy as np
import torch
from torch import Tensor

from aerial_fl.learning.engines.layers import Layers
from aerial_fl.learning.engines.recording import Graph, Source
from aerial_fl.learning.engines.tape import Tape, Value
from aerial_fl.learning.layout import Layout
from aerial_fl.learning.types import Vector


class Predictor:
    """For batches that are shaped like `inputs`, on the CPU."""

    def __init__(self, graph: Graph, layout: Layout, inputs: Tensor) -> None:
        self._inputs = torch.zeros(1, *inputs.shape, dtype=inputs.dtype)
        self._weights = torch.zeros(1, layout.size, dtype=layout.dtype)
        self._tape = Tape()
        values = {Source(name): Value(slot.of(self._weights), None) for name, slot in layout.slots.items()}
        values[Source(-1)] = Value(self._inputs.movedim(1, -1), None)
        shares = torch.full((1, len(inputs)), 1 / len(inputs), dtype=layout.dtype)
        keys = torch.zeros(1, dtype=torch.int32)
        self._outputs = Layers(self._tape, graph, values, shares, keys, layout.dtype).output.data

    def __call__(self, weights: Vector, inputs: Tensor) -> Tensor:
        np.copyto(self._weights[0].numpy(), weights)
        self._inputs.copy_(inputs)
        for call in self._tape.forward_calls:
            call()
        return self._outputs[0].movedim(-1, 0).clone(memory_format=torch.contiguous_format)
