"""Settings for who is where: the drones, the fog and the eavesdroppers."""

from typing import Annotated, Literal

from pydantic import Field

from aerial_fl.scenario.section import Count, Name, NonNegative, Position, Positive, Section, Share, UserPath
from aerial_fl.scenario.vehicles import VehicleLink

MAX_DRONES = 100_000
MAX_EAVESDROPPERS = 1_000

ChargeSource = Literal["model", "telemetry"]


class DroneEntry(Section):
    """One drone. A key that it leaves out comes from `fleet`."""

    id: Name | None = Field(None, description="Its name; `drone_1`, `drone_2`, ... by default.")
    position_m: Position | None = Field(None, description="Its station; drawn from the area by default.")
    data_path: UserPath | None = Field(None, description="Its own image folder or `.npz` file.")
    vehicle: VehicleLink = Field(VehicleLink(), description="How to reach its vehicle.")
    trust: Share | None = None
    battery_j: NonNegative | None = None
    battery_capacity_j: Positive | None = None
    charge_source: ChargeSource | None = None
    hover_power_w: NonNegative | None = None
    mass_kg: Positive | None = None
    max_power_w: Positive | None = None
    bandwidth_hz: Positive | None = None
    cpu_hz: Positive | None = None
    cycles_per_sample: Positive | None = None


class FleetSettings(Section):
    count: Annotated[int, Field(ge=1, le=MAX_DRONES)] | None = Field(
        None, description="Drones in the fleet. It cuts or extends `drones`; by default their number, or 8."
    )
    drones: tuple[DroneEntry, ...] = Field((), max_length=MAX_DRONES, description="One entry a drone.")
    area_m: float = Field(
        400,
        ge=0,
        le=1e6,
        description="Width of the area, centred on the origin, that stations are drawn from.",
    )
    area_shape: Literal["square", "disc"] = Field("square", description="Shape of that area.")
    altitude_m: float = Field(60, ge=-1e4, le=1e4, description="Height of drawn stations above the origin.")
    trust: Share = Field(1.0, description="Declared trust score.")
    trust_beta: tuple[Positive, Positive] | None = Field(
        None, description="Draw the scores from this Beta distribution instead."
    )
    battery_j: NonNegative = Field(270_000, description="Charge at the start.")
    battery_capacity_j: Positive | None = Field(
        None,
        description="Charge when full; by default the larger of the fleet's and the drone's `battery_j`.",
    )
    reserve_share: Share = Field(0.2, description="A drone withdraws at this share of its capacity.")
    charge_source: ChargeSource | None = Field(
        None, description="Where the charge comes from. Attached vehicles must say; others use `model`."
    )
    hover_power_w: NonNegative | None = Field(
        None, description="Measured hover power at the origin's altitude; by default the ideal rotor formula."
    )
    air_density_kg_m3: Positive | None = Field(
        None, description="A fixed density; by default the standard atmosphere at the vehicle's altitude."
    )
    mass_kg: Positive = Field(1.5, description="Take-off mass.")
    propeller_radius_m: Positive = Field(0.12, description="Radius of one propeller.")
    propeller_count: Count = Field(4, description="Propellers on a drone.")
    drag_area_m2: NonNegative = Field(0.05, description="Frontal area times drag coefficient.")
    speed_m_s: Positive = Field(10, description="Cruise speed.")
    max_power_w: Positive | None = Field(
        None, description="Cap on the transmit power. Real links must state it; simulated ones use 0.1."
    )
    bandwidth_hz: Positive = Field(2e6, description="Each drone's own band.")
    cpu_hz: Positive = Field(2e9, description="Clock of the companion computer.")
    cycles_per_sample: Positive = Field(1e6, description="CPU cycles to train on one sample once.")
    cycles_spread: float = Field(0, ge=0, lt=1, description="Drones' cycles vary uniformly by this share.")
    switched_capacitance: NonNegative = Field(
        1e-28, description="A CPU cycle takes this many joules times the clock squared."
    )


class FogSettings(Section):
    position_m: Position = Field((0, 0, 0), description="Where the fog is, unless it rides a vehicle.")
    vehicle: VehicleLink | None = Field(None, description="The attached or replayed vehicle that it rides.")
    eavesdroppers_topic: str | None = Field(
        None, description="A PoseArray topic with estimates of the eavesdroppers' positions."
    )
    sinr_topic: str | None = Field(
        None,
        pattern=r"\{drone\}",
        description="Real links: Float64 topics with the SINR in dB; `{drone}` is a drone's namespace.",
    )


class EavesdropperSettings(Section):
    count: Annotated[int, Field(ge=0, le=MAX_EAVESDROPPERS)] | None = Field(
        None, description="Their number. It cuts `positions_m`, or extends it at random, on the ground."
    )
    positions_m: tuple[Position, ...] = Field(
        (), max_length=MAX_EAVESDROPPERS, description="Where they are at the start."
    )
    velocities_m_s: tuple[Position, ...] = Field(
        (), max_length=MAX_EAVESDROPPERS, description="How each moves in model time; still by default."
    )
    uncertainty_m: NonNegative = Field(
        0, description="The fog knows each position only to within a square of this width."
    )
    collude: bool = Field(False, description="They combine their signals, so their SINRs add.")
