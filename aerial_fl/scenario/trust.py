"""Settings for whose updates count, and for the faults that put that to the test."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from aerial_fl.scenario.section import Count, Name, Section, Share

Tier = Literal["authenticated", "risky", "hostile"]


class AdmissionSettings(Section):
    policy: Literal["conservative", "aggressive", "informed", "adaptive"] = Field(
        "adaptive", description="Who is asked to train. `adaptive` learns trust from behaviour."
    )
    authenticated_from: Share = Field(0.9, description="Lowest score of an authenticated drone.")
    hostile_up_to: Share = Field(0.3, description="Highest score of a hostile drone.")
    window: Count = Field(10, description="`informed`: rounds of validation accuracy that it compares with.")

    @model_validator(mode="after")
    def _ordered(self) -> "AdmissionSettings":
        if self.hostile_up_to >= self.authenticated_from:
            raise ValueError("hostile_up_to must be below authenticated_from")
        return self

    def tier(self, trust: float) -> Tier:
        if trust >= self.authenticated_from:
            return "authenticated"
        return "risky" if trust > self.hostile_up_to else "hostile"


class AggregationSettings(Section):
    rule: Literal[
        "fedavg", "inverse_probability", "median", "trimmed_mean", "krum", "fltrust", "resilient"
    ] = Field("resilient", description="How updates become the next model.")
    divide_by: Literal["asked", "arrived"] = Field(
        "asked", description="`inverse_probability`: `asked` is unbiased; `arrived` is the paper's form."
    )
    hostile_share: float = Field(
        0.2, ge=0, lt=0.5, description="`trimmed_mean`, `krum`: share of the uploads assumed to be hostile."
    )


class FaultSettings(Section):
    kind: Literal[
        "none", "drift", "absent", "sign_flip", "noise", "scale", "label_flip", "alie", "ipm", "nan"
    ] = Field("none", description="The fault that is injected on the drones.")
    share: Share | None = Field(
        None, description="Share of the fleet that has it, from any tier; by default the risky drones."
    )
    drones: tuple[Name, ...] = Field(
        (), description="The ids of the drones that have it, in place of `share`."
    )
    start_round: Count = Field(1, description="The first round with the fault.")
    strength: Annotated[float, Field(gt=0, le=1e6)] | None = Field(
        None,
        description="Its size; by default `sign_flip` 4, `noise` 1, `scale` 30, `alie` 1.5, `ipm` 10. "
        "`drift` follows the score; with this, or a score of 1, it is drawn from 0 to this (0.05).",
    )
    claimed_samples_factor: float = Field(
        1, ge=1, le=1e6, description="Faulty drones overstate their sample count by this factor."
    )
