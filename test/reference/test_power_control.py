import math

import numpy as np
import pytest

from aerial_fl.physics.convergence import global_rounds, local_iterations
from aerial_fl.physics.energy import GRAVITY_M_S2, computing_energy_j, computing_time_s, hover_power_w
from aerial_fl.physics.path_loss import SPEED_OF_LIGHT_M_S, MeanPathLossChannel
from aerial_fl.physics.secrecy import secrecy_rate_bps
from aerial_fl.policy.power import RoundProblem, make_power_policy
from aerial_fl.scenario.radio import PathLossSettings


def close(expected):
    return pytest.approx(np.asarray(expected, dtype=float), rel=1e-6, abs=0)


class Case:
    """A case's inputs in the product's terms. Its own gravity and speed of light scale mass and carrier."""

    def __init__(self, inputs):
        given = inputs["constants"]
        drones = {
            key: np.array([drone[key] for drone in inputs["drones"]], float) for key in inputs["drones"][0]
        }
        curvature = given["strong_convexity_alpha"], given["smoothness_beta"]
        self.rounds = global_rounds(*curvature, given["global_step_eta"], given["global_accuracy_epsilon"])
        self.iterations = local_iterations(
            *curvature, given["local_step_delta"], given["local_accuracy_epsilon"]
        )
        self.deadline_s = given["fl_deadline_s"] / self.rounds
        self.drones_m, self.fog_m = drones["xyz_m"], inputs["fog_xyz_m"]
        self.eavesdroppers_m = np.reshape(inputs["eavesdropper_xyz_m"], (-1, 3))
        self.channel = MeanPathLossChannel(
            PathLossSettings(
                carrier_hz=given["carrier_frequency_hz"]
                * SPEED_OF_LIGHT_M_S
                / given["speed_of_light_m_per_s"],
                los_a=given["los_a"],
                los_b=given["los_b"],
                excess_los_db=given["excess_loss_los_db"],
                excess_nlos_db=given["excess_loss_nlos_db"],
                noise_dbm_per_hz=10 * math.log10(given["noise_psd_w_per_hz"]) + 30,
            )
        )
        cycles = self.iterations * drones["sample_count"] * drones["cycles_per_sample"]
        self.problem = RoundProblem(
            sinr_per_watt=self.channel.sinr_per_watt(self.drones_m, self.fog_m, drones["bandwidth_hz"]),
            bandwidth_hz=drones["bandwidth_hz"],
            upload_bits=drones["upload_bits"],
            computing_s=computing_time_s(cycles, drones["cpu_hz"]),
            computing_j=computing_energy_j(
                cycles, drones["cpu_hz"], given["switched_capacitance_j_s2_per_cycle3"]
            ),
            hover_w=hover_power_w(
                given["drone_mass_kg"] * given["gravity_m_per_s2"] / GRAVITY_M_S2,
                given["propeller_radius_m"],
                given["propeller_count"],
                given["air_density_kg_per_m3"],
            ),
            budget_j=drones["battery_j"] / self.rounds,
            max_power_w=drones["max_power_w"],
        )

    def duration(self, policy_name, deadline_s):
        policy = make_power_policy(policy_name)
        return policy.choose_duration(*policy.window(self.problem), deadline_s)

    def solve(self, policy_name):
        duration = self.duration(policy_name, self.deadline_s)
        assert duration.left_out == {}
        power_w = make_power_policy(policy_name).power_w(self.problem, duration.seconds)
        secrecy_bps = secrecy_rate_bps(
            self.channel, self.drones_m, self.fog_m, self.eavesdroppers_m, power_w, self.problem.bandwidth_hz
        )
        return duration.seconds, power_w, secrecy_bps

    def infeasible_reason(self):
        """The files give one reason for the whole fleet: the first of these that applies."""
        for_batteries = set(self.duration("pcsf", None).left_out.values())
        if "battery_single_drone" in for_batteries:
            return "battery_single_drone"
        if for_batteries:
            return "battery_waiting_for_slowest"
        return next(iter(self.duration("pcsf", self.deadline_s).left_out.values()), None)


def test_models(power_case):
    case, expected = Case(power_case["inputs"]), power_case["expected"]
    assert (case.rounds, case.iterations) == (expected["global_rounds"], expected["local_iterations"])
    assert case.problem.hover_w == close(expected["hover_power_w"])
    assert case.problem.computing_s == close(expected["compute_time_per_round_s"])
    assert case.problem.computing_j == close(expected["compute_energy_per_round_j"])
    assert case.channel.gain(case.drones_m, case.fog_m) == close(expected["gain_to_fog"])
    overheard = case.channel.gain(case.drones_m[:, None], case.eavesdroppers_m)
    assert overheard.ravel() == close(np.ravel(expected["gain_to_eavesdroppers"]))


def test_plans(power_case):
    case, expected = Case(power_case["inputs"]), power_case["expected"]
    assert case.infeasible_reason() == expected["infeasible_reason"]
    assert (not case.duration("pcsf", case.deadline_s).left_out) == expected["feasible"]
    if not expected["feasible"]:
        return

    seconds, power_w, secrecy_bps = case.solve("pcsf")
    assert power_w == close(expected["optimal_power_w"])
    assert seconds * case.rounds == close(expected["fl_time_s"])
    assert case.problem.energy_j(power_w, seconds) * case.rounds == close(expected["energy_j"])
    assert case.problem.rate_bps(power_w) == close(expected["rate_to_fog_bps"])
    assert secrecy_bps == close(expected["secrecy_rate_bps"])
    assert secrecy_bps.sum() == close(expected["sum_secrecy_rate_bps"])
    assert np.flatnonzero(power_w < case.problem.max_power_w).tolist() == expected["battery_limited_drones"]

    seconds, _, secrecy_bps = case.solve("energy_aware")
    assert seconds * case.rounds == close(expected["energy_aware_fl_time_s"])
    assert secrecy_bps.sum() == close(expected["energy_aware_sum_secrecy_rate_bps"])
