"""Outcomes sorted into a few families, each of which has a colour and a shape on the pages."""

from collections.abc import Mapping
from typing import Any

from aerial_fl.protocol.outcomes import in_words

_FAMILIES = {
    "counted": ("aggregated",),
    "lost": ("lost_sinr",),
    "rejected": ("rejected", "invalid_update"),
    "barred": ("hostile", "risky", "distrusted"),
    "battery": ("battery_reserve", "battery_single_drone", "battery_waiting_for_slowest"),
    "held": ("no_secrecy", "too_slow", "deadline"),
    "other": (),
}
_FAMILY_OF = {outcome: family for family, outcomes in _FAMILIES.items() for outcome in outcomes}


def describe(outcome: str) -> dict[str, str]:
    return {"name": outcome, "words": in_words(outcome), "family": _FAMILY_OF.get(outcome, "other")}


def shares(counts: Mapping[str, int]) -> list[dict[str, Any]]:
    """Each outcome with its count and its share of all, family by family."""
    total, order = sum(counts.values()), list(_FAMILIES)
    rows = [
        {**describe(outcome), "count": count, "share": count / total} for outcome, count in counts.items()
    ]
    return sorted(rows, key=lambda row: order.index(str(row["family"])))
