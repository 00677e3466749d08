"""Parallel work whose results do not depend on the number of cores.

torch splits a sum differently for each number of threads. So every operation runs on one thread, and the
cores share out whole jobs instead.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_GLOBAL_GENERATOR = threading.RLock()


def use_one_thread() -> None:
    """Keep torch's operations on the calling thread."""
    if torch.get_num_threads() != 1:
        torch.set_num_threads(1)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch's global generators, which all threads share, and keep our other threads off them."""
    with _GLOBAL_GENERATOR:
        torch.default_generator.manual_seed(seed)
        if device is not None and device.type == "cuda":
            torch.cuda.manual_seed(seed)
        yield


class Workers:
    """A pool of threads, which start when there is first more than one job."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, "training", use_one_thread) if count > 1 else None

    def map(self, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        use_one_thread()
        if self._pool is None or len(items) < 2:
            return [job(item) for item in items]
        return list(self._pool.map(job, items))

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
