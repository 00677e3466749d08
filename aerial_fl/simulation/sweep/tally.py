"""A batch's progress: a bar in a terminal, and a line a run anywhere else."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn


class Tally:
    def __init__(self, total: int, done: int, *, quiet: bool) -> None:
        self._total, self._done = total, done
        self._console = Console(quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True)
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
        self._bar = Progress(*columns, console=self._console, speed_estimate_period=3600)
        self._task = self._bar.add_task("", total=total, completed=done)

    @contextmanager
    def showing(self) -> Iterator[None]:
        earlier = f", of which {self._done:,} finished earlier" if self._done else ""
        self._console.print(f"{self._total:,} run{'s' * (self._total != 1)}{earlier}")
        with self._bar if self._console.is_terminal and not self._console.quiet else nullcontext():
            yield

    def ended(self, label: str, status: str, problem: str) -> None:
        self._done += 1
        self._bar.advance(self._task)
        if problem or not self._console.is_terminal:
            ending = f"{status}: {problem}" if problem else status
            self._console.print(f"[{self._done}/{self._total}] {label}: {ending}")
