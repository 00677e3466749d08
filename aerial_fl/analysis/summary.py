"""A run's totals, and how to say them."""

import statistics
from collections import Counter
from collections.abc import Iterable
from typing import Any

from aerial_fl.analysis.leaks import LeakTotals, leaks_in_words
from aerial_fl.protocol.outcomes import in_words
from aerial_fl.roles.fog.state import Row

CUT_OFF = ("unfinished", "interrupted", "failed")
"""The statuses of a run that has no result yet."""

Summary = dict[str, Any]
"""The contents of `summary.json`."""


def summarise(rounds: Iterable[Row]) -> Summary:
    """The part of the summary that follows from the rounds alone."""
    outcomes: Counter[str] = Counter()
    totals: dict[str, float] = dict.fromkeys(("secrecy_bps", "protected", "energy_j", "decoded", "read"), 0)
    wall_s, model_time_s = [], 0.0
    leaks = LeakTotals()
    for record in rounds:
        wall_s.append(record["wall_s"])
        model_time_s = record["time_s"] + record["duration_s"]
        for row in record["drones"]:
            outcomes[row["outcome"]] += 1
            totals["secrecy_bps"] += row.get("secrecy_rate_bps", 0.0)
            totals["protected"] += row.get("secrecy_rate_bps", 0.0) > 0
            totals["energy_j"] += energy_j(row)
            leaks.add(row)
            if "overheard" in row:
                totals["decoded"] += any(heard["decoded"] for heard in row["overheard"])
                totals["read"] += any(heard["read"] for heard in row["overheard"])
    return {
        "rounds_completed": len(wall_s),
        "seconds_per_round": statistics.median(wall_s) if wall_s else None,
        "model_time_s": model_time_s,
        "energy_j": totals["energy_j"],
        "secrecy_rate_bps": totals["secrecy_bps"] / max(1, len(wall_s)),
        "protected_share": totals["protected"] / max(1, outcomes.total()),
        "updates_decoded_by_eavesdroppers": totals["decoded"],
        "updates_read_by_eavesdroppers": totals["read"],
        **leaks.summary(),
        "outcomes": dict(outcomes.most_common()),
    }


def energy_j(row: Row) -> float:
    """What a drone's computing, radio and hovering took in one round, by the energy model."""
    return row.get("computing_j", 0.0) + row.get("radio_j", 0.0) + row.get("hover_j", 0.0)


def in_plain_words(summary: Summary) -> list[str]:
    """A few lines that tell how the run went."""
    rounds = summary["rounds_completed"]
    opening = f"{summary['status'].capitalize()} after {rounds} round{'s' * (rounds != 1)}"
    if summary.get("test_accuracy") is not None:
        opening += f", with a test accuracy of {summary['test_accuracy']:.1%}"
    lines = [opening + "."]
    lines += [f"{count:>7,}  {in_words(outcome)}" for outcome, count in summary["outcomes"].items()]
    lines.append(
        f"Secrecy rate {summary['secrecy_rate_bps'] / 1e6:.1f} Mbit/s for the fleet; "
        f"{summary['protected_share']:.0%} of drones had any."
    )
    if decoded := summary["updates_decoded_by_eavesdroppers"]:
        read = summary["updates_read_by_eavesdroppers"]
        lines.append(f"Eavesdroppers decoded {decoded:,} uploads, and could read {read or 'none'} of them.")
    return lines + leaks_in_words(summary)
