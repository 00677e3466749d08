"""Settings for where positions and charge come from."""

from typing import Literal

from pydantic import Field

from aerial_fl.scenario.section import NonNegative, Position, Positive, Section, UserPath

MAX_PX4_INSTANCES = 250


class OriginSettings(Section):
    latitude_deg: float = Field(47.397742, ge=-90, le=90, description="WGS-84 latitude of the shared frame.")
    longitude_deg: float = Field(8.545594, ge=-180, le=180, description="WGS-84 longitude.")
    altitude_m: float = Field(488, ge=-500, le=9000, description="Height above sea level.")
    geoid_height_m: float = Field(
        0,
        ge=-120,
        le=120,
        description="`ros`: sea level's height above the WGS-84 ellipsoid, from which NavSatFix measures.",
    )


class VehicleLink(Section):
    """How to reach one vehicle that we did not start."""

    connection: str | None = Field(None, description="`mavlink`: its link; `vehicles.connection` by default.")
    system_id: int | None = Field(
        None, ge=1, le=255, description="Its MAVLink system id; by default its place in the fleet, from 1."
    )
    log: UserPath | None = Field(None, description="`replay`: its log; from `vehicles.logs` by default.")
    position_topic: str | None = Field(None, description="`ros`: the topic with its position.")
    position_type: Literal["NavSatFix", "PoseStamped", "Odometry"] = Field(
        "NavSatFix", description="`ros`: that topic's type."
    )
    local_origin_m: Position | None = Field(
        None, description="`ros`: where its local frame starts in the shared one. A local pose needs it."
    )
    battery_topic: str | None = Field(None, description="`ros`: the topic with its BatteryState.")


class VehicleSettings(Section):
    source: Literal["model", "px4", "mavlink", "ros", "replay"] = Field(
        "model", description="Where positions come from."
    )
    orbit_radius_m: NonNegative = Field(
        0, description="`model`: drones circle their stations at this radius and at cruise speed."
    )
    px4_build: UserPath | None = Field(
        None,
        description="`px4`: the PX4 checkout or its SITL build folder; `$AERIAL_FL_PX4_BUILD` by default.",
    )
    px4_first_instance: int = Field(
        0, ge=0, lt=MAX_PX4_INSTANCES, description="`px4`: the first drone's instance, which sets its ports."
    )
    connection: str | None = Field(None, description="`mavlink`: a link that all vehicles share.")
    logs: tuple[UserPath, ...] = Field(
        (), description="`replay`: a `.ulg` or `.tlog` file a drone, in order."
    )
    stale_after_s: Positive = Field(3, description="A position older than this counts as missing.")
    wait_s: NonNegative = Field(
        30, description="`mavlink`, `ros`: wall time to wait for a vehicle's first position before going on."
    )
    allow_commands: bool = Field(False, description="`mavlink`: let the planner move attached vehicles.")

    @property
    def attached(self) -> bool:
        """Whether someone else flies the vehicles."""
        return self.source in ("mavlink", "ros")
