"""Settings for the channel and for power control."""

from typing import Literal

from pydantic import Field, model_validator

from aerial_fl.scenario.section import Count, Decibels, NonNegative, Positive, Section


class ThresholdSettings(Section):
    start_db: Decibels = Field(10, description="The SINR that an upload must exceed in the first round.")
    end_db: Decibels = Field(1, description="Where the threshold stops falling.")
    step_db: float = Field(0.25, ge=0, le=300, description="How far it falls a round.")

    @model_validator(mode="after")
    def _falls(self) -> "ThresholdSettings":
        if self.end_db > self.start_db:
            raise ValueError(f"end_db ({self.end_db:g}) is above start_db ({self.start_db:g})")
        return self


class PathLossSettings(Section):
    """The `mean_path_loss` channel, from the power control paper."""

    carrier_hz: Positive = Field(2e9, description="Carrier frequency.")
    los_a: Positive = Field(9.6, description="Constant a of the line-of-sight probability.")
    los_b: Positive = Field(0.28, description="Its constant b, per degree of elevation.")
    excess_los_db: Decibels = Field(1, description="Loss beyond free space with a line of sight.")
    excess_nlos_db: Decibels = Field(20, description="The same without one.")
    noise_dbm_per_hz: Decibels = Field(-174, description="Noise density.")


class NakagamiSettings(Section):
    """The `nakagami` channel, from the trustworthy aggregation paper."""

    los_a: Positive = Field(9.61, description="Constant a of the line-of-sight probability.")
    los_b: Positive = Field(0.16, description="Its constant b, per degree of elevation.")
    exponent_los: float = Field(2.5, gt=2, le=8, description="Path-loss exponent with a line of sight.")
    exponent_nlos: float = Field(4, gt=2, le=8, description="The same without one.")
    shape_los: int = Field(3, ge=1, le=10, description="Nakagami m with a line of sight.")
    shape_nlos: int = Field(1, ge=1, le=10, description="The same without one.")
    loss_at_1m_db: Decibels = Field(0, description="Path loss at one metre.")
    noise_w: Positive = Field(1e-13, description="Noise power in a drone's band.")
    interferers_per_km2: NonNegative = Field(50, description="Density of other cells, each with one sender.")
    interferer_power_w: Positive = Field(0.01, description="Their transmit power.")
    fog_beamwidth_deg: float = Field(40, gt=0, le=360, description="Main lobe of the fog's antenna.")
    fog_main_gain: Positive = Field(3.162, description="Its gain in that lobe, as a ratio.")
    fog_side_gain: Positive = Field(1, description="Its gain elsewhere.")
    drone_beamwidth_deg: float = Field(40, gt=0, le=360, description="Main lobe of a sender's antenna.")
    drone_main_gain: Positive = Field(3.162, description="Its gain in that lobe, as a ratio.")
    drone_side_gain: Positive = Field(1, description="Its gain elsewhere.")
    success_form: Literal["exact", "alzer"] = Field("exact", description="Form of the success probability.")


class ChannelSettings(Section):
    model: Literal["ideal", "mean_path_loss", "nakagami"] = Field(
        "mean_path_loss", description="The channel model."
    )
    threshold: ThresholdSettings | None = Field(
        ThresholdSettings(), description="The SINR gate; `null` for none. The `ideal` channel has none."
    )
    path_loss: PathLossSettings = PathLossSettings()
    nakagami: NakagamiSettings = NakagamiSettings()


class PlannedFigures(Section):
    """Figures that the time and energy models use in place of the real ones."""

    upload_bits: Positive = Field(5000, description="Size of a round's one upload.")
    rounds: Count = Field(137, description="Rounds that battery and deadline must last for.")
    local_iterations: Count = Field(10, description="Passes over a drone's samples in a round.")


class PowerSettings(Section):
    policy: Literal["pcsf", "delay_aware", "energy_aware", "fixed"] = Field(
        "pcsf", description="How drones choose their power. `fixed` sends at the cap."
    )
    deadline_s: Positive | None = Field(None, description="Model time that all rounds must fit into.")
    rate: Literal["capacity", "threshold", "secrecy"] = Field(
        "capacity",
        description="Send as fast as the link allows, at the SINR threshold's rate, or at the secrecy rate.",
    )
    share_bandwidth: bool = Field(False, description="Share the fleet's bands out to raise its secrecy.")
    planned: PlannedFigures | None = Field(None, description="Plan with these figures, not the real ones.")
