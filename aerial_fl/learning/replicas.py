"""Working copies of the model, one for each job that runs at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn

from aerial_fl.learning.layout import Layout
from aerial_fl.learning.types import Vector


class Replicas:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._idle: list[nn.Module] = []

    @contextmanager
    def borrow(self, weights: Vector) -> Iterator[nn.Module]:
        """A module with these weights. One in which an error arose is not used again."""
        try:
            module = self._idle.pop()
        except IndexError:
            module = self.layout.build()
        self.layout.load(module, weights)
        yield module
        self._idle.append(module)
