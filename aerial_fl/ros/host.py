"""Runs roles as nodes: one thread for messages, and one worker thread for jobs."""

import gc
import queue
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node

from aerial_fl.protocol.codec import Dropped
from aerial_fl.protocol.sealing import Link, key_name
from aerial_fl.protocol.steps import Compute, Handler, Role, Send, Steps
from aerial_fl.protocol.topics import Route, Scope, Topic
from aerial_fl.roles.kit import Kit
from aerial_fl.ros.graph import Graph
from aerial_fl.ros.wire import LOOPBACK, Wire, radio_pace
from aerial_fl.scenario.drones import safe_name

TICK_S = 0.2
FLUSH_S = 5.0
_CALLBACKS_A_TICK = 1000
_LONGEST_TICK_S = 2.0
"""A process that was itself held up does not take its peers for silent."""


@dataclass
class Seat:
    """A node and the roles that it runs."""

    node: Node
    roles: list[Role]
    refused: Counter[str]
    sealers: dict[Route, Link] = field(default_factory=dict)

    def dropped(self) -> Counter[str]:
        return sum((role.dropped for role in self.roles), self.refused)


class RosHost:
    def __init__(self, graph: Graph, kit: Kit, keys: Mapping[Scope, bytes]) -> None:
        """`keys` seal the topics that the roles do not seal themselves."""
        self.graph, self.kit = graph, kit
        self.seats: list[Seat] = []
        self.on_tick: list[Callable[[float], None]] = []
        self.drone_keys: dict[str, bytes] = {}
        """The keys of the drones whose links end here. Add them before their roles are seated."""
        self._keys = keys
        self._watchers: defaultdict[Route, list[Callable[[Any], None]]] = defaultdict(list)
        self._executor = SingleThreadedExecutor()
        self._jobs: queue.Queue[tuple[Callable[[], Any], Future[Any]]] = queue.Queue()
        self._finished: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._unfinished = 0
        self._ticked_s = time.monotonic()

    def seat(self, node: Node, *roles: Role) -> Seat:
        refused: Counter[str] = Counter()
        seat = Seat(node, list(roles), refused)
        if [*node.services, *node.subscriptions]:  # the wire's own need no executor
            self._executor.add_node(node)
        if not self.seats:
            timing = self.kit.scenario.timing
            pace = LOOPBACK if self.kit.simulated else radio_pace(self.kit.scenario.link)
            keep_s = max(timing.round_timeout_s, timing.silence_s)
            self._wire = Wire(node, self.graph.name("").rstrip("/"), pace, keep_s, refused)
        for role in roles:
            for (topic, owner), handler in role.routes().items():
                handle = partial(self._handle, seat, handler)
                if topic.scope == "host":
                    self.watch(topic, owner, handle)
                elif topic.scope == "link":
                    keys = [key for drone_id, key in self.drone_keys.items() if owner in ("", drone_id)]
                    self._wire.listen(node, _name(topic, owner), keys, handle, refused)
                else:
                    opener = partial(self._open, seat, topic, self._link(topic, owner), handle)
                    self._wire.listen(node, _name(topic, owner), [self._keys[topic.scope]], opener, refused)
        self.seats.append(seat)
        return seat

    def watch(self, topic: Topic, owner: str, watcher: Callable[[Any], None]) -> None:
        """Show the watcher every message that this process sends on the topic."""
        self._watchers[topic, owner].append(watcher)

    def tell(self, topic: Topic, owner: str, message: Any) -> None:
        for watcher in self._watchers.get((topic, owner), ()):
            watcher(message)

    def submit(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        """Run `work` on the worker, and then `then` on this thread. An error in either ends `spin`."""
        future: Future[Any] = Future()

        def hand_back(_: Future[Any]) -> None:
            self._finished.put(lambda: then(future.result()))
            self._wire.wake()

        future.add_done_callback(hand_back)
        self._unfinished += 1
        self._jobs.put((work, future))

    def dropped(self) -> Counter[str]:
        return sum((seat.dropped() for seat in self.seats), Counter())

    def spin(self, done: Callable[[], bool]) -> None:
        """Run until `done`, and until the last jobs have finished and the last messages have left."""
        gc.freeze()  # else each full collection walks through torch
        threading.Thread(target=self._work, name="worker", daemon=True).start()
        self._tick()
        while not done() or self._unfinished:
            self._turn()
        leave_by_s = time.monotonic() + FLUSH_S
        while time.monotonic() < leave_by_s and not self._wire.flushed():
            self._turn()

    @contextmanager
    def quiet_after(self) -> Iterator[None]:
        """However the block ends, wait for the worker, so that nothing else writes to the run folder."""
        try:
            yield
        finally:
            self._jobs.join()

    def _work(self) -> None:
        while True:
            work, future = self._jobs.get()
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)
            del work, future
            self._jobs.task_done()

    def _turn(self) -> None:
        self._wire.wait(self._ticked_s + TICK_S - time.monotonic())
        self._collect()
        if time.monotonic() >= self._ticked_s + TICK_S:
            if self._executor.get_nodes():
                self._serve_the_rest()
            self._tick()

    def _serve_the_rest(self) -> None:
        """The user's topics and the parameter services, which can wait for a tick."""
        with suppress(TimeoutException):
            for _ in range(_CALLBACKS_A_TICK):
                callback, *_ = self._executor.wait_for_ready_callbacks(timeout_sec=0)
                callback()
                callback.result()  # raises what the callback raised

    def _collect(self) -> None:
        while not self._finished.empty():
            self._unfinished -= 1
            self._finished.get()()

    def _tick(self) -> None:
        now_s = time.monotonic()
        elapsed_s, self._ticked_s = min(now_s - self._ticked_s, _LONGEST_TICK_S), now_s
        self._wire.tick()
        for seat in self.seats:
            for role in seat.roles:
                self._carry_out(seat, role.tick(elapsed_s))
        for watcher in self.on_tick:
            watcher(elapsed_s)

    def _handle(self, seat: Seat, handler: Handler, message: Any) -> None:
        self._carry_out(seat, handler(message))

    def _open(
        self, seat: Seat, topic: Topic, link: Link, handle: Callable[[Any], None], frame: bytes
    ) -> None:
        assert topic.carries is not None
        try:
            message = link.open(frame, topic.carries)
        except Dropped as dropped:
            seat.refused[str(dropped)] += 1
        else:
            handle(message)

    def _carry_out(self, seat: Seat, steps: Steps) -> None:
        for step in steps:
            if isinstance(step, Send):
                self._send(seat, *step)
            else:
                work = (
                    step.work if isinstance(step, Compute) else partial(self.kit.learner.train, step.requests)
                )
                self.submit(work, partial(self._handle, seat, step.then))

    def _send(self, seat: Seat, topic: Topic, owner: str, message: Any) -> None:
        if topic.scope == "link":
            key = self.drone_keys[key_name(message).decode()]
            self._wire.send(seat.node, _name(topic, owner), key, message, fleeting=topic.fleeting)
        elif topic.scope != "host":
            if (topic, owner) not in seat.sealers:
                seat.sealers[topic, owner] = self._link(topic, owner)
            frame = seat.sealers[topic, owner].seal(message)
            self._wire.send(seat.node, _name(topic, owner), self._keys[topic.scope], frame)
        self.tell(topic, owner, message)

    def _link(self, topic: Topic, owner: str) -> Link:
        return Link(topic.name.format(owner), self._keys[topic.scope], broadcast=True)


def _name(topic: Topic, owner: str) -> str:
    return topic.name.format(safe_name(owner) if topic.name.startswith("{}") else owner)
