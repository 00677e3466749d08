"""What a role is, and what it may ask of its host."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from aerial_fl.learning.types import TrainingRequest, Vector
from aerial_fl.protocol.topics import Route, Topic


class Send(NamedTuple):
    topic: Topic
    owner: str
    message: Any


class Compute(NamedTuple):
    """Slow work, to run away from the host's event loop. `then` gets its result, back on that loop."""

    work: Callable[[], Any]
    then: Callable[[Any], "Steps"]


class Train(NamedTuple):
    """Training, which the host may batch with other drones'. `then` gets a result for each request."""

    requests: Sequence[TrainingRequest]
    then: Callable[[list[Vector | Exception]], "Steps"]


Step = Send | Compute | Train
Steps = Sequence[Step]
Handler = Callable[[Any], Steps]


class Role:
    """Takes messages and returns steps. It has no clock, thread or socket."""

    def __init__(self) -> None:
        self.dropped: Counter[str] = Counter()
        """Messages that could not be used, by cause."""

    def routes(self) -> Mapping[Route, Handler]:
        """What it listens to."""
        raise NotImplementedError

    def tick(self, elapsed_s: float) -> Steps:
        """Wall time has passed. A host ticks every role once at the start, and then a few times a second."""
        return ()
