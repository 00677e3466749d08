"""Builds the roles. Both hosts run exactly these."""

from collections.abc import Mapping
from typing import NamedTuple

from aerial_fl.policy.admission import make_admission
from aerial_fl.policy.aggregation import make_rule
from aerial_fl.policy.aggregation.base import Rule
from aerial_fl.protocol.sealing import Link
from aerial_fl.roles.battery_monitor import BatteryMonitor
from aerial_fl.roles.eavesdropper import Eavesdropper
from aerial_fl.roles.fog.aggregator import Aggregator
from aerial_fl.roles.fog.merger import Merger
from aerial_fl.roles.fog.senses import FogFix, Senses
from aerial_fl.roles.fog.state import Snapshot
from aerial_fl.roles.kit import Kit
from aerial_fl.roles.power_controller import PowerController
from aerial_fl.roles.trainer import Trainer
from aerial_fl.scenario import Drone
from aerial_fl.vehicles.base import Source
from aerial_fl.vehicles.reporter import VehicleReporter


class DroneCast(NamedTuple):
    """A drone's roles, by the names of their nodes."""

    local_trainer: Trainer
    vehicle: VehicleReporter
    battery_monitor: BatteryMonitor
    power_controller: PowerController


def cast_drone(kit: Kit, drone: Drone, key: bytes, source: Source) -> DroneCast:
    link = Link(drone.id, key, encrypt=kit.scenario.security.encrypt)
    return DroneCast(
        Trainer(kit, drone, link),
        VehicleReporter(drone, source, attached=kit.scenario.vehicles.attached),
        BatteryMonitor(kit.scenario, drone),
        PowerController(kit, drone, link),
    )


def cast_fog(
    kit: Kit,
    keys: Mapping[str, bytes],
    source: Source | None,
    resumed: Snapshot | None,
    rule: Rule | None = None,
) -> Aggregator:
    """`source` is the vehicle that the fog rides, if any."""

    def locate(time_s: float) -> FogFix:
        if source is None:
            return FogFix(kit.scenario.fog.position_m, True)
        fix = source.read(time_s)
        return FogFix(fix.position_m, fix.settled)

    merger = Merger(kit, rule or make_rule(kit.scenario), make_admission(kit.scenario), resumed)
    return Aggregator(kit, keys, merger, Senses(kit, locate), resumed.progress if resumed else None)


def cast_eavesdroppers(kit: Kit) -> list[Eavesdropper]:
    return [Eavesdropper(kit, number) for number in range(1, len(kit.scenario.eavesdroppers_m) + 1)]
