"""What can become of a drone in a round."""

from typing import Literal

Refusal = Literal["absent", "battery_reserve", "no_charge", "no_data", "no_position", "no_secrecy"]
"""The outcomes that a drone decides for itself."""

OUTCOMES = {
    "aggregated": "counted",
    "lost_sinr": "upload lost below the SINR threshold",
    "rejected": "update turned away by the aggregation rule",
    "invalid_update": "update was malformed or not finite",
    "no_quorum": "too few updates arrived to change the model",
    "converged": "the model had converged, so no update was needed",
    "hostile": "kept out as hostile",
    "risky": "kept out as risky",
    "distrusted": "kept out for how it has behaved",
    "battery_reserve": "withdrawn at its battery reserve",
    "battery_single_drone": "battery cannot last the remaining rounds",
    "battery_waiting_for_slowest": "battery cannot last while it waits for slower drones",
    "too_slow": "other drones' batteries cannot wait for it",
    "deadline": "cannot meet the deadline",
    "no_secrecy": "held back, as it has no secrecy rate",
    "no_position": "position missing or stale",
    "no_fog_position": "the fog's position was missing or stale",
    "no_charge": "charge unknown",
    "no_data": "has no samples",
    "absent": "absent",
    "late": "alive, but did not answer in time",
    "dead": "not heard from",
    "error": "training code raised an error",
    "mismatch": "its model or settings differ from the fog's",
    "no_key": "the fog holds no key for it",
}
"""Each outcome in plain words."""

PASSING = frozenset(
    {"no_position", "no_fog_position", "no_charge", "no_data", "late", "dead", "error", "distrusted"}
)
"""Outcomes that may clear up by themselves."""


def in_words(outcome: str) -> str:
    """Users' own policies may name outcomes that are not in the table."""
    return OUTCOMES.get(outcome, outcome.replace("_", " "))
