"""A queue that carries the roles' messages, and hands a round's training to the engine all at once."""

import gc
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence

from aerial_fl.learning.types import TrainingRequest, Vector
from aerial_fl.protocol.steps import Compute, Handler, Role, Send, Step, Train
from aerial_fl.protocol.topics import Route

IDLE_S = 0.05

Engine = Callable[[Sequence[TrainingRequest]], list[Vector | Exception]]


class QueueHost:
    def __init__(self, roles: Iterable[Role], train: Engine) -> None:
        self._roles = list(roles)
        self._train = train
        self._handlers: defaultdict[Route, list[Handler]] = defaultdict(list)
        for role in self._roles:
            for route, handler in role.routes().items():
                self._handlers[route].append(handler)
        self._steps: deque[Step] = deque()
        self._training: deque[Train] = deque()

    def run(self, done: Callable[[], bool]) -> None:
        """Wall time passes for the roles only while there is nothing to do, as when vehicles take off."""
        gc.freeze()  # else each full collection walks through torch and every role
        try:
            self.tick(0.0)
            while not done():
                time.sleep(IDLE_S)
                self.tick(IDLE_S)
        finally:
            gc.unfreeze()

    def tick(self, elapsed_s: float) -> None:
        """Tick every role, and carry out all that follows."""
        for role in self._roles:
            self._steps.extend(role.tick(elapsed_s))
        while self._steps or self._training:
            if self._steps:
                self._carry_out(self._steps.popleft())
            else:
                self._train_together()

    def deliver(self, send: Send) -> None:
        for handler in self._handlers.get((send.topic, send.owner), ()):
            self._steps.extend(handler(send.message))

    def _carry_out(self, step: Step) -> None:
        if isinstance(step, Send):
            self.deliver(step)
        elif isinstance(step, Compute):
            self._steps.extend(step.then(step.work()))
        else:
            self._training.append(step)

    def _train_together(self) -> None:
        """Colluding attackers ask for training that honest drones ask for too; it runs once."""
        unique = {_identity(request): request for job in self._training for request in job.requests}
        results = dict(zip(unique, self._train(list(unique.values())), strict=True))
        while self._training:
            job = self._training.popleft()
            self._steps.extend(job.then([results[_identity(request)] for request in job.requests]))


def _identity(request: TrainingRequest) -> tuple[int, int, bool]:
    return request.drone.index, request.round, request.flip_labels
