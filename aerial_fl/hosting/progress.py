"""What a person sees while a run goes on: a live view in a terminal, and plain lines anywhere else."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from aerial_fl.analysis.summary import Summary, in_plain_words
from aerial_fl.protocol.outcomes import in_words
from aerial_fl.roles.fog.state import Row, Waiting
from aerial_fl.scenario import Scenario

SHOWN_DRONES = 16


class Display:
    def __init__(self, scenario: Scenario, *, quiet: bool = False) -> None:
        self._scenario = scenario
        self._console = Console(quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._live: Live | None = None

    @contextmanager
    def showing(self, rounds_done: int) -> Iterator[None]:
        scenario = self._scenario
        resumed = f", resuming after round {rounds_done}" if rounds_done else ""
        self._console.print(f"Training {len(scenario.drones)} drones for {scenario.rounds} rounds{resumed}")
        if not scenario.security.encrypt:
            self._console.print("Encryption is off: the simulated eavesdroppers can read what they decode")
        if not self._console.is_terminal or self._console.quiet:
            yield
            return
        with Live(console=self._console, refresh_per_second=4) as self._live:
            yield
        self._live = None

    def round(self, record: Row) -> None:
        if self._live:
            bar = ProgressBar(total=self._scenario.rounds, completed=record["round"], width=60)
            self._live.update(Group(_table(record), Text(self._line(record)), bar))
        elif not self._console.quiet:
            self._console.print(self._line(record))

    def waiting(self, waiting: Waiting) -> None:
        more = len(waiting.ids) - SHOWN_DRONES
        names = ", ".join(waiting.ids[:SHOWN_DRONES]) + (f" and {more} more" if more > 0 else "")
        self._console.print(f"Waiting for {names} {waiting.what}")

    def concluded(self, summary: Summary, folder: Path) -> None:
        self._console.print("", *in_plain_words(summary), f"Run folder: {folder}", sep="\n")

    def _line(self, record: Row) -> str:
        outcomes = Counter(row["outcome"] for row in record["drones"])
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        accuracy = f"  test accuracy {record['test_accuracy']:.1%}" if "test_accuracy" in record else ""
        return f"Round {record['round']}/{self._scenario.rounds}{accuracy}  {counts}"


def _table(record: Row) -> Table:
    columns = {"trust": "{:.2f}", "battery_j": "{:,.0f}", "power_w": "{:.3g}", "sinr_db": "{:.1f}"}
    table = Table("drone", *columns, "outcome", box=None)
    for row in record["drones"][:SHOWN_DRONES]:
        figures = ("" if row.get(key) is None else form.format(row[key]) for key, form in columns.items())
        style = "green" if row["outcome"] == "aggregated" else "yellow"
        table.add_row(Text(row["id"]), *figures, Text(in_words(row["outcome"]), style))
    return table
