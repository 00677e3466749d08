"""The local trainer: it keeps the drone's link to the fog, trains on its data and uploads."""

import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aerial_fl.errors import RunError
from aerial_fl.learning.types import Vector
from aerial_fl.protocol import topics
from aerial_fl.protocol.codec import Dropped, encode
from aerial_fl.protocol.messages import (
    Emission,
    Failure,
    Farewell,
    Finish,
    GlobalGradient,
    Hello,
    Message,
    Model,
    Poll,
    Transmission,
    Upload,
    Welcome,
    Workload,
)
from aerial_fl.protocol.outcomes import Refusal
from aerial_fl.protocol.sealing import Link
from aerial_fl.protocol.steps import Compute, Handler, Role, Send, Steps, Train
from aerial_fl.protocol.vectors import pack_vector
from aerial_fl.roles.kit import Kit
from aerial_fl.scenario import Drone

HEARTBEAT_S = 1.0
_TRACEBACK_CHARACTERS = 16_000


class NewModel(NamedTuple):
    rounds_trained: int
    weights: Vector


class Trainer(Role):
    def __init__(self, kit: Kit, drone: Drone, link: Link) -> None:
        super().__init__()
        self.drone = drone
        self._kit, self._link = kit, link
        self._quiet_s = HEARTBEAT_S
        self._poll: Poll | None = None
        self._emission: Emission | None = None
        self._unsent: Upload | None = None
        self._model: Vector | None = None
        self._gradient: Vector | None = None

        solver = kit.corrected_solver
        envelope = link.overhead_bytes + len(encode(Upload(kit.scenario.rounds, "update")))
        gradient_bytes = envelope + kit.vector_bytes if solver else 0
        self._upload_bits = 8.0 * (envelope + kit.updates.payload_bytes + gradient_bytes)
        self._passes = solver.planned_iterations if solver else kit.scenario.training.epochs

    def routes(self) -> Mapping[topics.Route, Handler]:
        return {
            (topics.TRAINER_INBOX, self.drone.id): self._on_frame,
            (topics.EMISSION, self.drone.id): self._on_emission,
        }

    def tick(self, elapsed_s: float) -> Steps:
        self._quiet_s += elapsed_s
        if self._quiet_s < HEARTBEAT_S:
            return ()
        self._quiet_s = 0.0
        return [Send(topics.HEARTBEATS, "", self._link.seal(Hello(self._kit.agreement)))]

    def _on_frame(self, frame: bytes) -> Steps:
        try:
            match self._link.open(frame, Poll, Model, GlobalGradient, Welcome, Finish):
                case Poll() as poll:
                    return self._on_poll(poll)
                case Model(round, payload=payload) if self._poll and round == self._poll.round:
                    return self._on_model(self._poll, self._kit.vector(payload))
                case GlobalGradient(round, payload=payload) if self._poll and round == self._poll.round:
                    return self._solve(self._poll, self._kit.vector(payload))
                case Welcome():
                    return self.tick(HEARTBEAT_S)
                case Finish() as finish:
                    return self._on_finish(finish)
                case _:
                    raise Dropped("stale")
        except Dropped as dropped:
            self.dropped[str(dropped)] += 1
            return ()

    def _on_poll(self, poll: Poll) -> Steps:
        self._poll, self._emission, self._unsent = poll, None, None
        self._model = self._gradient = None
        faults = self._kit.faults

        def report(count: int) -> Steps:
            refusal: Refusal | None = None if count else "no_data"
            refusal = "absent" if faults.absent(self.drone, poll.round) else refusal
            samples = faults.claimed_samples(self.drone, poll.round, count)
            workload = Workload(poll, samples, self._passes, self._upload_bits, refusal)
            return [Send(topics.WORKLOAD, self.drone.id, workload)]

        return self._job(poll, partial(self._kit.learner.sample_count, self.drone), report)

    def _on_model(self, poll: Poll, model: Vector) -> Steps:
        announce = Send(topics.NEW_MODEL, self.drone.id, NewModel(poll.round - 1, model))
        solver = self._kit.corrected_solver
        if solver is None:
            requests = self._kit.faults.requests(self.drone, poll.round, model)
            return [Train(requests, partial(self._on_trained, poll, model)), announce]

        flip_labels = self._kit.faults.requests(self.drone, poll.round, model)[0].flip_labels

        def upload(gradient: Vector) -> Steps:
            self._model, self._gradient = model, gradient
            return self._upload(Upload(poll.round, "gradient", payload=pack_vector(gradient)))

        return [*self._job(poll, partial(solver.gradient, self.drone, model, flip_labels), upload), announce]

    def _on_trained(self, poll: Poll, model: Vector, results: list[Vector | Exception]) -> Steps:
        def pack() -> Upload:
            trained = []
            for result in results:
                if isinstance(result, Exception):
                    raise result
                trained.append(result)
            return self._pack(poll, model, trained)

        return self._job(poll, pack, self._upload)

    def _solve(self, poll: Poll, global_gradient: Vector) -> Steps:
        solver, model, gradient = self._kit.corrected_solver, self._model, self._gradient
        if solver is None or model is None or gradient is None:
            raise Dropped("stale")

        def solve() -> Upload:
            flip_labels = self._kit.faults.requests(self.drone, poll.round, model)[0].flip_labels
            trained, iterations = solver.solve(self.drone, model, gradient, global_gradient, flip_labels)
            return self._pack(poll, model, [trained], iterations)

        return self._job(poll, solve, self._upload)

    def _pack(
        self, poll: Poll, model: Vector, trained: list[Vector], iterations: int | None = None
    ) -> Upload:
        weights = self._kit.faults.corrupt(self.drone, poll.round, model, trained)
        update = np.subtract(weights, model, dtype=model.dtype)
        payload = self._kit.updates.pack(self.drone, poll.round, update)
        return Upload(poll.round, "update", iterations, payload=payload)

    def _on_emission(self, emission: Emission) -> Steps:
        if self._poll is None or emission.round != self._poll.round:
            return ()
        self._emission = emission
        unsent, self._unsent = self._unsent, None
        return self._upload(unsent) if unsent else ()

    def _upload(self, upload: Upload) -> Steps:
        """Nothing goes on the air before the round's power is set."""
        if self._emission is None:
            self._unsent = upload
            return ()
        if not self._kit.simulated:
            return [self._to_fog(upload)]
        frame = self._link.seal(upload)
        return [
            Send(topics.AIR, "", Transmission(self.drone.id, upload.stage, self._emission, payload=frame))
        ]

    def _on_finish(self, finish: Finish) -> Steps:
        self._poll = None
        steps = [self._to_fog(Farewell(finish.round))]
        if finish.payload:
            result = NewModel(finish.round, self._kit.vector(finish.payload))
            steps.append(Send(topics.NEW_MODEL, self.drone.id, result))
        return [*steps, Send(topics.DISMISSED, self.drone.id, None)]

    def _job(self, poll: Poll, work: Callable[[], Any], then: Handler) -> Steps:
        """Run the user's code. An error in it goes to the fog; a result that a new poll overtook is void."""

        def attempt() -> Any:
            try:
                return work()
            except RunError:  # this host's own trouble, such as a full disk
                raise
            except Exception:
                return Failure(poll.round, traceback.format_exc()[-_TRACEBACK_CHARACTERS:])

        def finish(result: Any) -> Steps:
            if poll is not self._poll:
                return ()
            return [self._to_fog(result)] if isinstance(result, Failure) else then(result)

        return [Compute(attempt, finish)]

    def _to_fog(self, message: Message) -> Send:
        return Send(topics.FOG_INBOX, "", self._link.seal(message))
