"""Every message of the protocol. Rounds count from 1, and a `payload` travels as raw bytes.

Drones remember nothing between rounds: a poll brings back all that the drone needs, its own
ledger included. So a drone or the fog can restart, and a repeated round gives the same result.
"""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from aerial_fl.protocol.outcomes import Refusal

Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Amount = Annotated[float, Field(ge=0, le=1e30)]
LONGEST_ROUND_S = 1e9
Seconds = Annotated[float, Field(ge=0, le=LONGEST_ROUND_S)]
Number = Annotated[int, Field(ge=0, le=10**12)]
Text = Annotated[str, Field(max_length=20_000)]
Stage = Literal["gradient", "update"]


@dataclass(frozen=True, slots=True)
class Message:
    __pydantic_config__: ClassVar = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


@dataclass(frozen=True, slots=True)
class Parcel(Message):
    """A message with bulk data."""

    payload: bytes = field(default=b"", kw_only=True, repr=False)


# Between the fog and a drone.


@dataclass(frozen=True, slots=True)
class Hello(Message):
    """A drone's request to join, and then its heartbeat."""

    agreement: Text
    """A digest of the model and the settings that must be the same at both ends."""


@dataclass(frozen=True, slots=True)
class Welcome(Message):
    """The fog's answer to a drone that does not know it yet."""


@dataclass(frozen=True, slots=True)
class Ledger(Message):
    """A drone's energy account, as its battery monitor last settled it."""

    time_s: Amount
    charge_j: Amount
    position_m: Point | None
    goal_m: Point | None
    owed_j: Amount = 0.0
    """Computing and radio energy spent since."""


@dataclass(frozen=True, slots=True)
class Poll(Message):
    round: Number
    attempt: Number
    """A round is polled again after drones were moved or their bands changed."""
    time_s: Amount
    rounds_left: Number
    fog_m: Point
    eavesdroppers_m: tuple[Point, ...]
    """Given only when drones send at the secrecy rate."""
    bandwidth_hz: Amount
    goal_m: Point | None
    ledger: Ledger | None


@dataclass(frozen=True, slots=True)
class Offer(Message):
    """The round durations that a drone can meet, or why it sits out."""

    round: Number
    attempt: Number
    ledger: Ledger | None
    position_m: Point | None
    refusal: Refusal | None = None
    detail: Text = ""
    samples: Number = 0
    earliest_s: Seconds | None = None
    """None when its battery allows no duration."""
    latest_s: Seconds | None = None
    """None when there is no limit."""
    hover_w: Amount = 0.0
    computing_s: Amount = 0.0
    upload_bits: Amount = 0.0
    spare_j: Amount = 0.0
    """What it could spend on a trip and still finish the rounds that are left."""


@dataclass(frozen=True, slots=True)
class Schedule(Message):
    round: Number
    duration_s: Amount


@dataclass(frozen=True, slots=True)
class Commitment(Message):
    """The power that a drone has set, and what the round costs it."""

    round: Number
    power_w: Amount
    rate_bps: Amount
    upload_s: Amount
    computing_j: Amount
    radio_j: Amount


@dataclass(frozen=True, slots=True)
class Model(Parcel):
    """The global model to train from."""

    round: Number


@dataclass(frozen=True, slots=True)
class GlobalGradient(Parcel):
    round: Number


@dataclass(frozen=True, slots=True)
class Upload(Parcel):
    round: Number
    stage: Stage
    iterations: Number | None = None
    """Steps that the `corrected` solver took."""


@dataclass(frozen=True, slots=True)
class Failure(Message):
    """The user's code raised on this drone."""

    round: Number
    traceback: Text


@dataclass(frozen=True, slots=True)
class Finish(Parcel):
    """The run is over. Drones that may have the result get it here."""

    round: Number


@dataclass(frozen=True, slots=True)
class Farewell(Message):
    round: Number


# Between one drone's nodes. A poll passes from trainer to vehicle, battery monitor and power controller.


@dataclass(frozen=True, slots=True)
class Workload(Message):
    poll: Poll
    samples: int
    passes: int
    upload_bits: float
    refusal: Refusal | None


@dataclass(frozen=True, slots=True)
class Located(Message):
    workload: Workload
    time_s: float
    live: bool
    position_m: Point | None
    charge_share: float | None
    problem: str


@dataclass(frozen=True, slots=True)
class Readiness(Message):
    workload: Workload
    ledger: Ledger | None
    position_m: Point | None
    hover_w: float
    refusal: Refusal | None
    detail: str


@dataclass(frozen=True, slots=True)
class Emission(Message):
    """How a drone's radio is set for a round."""

    round: int
    time_s: float
    position_m: Point
    fog_m: Point
    power_w: float
    bandwidth_hz: float
    guarded_sinr: float
    """At the secrecy rate, the listener's SINR that the code is built to defeat."""


# Within the simulated world.


@dataclass(frozen=True, slots=True)
class Transmission(Parcel):
    """A frame on the air."""

    drone: str
    stage: Stage
    emission: Emission


@dataclass(frozen=True, slots=True)
class Reception(Parcel):
    """What one receiver made of a transmission. The payload is empty when it could not decode it."""

    drone: str
    round: int
    stage: Stage
    sinr: float
    bandwidth_hz: float


@dataclass(frozen=True, slots=True)
class Downlink(Parcel):
    """One of the frames in which the fog sent out a round's model. Every eavesdropper hears it."""

    round: int


@dataclass(frozen=True, slots=True)
class Intercept(Parcel):
    """An eavesdropper's report on one upload. The payload holds what it inferred."""

    eavesdropper: int
    drone: str
    round: int
    stage: Stage
    rate_bps: float
    decoded: bool
    """Its link carried the frame."""
    read: bool
    """And the frame was not encrypted."""
    problem: str = ""
    """Why it could make nothing of what it read."""


@dataclass(frozen=True, slots=True)
class Ended(Message):
    """The run is over."""
