"""The whole scenario, and the checks that span its sections."""

from functools import cached_property

from pydantic import Field, model_validator

from aerial_fl.scenario.attack import AttackSettings
from aerial_fl.scenario.corrected import CorrectedSettings
from aerial_fl.scenario.data import DataSettings, TaskSettings
from aerial_fl.scenario.drones import Drone, draw_position, entries, resolve_drones, safe_name
from aerial_fl.scenario.fleet import EavesdropperSettings, FleetSettings, FogSettings
from aerial_fl.scenario.operation import LinkSettings, SecuritySettings, TimingSettings
from aerial_fl.scenario.placement import PlacementSettings
from aerial_fl.scenario.radio import ChannelSettings, PowerSettings
from aerial_fl.scenario.section import Count, Position, Section
from aerial_fl.scenario.streams import stream
from aerial_fl.scenario.training import TrainingSettings
from aerial_fl.scenario.trust import AdmissionSettings, AggregationSettings, FaultSettings
from aerial_fl.scenario.vehicles import OriginSettings, VehicleSettings


class Scenario(Section):
    """Everything that decides a run's result. Make one, or a changed copy, with `load_scenario`."""

    seed: int = Field(0, ge=0, description="Seeds every random choice, except keys and nonces.")
    rounds: Count = Field(20, description="Rounds to train for.")
    origin: OriginSettings = OriginSettings()
    fleet: FleetSettings = FleetSettings()
    fog: FogSettings = FogSettings()
    eavesdroppers: EavesdropperSettings = EavesdropperSettings()
    vehicles: VehicleSettings = VehicleSettings()
    placement: PlacementSettings = PlacementSettings()
    task: TaskSettings = TaskSettings()
    data: DataSettings = DataSettings()
    training: TrainingSettings = TrainingSettings()
    corrected: CorrectedSettings = CorrectedSettings()
    channel: ChannelSettings = ChannelSettings()
    power: PowerSettings = PowerSettings()
    admission: AdmissionSettings = AdmissionSettings()
    aggregation: AggregationSettings = AggregationSettings()
    faults: FaultSettings = FaultSettings()
    attack: AttackSettings = AttackSettings()
    timing: TimingSettings = TimingSettings()
    link: LinkSettings = LinkSettings()
    security: SecuritySettings = SecuritySettings()

    @cached_property
    def drones(self) -> tuple[Drone, ...]:
        """Every drone, in fleet order."""
        return resolve_drones(self.fleet, self.seed)

    @cached_property
    def eavesdroppers_m(self) -> tuple[Position, ...]:
        """Where the simulated eavesdroppers really are at the start."""
        given = self.eavesdroppers.positions_m
        count = len(given) if self.eavesdroppers.count is None else self.eavesdroppers.count
        uniforms = stream(self.seed, "eavesdroppers").random((count, 2)).tolist()
        return (*given[:count], *(draw_position(self.fleet, u, v, 0.0) for u, v in uniforms[len(given) :]))

    def eavesdroppers_at(self, time_s: float) -> tuple[Position, ...]:
        """Where they really are at this model time."""
        moving = zip(self.eavesdroppers_m, self.eavesdroppers.velocities_m_s, strict=False)
        moved = [(e + de * time_s, n + dn * time_s, u + du * time_s) for (e, n, u), (de, dn, du) in moving]
        return (*moved, *self.eavesdroppers_m[len(moved) :])

    def threshold_db(self, round: int) -> float | None:
        """The SINR that an upload must exceed in this round (from 1), or None when there is no gate."""
        gate = self.channel.threshold
        if gate is None or self.channel.model == "ideal":
            return None
        return max(gate.end_db, gate.start_db - gate.step_db * (round - 1))

    @model_validator(mode="after")
    def _consistent(self) -> "Scenario":
        names: dict[str, Drone] = {}
        for drone in self.drones:
            key = f"fleet.drones.{drone.index}"
            other = names.setdefault(safe_name(drone.id).lower(), drone)  # some file systems ignore case
            if other is not drone:
                raise ValueError(f"{key}.id: {drone.id!r} clashes with {other.id!r} of entry {other.index}")
            if drone.battery_j > drone.battery_capacity_j and drone.charge_source == "model":
                raise ValueError(
                    f"fleet.battery_capacity_j: {drone.id} starts with {drone.battery_j:g} J, "
                    f"more than its capacity of {drone.battery_capacity_j:g} J; set battery_j too"
                )
        unknown = set(self.faults.drones) - {drone.id for drone in self.drones}
        if unknown:
            raise ValueError(f"faults.drones: the fleet has no drone {min(unknown)!r}")
        if self.timing.quorum > len(self.drones):
            raise ValueError(f"timing.quorum: the fleet has only {len(self.drones)} drones")
        if self.vehicles.attached and self.placement.radius_m:
            for drone, entry in zip(self.drones, entries(self.fleet), strict=True):
                if entry.position_m is None and drone.hover_power_w != 0:
                    raise ValueError(
                        f"fleet.drones.{drone.index}.position_m: {drone.id} is an attached vehicle, "
                        "so give the station from which placement.radius_m is measured"
                    )
        if self.power.rate == "threshold" and self.channel.threshold is None:
            raise ValueError("power.rate: `threshold` needs a channel.threshold")
        return self
