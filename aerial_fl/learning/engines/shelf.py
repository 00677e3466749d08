"""Keeps things that are costly to build between uses."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Thing = TypeVar("Thing")


class Shelf:
    """Lends each thing to one thread at a time, and keeps the `capacity` that were used last."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._idle: list[tuple[Hashable, Any]] = []
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self, kind: Hashable, build: Callable[[], Thing]) -> Iterator[Thing]:
        """A thing of this kind. One that is in use when an error arises is not lent again."""
        with self._lock:
            place = next((place for place, (other, _) in enumerate(self._idle) if other == kind), None)
            found = None if place is None else self._idle.pop(place)
        thing = found[1] if found else build()
        yield thing
        with self._lock:
            self._idle = [(kind, thing), *self._idle][: self._capacity]
