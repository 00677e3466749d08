"""What the fog remembers between rounds, and what it hands to its host."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from aerial_fl.learning.types import Vector
from aerial_fl.policy.aggregation.base import State
from aerial_fl.protocol.messages import Ledger, Point, Stage

Row = dict[str, Any]
"""An object of `rounds.jsonl`: a round, or one drone in it."""

Status = Literal["completed", "converged", "stopped", "interrupted", "failed"]


@dataclass
class Progress:
    """Lists have an entry a drone, in fleet order."""

    ledgers: list[Ledger | None]
    goals_m: list[Point | None]
    bandwidths_hz: list[float]
    rounds_done: int = 0
    time_s: float = 0.0
    idle_rounds: int = 0
    """Rounds in a row in which no drone sent anything."""
    stuck: str = ""
    """Why the run cannot go on."""
    planned_for: list[int] = field(default_factory=list)
    """The places of the drones that the planner has been free to move."""
    planned_against_m: list[Point] | None = None
    """Where the eavesdroppers were thought to be when the goals were set."""
    first_gradient_norm: float | None = None
    converged: bool = False


@dataclass
class Snapshot:
    """All that it takes to go on after a round."""

    progress: Progress
    model: Vector
    saved: Vector
    """The run's result so far."""
    rule: State = field(default_factory=dict)
    admission: State = field(default_factory=dict)


class RoundResult(NamedTuple):
    record: Row
    snapshot: Snapshot
    uploads: list[tuple[str, Stage]]
    """What went on the air: the sender's id and the stage."""
    tracebacks: dict[str, str]


class RunResult(NamedTuple):
    status: Status
    reason: str


class Waiting(NamedTuple):
    """Whom the fog has been waiting for, for a while."""

    what: str
    ids: list[str]
