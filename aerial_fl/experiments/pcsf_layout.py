"""A scenario's whole fleet as arrays, planned as the power control paper plans it, without any training."""

from dataclasses import dataclass

import numpy as np

from aerial_fl.errors import InputError
from aerial_fl.learning.data.splits import share_sizes
from aerial_fl.physics import energy, make_channel
from aerial_fl.physics.channel import Array
from aerial_fl.physics.geometry import as_points
from aerial_fl.physics.secrecy import secrecy_rate_bps
from aerial_fl.policy.placement import Survey, believed_eavesdroppers_m, plan_goals, share_bandwidth
from aerial_fl.policy.power import RoundProblem, make_power_policy
from aerial_fl.scenario import Scenario


@dataclass(frozen=True)
class Plan:
    """Times and energies are for all the planned rounds. Arrays have shape (N,)."""

    time_s: float
    power_w: Array
    energy_j: Array
    secrecy_bps: Array


class Layout:
    """For scenarios like `pcsf_paper`: planned figures, Shannon's rate, no gate and modelled vehicles."""

    def __init__(self, scenario: Scenario) -> None:
        drones, planned, samples_each = (
            scenario.drones,
            scenario.power.planned,
            scenario.data.samples_per_drone,
        )
        if planned is None or samples_each is None:
            raise InputError("planning without training needs power.planned and data.samples_per_drone")
        self.scenario, self.channel, self._planned = scenario, make_channel(scenario.channel), planned
        self.positions_m = as_points([drone.station_m for drone in drones])
        self.bandwidth_hz = np.array([drone.bandwidth_hz for drone in drones])
        self.travel_j = np.zeros(len(drones))
        samples = share_sizes(samples_each * len(drones), len(drones), scenario.data, scenario.seed)
        self._cycles = planned.local_iterations * samples * [drone.cycles_per_sample for drone in drones]

    def problem(self) -> RoundProblem:
        scenario, drones = self.scenario, self.scenario.drones
        cpu_hz = [drone.cpu_hz for drone in drones]
        charge_j = np.array([drone.battery_j - drone.reserve_j for drone in drones]) - self.travel_j
        return RoundProblem(
            sinr_per_watt=self.channel.sinr_per_watt(
                self.positions_m, scenario.fog.position_m, self.bandwidth_hz
            ),
            bandwidth_hz=self.bandwidth_hz,
            upload_bits=self._planned.upload_bits,
            computing_s=energy.computing_time_s(self._cycles, cpu_hz),
            computing_j=energy.computing_energy_j(self._cycles, cpu_hz, scenario.fleet.switched_capacitance),
            hover_w=self._hover_w(),
            budget_j=charge_j / self._planned.rounds,
            max_power_w=np.array([drone.max_power_w for drone in drones]),
        )

    def plan(self, policy_name: str = "pcsf") -> Plan | None:
        """The policy's plan, or None unless every drone can take part."""
        policy, problem, rounds = make_power_policy(policy_name), self.problem(), self._planned.rounds
        deadline_s = self.scenario.power.deadline_s
        duration = policy.choose_duration(*policy.window(problem), deadline_s and deadline_s / rounds)
        if duration.left_out:
            return None
        power_w = policy.power_w(problem, duration.seconds)
        energy_j = problem.energy_j(power_w, duration.seconds) * rounds
        return Plan(duration.seconds * rounds, power_w, energy_j, self.secrecy_bps(power_w))

    def secrecy_bps(self, power_w: Array, uncertainty_m: float = 0) -> Array:
        """Against the true eavesdroppers, or their worst places within squares of this width."""
        scenario = self.scenario
        return secrecy_rate_bps(
            self.channel,
            self.positions_m,
            scenario.fog.position_m,
            scenario.eavesdroppers_m,
            power_w,
            self.bandwidth_hz,
            scenario.eavesdroppers.collude,
            uncertainty_m,
        )

    def survey(self) -> Survey:
        scenario, problem, plan = self.scenario, self.problem(), self.plan()
        zeros = np.zeros(len(scenario.drones))
        return Survey(
            drones=scenario.drones,
            positions_m=self.positions_m,
            spare_j=problem.budget_j * self._planned.rounds - plan.energy_j if plan else zeros,
            hover_w=zeros + problem.hover_w,
            computing_s=zeros + problem.computing_s,
            upload_bits=zeros + problem.upload_bits,
            fog_m=scenario.fog.position_m,
            eavesdroppers_m=believed_eavesdroppers_m(scenario),
        )

    def deploy(self) -> None:
        """Fly to the planner's goals, paying for the trips, and share the bands if the scenario says so."""
        scenario, fleet, starts_m = self.scenario, self.scenario.fleet, self.positions_m
        self.positions_m = goals_m = plan_goals(scenario, self.channel, self.survey())
        density = energy.scenario_air_density_kg_m3(scenario, goals_m[:, 2])
        mass_kg = [drone.mass_kg for drone in scenario.drones]
        self.travel_j += self._hover_w() * np.linalg.norm(goals_m - starts_m, axis=1) / fleet.speed_m_s
        self.travel_j += energy.travel_energy_j(
            starts_m, goals_m, mass_kg, fleet.speed_m_s, fleet.drag_area_m2, density
        )
        if scenario.power.share_bandwidth:
            self.bandwidth_hz = share_bandwidth(scenario, self.channel, self.survey())

    def _hover_w(self) -> Array:
        heights = zip(self.scenario.drones, self.positions_m[:, 2], strict=True)
        return np.array([energy.drone_hover_power_w(self.scenario, drone, up_m) for drone, up_m in heights])
