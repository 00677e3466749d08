"""What a page keeps of a run's rounds. It is bounded, however long the run and however large the fleet."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from aerial_fl.analysis.report.exhibits import Exhibits
from aerial_fl.analysis.report.page import short
from aerial_fl.analysis.summary import Summary, energy_j, summarise
from aerial_fl.roles.fog.state import Row
from aerial_fl.storage.run_folder import RunFolder

MAX_DRONES = 1_000
MAX_ROUNDS = 2_000
MAX_DRONE_ROUNDS = 50_000

_FIGURES = (
    "trust",
    "battery_j",
    "power_w",
    "sinr_db",
    "earliest_s",
    "secrecy_rate_bps",
    "weight",
)
_DETAIL_LENGTH = 160

Item = TypeVar("Item")


class Thinned(Generic[Item]):
    """At most `limit` evenly spaced items of a stream, and its last."""

    def __init__(self, limit: int) -> None:
        self._limit, self._stride, self._seen = limit, 1, 0
        self._kept: list[Item] = []
        self._last: list[Item] = []

    def add(self, item: Item) -> None:
        if self._seen % self._stride == 0:
            self._kept.append(item)
        if len(self._kept) > self._limit:
            self._kept, self._stride = self._kept[::2], self._stride * 2
        self._last = [item] if self._seen % self._stride else []
        self._seen += 1

    def items(self) -> list[Item]:
        return self._kept + self._last


def summary_so_far(folder: RunFolder) -> Summary:
    """A run that is still going, or was killed, has left no summary."""
    if summary := folder.summary():
        return summary
    summary = {"status": "unfinished", "reason": "", "test_accuracy": None}

    def watched() -> Iterator[Row]:
        for record in folder.rounds():
            summary["test_accuracy"] = record.get("test_accuracy", summary["test_accuracy"])
            yield record

    totals = summarise(watched())
    return summary | totals


def with_progress(folder: RunFolder, summary: Summary) -> Iterator[tuple[Row, Row]]:
    """Each record, and where learning, time and energy stood at its end."""
    spent_j = 0.0
    for record in folder.rounds():
        spent_j += sum(map(energy_j, record["drones"]))
        progress = {key: record.get(key) for key in ("round", "test_accuracy", "validation_accuracy")}
        # A run's result is tested even when its last round is not.
        if record["round"] == summary["rounds_completed"] and summary["status"] != "unfinished":
            progress["test_accuracy"] = summary["test_accuracy"]
        yield record, progress | {"time_s": record["time_s"] + record["duration_s"], "energy_j": spent_j}


class History:
    def __init__(self, folder: RunFolder, summary: Summary) -> None:
        count = len(folder.scenario.drones)
        shown = min(count, MAX_DRONES)
        self.places = [step * count // shown for step in range(shown)]
        """The drones that the page shows one by one."""
        self.outcomes: dict[str, int] = {}
        """The number that stands for each outcome in the frames."""
        self.listeners: dict[int, Counter[str]] = {}
        """The frames that each eavesdropper heard, decoded and read."""
        self.exhibits = Exhibits(folder.path)
        curve, fleet = Thinned[Row](MAX_ROUNDS), Thinned[Row](MAX_ROUNDS)
        frames = Thinned[Row](
            min(MAX_ROUNDS, MAX_DRONE_ROUNDS // (shown + len(folder.scenario.eavesdroppers_m)))
        )
        for record, progress in with_progress(folder, summary):
            if progress["test_accuracy"] is not None:
                curve.add(progress)
            fleet.add(self._totals(record))
            frames.add(self._frame(record))
        self.curve, self.fleet, self.frames = curve.items(), fleet.items(), frames.items()

    def _totals(self, record: Row) -> Row:
        rows = record["drones"]
        totals = {"round": record["round"], "sent": 0, "decoded": 0, "read": 0}
        for row in rows:
            if "leak" in row:
                self.exhibits.consider(record["round"], row)
            overheard = row.get("overheard", ())
            for heard in overheard:
                tally = self.listeners.get(heard["eavesdropper"])
                if tally is None:
                    tally = self.listeners[heard["eavesdropper"]] = Counter()
                tally["heard"] += 1
                tally["decoded"] += heard["decoded"]
                tally["read"] += heard["read"]
            totals["sent"] += "sinr_db" in row
            totals["decoded"] += any(heard["decoded"] for heard in overheard)
            totals["read"] += any(heard["read"] for heard in overheard)
        return totals | {"secrecy_rate_bps": short(sum(row.get("secrecy_rate_bps") or 0 for row in rows))}

    def _frame(self, record: Row) -> Row:
        """One round as columns, with an entry for each shown drone."""
        rows = [record["drones"][place] for place in self.places]
        frame: dict[str, Any] = {
            key: record.get(key)
            for key in ("round", "duration_s", "deadline_s", "threshold_db", "test_accuracy", "fog_m")
        }
        counts = Counter(row["outcome"] for row in record["drones"])
        for outcome in counts:
            self.outcomes.setdefault(outcome, len(self.outcomes))
        return frame | {
            "counts": [(self.outcomes[outcome], count) for outcome, count in counts.most_common()],
            "eavesdroppers_m": [_decimetres(position) for position in record["eavesdroppers_m"]],
            "outcome": [self.outcomes[row["outcome"]] for row in rows],
            "position_m": [row["position_m"] and _decimetres(row["position_m"]) for row in rows],
            "decoded": [int(any(heard["decoded"] for heard in row.get("overheard", ()))) for row in rows],
            "detail": {
                at: row["detail"][-_DETAIL_LENGTH:] for at, row in enumerate(rows) if row.get("detail")
            },
            **{key: [short(row.get(key)) for row in rows] for key in _FIGURES},
        }


def _decimetres(position_m: list[float]) -> list[float]:
    return [round(coordinate, 1) for coordinate in position_m]
