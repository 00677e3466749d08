"""The battery monitor: it settles the drone's energy, and withdraws the drone at its reserve."""

import math
from collections.abc import Mapping

from aerial_fl.physics.energy import drone_hover_power_w, scenario_air_density_kg_m3, travel_energy_j
from aerial_fl.protocol import topics
from aerial_fl.protocol.messages import Ledger, Located, Readiness
from aerial_fl.protocol.outcomes import Refusal
from aerial_fl.protocol.steps import Handler, Role, Send, Steps
from aerial_fl.scenario import Drone, Scenario


class BatteryMonitor(Role):
    def __init__(self, scenario: Scenario, drone: Drone) -> None:
        super().__init__()
        self.drone = drone
        self.charge_j = drone.battery_j if drone.charge_source == "model" else None
        """As of the latest poll; None when unknown."""
        self._scenario = scenario

    def routes(self) -> Mapping[topics.Route, Handler]:
        return {(topics.LOCATED, self.drone.id): self._settle}

    def _settle(self, located: Located) -> Steps:
        drone, poll = self.drone, located.workload.poll
        # Without a position, a vehicle goes on spending as it did where it was last seen.
        last_seen_m = located.position_m or (poll.ledger.position_m if poll.ledger else None)
        hover_w = float(drone_hover_power_w(self._scenario, drone, (last_seen_m or drone.station_m)[2]))

        if drone.charge_source == "telemetry":
            share = located.charge_share
            self.charge_j = None if share is None else share * drone.battery_capacity_j
        elif poll.ledger is None:
            self.charge_j = drone.battery_j
        else:
            self.charge_j = max(0.0, poll.ledger.charge_j - self._spent_j(poll.ledger, located, hover_w))

        refusal: Refusal | None = None
        ledger = None
        if self.charge_j is None:
            refusal = "no_charge"
        else:
            ledger = Ledger(located.time_s, self.charge_j, last_seen_m, poll.goal_m)
            refusal = "battery_reserve" if self.charge_j <= drone.reserve_j else None
        if located.position_m is None and refusal != "battery_reserve":
            refusal = "no_position"
        refusal = located.workload.refusal or refusal
        readiness = Readiness(located.workload, ledger, located.position_m, hover_w, refusal, located.problem)
        return [Send(topics.READINESS, drone.id, readiness)]

    def _spent_j(self, ledger: Ledger, located: Located, hover_w: float) -> float:
        """Computing, radio, hovering and travel since the ledger was drawn up."""
        fleet = self._scenario.fleet
        airborne_s = max(0.0, located.time_s - ledger.time_s)
        start_m, end_m = ledger.position_m, located.position_m
        if not hover_w or start_m is None or end_m is None or start_m == end_m:
            return ledger.owed_j + hover_w * airborne_s
        if not located.live and located.workload.poll.goal_m != ledger.goal_m:
            airborne_s += math.dist(start_m, end_m) / fleet.speed_m_s  # model time stands still for a trip
        density = scenario_air_density_kg_m3(self._scenario, end_m[2])
        travel_j = travel_energy_j(
            start_m, end_m, self.drone.mass_kg, fleet.speed_m_s, fleet.drag_area_m2, density
        )
        return ledger.owed_j + hover_w * airborne_s + float(travel_j)
