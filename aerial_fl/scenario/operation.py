"""Settings for how a run is conducted: its waits, its links and its keys."""

from typing import Literal

from pydantic import Field

from aerial_fl.scenario.section import Count, NonNegative, Positive, Section, UserPath


class TimingSettings(Section):
    interval_s: NonNegative = Field(0, description="Model time that drones hover between rounds.")
    start_timeout_s: Positive = Field(180, description="Wall time to wait for all drones to join.")
    round_timeout_s: Positive = Field(600, description="Wall time to wait for a live drone's answer.")
    silence_s: Positive = Field(45, description="A drone unheard for this wall time counts as dead.")
    quorum: Count = Field(1, description="Usable updates that a round needs to change the model.")
    evaluate_every: int = Field(
        1, ge=0, description="Rounds between recorded accuracies; 0 evaluates only at the end."
    )


class LinkSettings(Section):
    compression: Literal["none", "int8", "top_k"] = Field("none", description="How updates are compressed.")
    top_k_share: float = Field(0.05, gt=0, le=1, description="`top_k`: share of the values that is sent.")
    packet_bytes: int = Field(
        1200,
        ge=256,
        le=64_000,
        description="Real links: size of a chunk; keep it 300 below the network's MTU.",
    )
    window_packets: int = Field(
        64, ge=2, le=1024, description="Real links: chunks under way at once; raise it for long round trips."
    )


class SecuritySettings(Section):
    encrypt: bool = Field(True, description="Encrypt and authenticate everything between drones and fog.")
    keys: UserPath | None = Field(None, description="Real links: the folder that `aerial-fl keys` made.")
