"""One round's facts, gathered as it goes, and the record that is made of them."""

import math
from dataclasses import dataclass, field

from aerial_fl.protocol.messages import Commitment, Offer, Point, Stage
from aerial_fl.roles.fog.state import Progress, Row
from aerial_fl.scenario import Scenario


def decibels(ratio: float) -> float:
    return 10 * math.log10(max(ratio, 1e-30))


@dataclass
class Round:
    """Drones are known by their place in the fleet."""

    number: int
    time_s: float
    rounds_left: int
    deadline_s: float | None
    """This round's share of the time that is left."""
    fog_m: Point | None
    eavesdroppers_m: list[Point]
    trust: list[float]
    attempt: int = 0
    duration_s: float = 0.0
    offers: dict[int, Offer] = field(default_factory=dict)
    commitments: dict[int, Commitment] = field(default_factory=dict)
    on_air: list[tuple[int, Stage]] = field(default_factory=list)
    outcomes: dict[int, str] = field(default_factory=dict)
    figures: dict[int, Row] = field(default_factory=dict)
    totals: Row = field(default_factory=dict)

    def settle(self, place: int, outcome: str, detail: str = "") -> None:
        """The first outcome that a drone gets is the one that stands."""
        if place not in self.outcomes:
            self.outcomes[place] = outcome
            if detail:
                self.note(place, detail=detail)

    def note(self, place: int, **figures: object) -> None:
        self.figures.setdefault(place, {}).update(figures)

    def record(self, scenario: Scenario, progress: Progress) -> Row:
        return {
            "round": self.number,
            "time_s": self.time_s,
            "duration_s": self.duration_s,
            "deadline_s": self.deadline_s,
            "threshold_db": scenario.threshold_db(self.number),
            "fog_m": self.fog_m,
            "eavesdroppers_m": self.eavesdroppers_m,
            **self.totals,
            "drones": [self._drone_row(scenario, progress, place) for place in range(len(scenario.drones))],
        }

    def _drone_row(self, scenario: Scenario, progress: Progress, place: int) -> Row:
        drone, offer, commitment = scenario.drones[place], self.offers.get(place), self.commitments.get(place)
        row: Row = {
            "id": drone.id,
            "position_m": offer.position_m if offer else None,
            "outcome": self.outcomes[place],
            "trust": self.trust[place],
            "battery_j": offer.ledger.charge_j if offer and offer.ledger else None,
            "reserve_j": drone.reserve_j,
        }
        if progress.goals_m[place]:
            row["goal_m"] = progress.goals_m[place]
        if offer:
            row["hover_j"] = offer.hover_w * (self.duration_s + scenario.timing.interval_s)
        if offer and not offer.refusal:
            row["samples"] = offer.samples
            row["earliest_s"], row["latest_s"] = offer.earliest_s, offer.latest_s
            row["computing_s"], row["upload_bits"] = offer.computing_s, offer.upload_bits
        if commitment:
            row["power_w"], row["bandwidth_hz"] = commitment.power_w, progress.bandwidths_hz[place]
            row["rate_bps"], row["upload_s"] = commitment.rate_bps, commitment.upload_s
            row["computing_j"], row["radio_j"] = commitment.computing_j, commitment.radio_j
        return row | self.figures.get(place, {})
