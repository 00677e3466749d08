"""What computing, hovering and travelling cost (Yao and Ansari, eqs. 21-26). All arguments broadcast."""

import math

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array
from aerial_fl.scenario import Drone, Scenario

GRAVITY_M_S2 = 9.8
_TROPOPAUSE_M = 11_000


def air_density_kg_m3(altitude_m: ArrayLike) -> Array:
    """The standard atmosphere at an altitude above sea level. It is held constant above 20 km."""
    lower_m = np.minimum(altitude_m, _TROPOPAUSE_M)
    upper_m = np.minimum(altitude_m, 20_000) - lower_m
    return 1.225 * (1 - 2.25577e-5 * lower_m) ** 4.25588 * np.exp(-upper_m / 6341.6)


def hover_power_w(
    mass_kg: ArrayLike,
    propeller_radius_m: ArrayLike,
    propeller_count: ArrayLike,
    air_density_kg_m3: ArrayLike,
) -> Array:
    """The power that ideal rotors need to hover (eq. 26)."""
    disc_area_m2 = np.pi * np.square(propeller_radius_m) * np.asarray(propeller_count)
    weight_n = np.multiply(mass_kg, GRAVITY_M_S2)
    return np.sqrt(weight_n**3 / (2 * disc_area_m2 * np.asarray(air_density_kg_m3)))


def scenario_air_density_kg_m3(scenario: Scenario, up_m: ArrayLike) -> Array:
    """The scenario's fixed density, or else the standard atmosphere's at a height above its origin."""
    if scenario.fleet.air_density_kg_m3 is not None:
        return np.full(np.shape(up_m), scenario.fleet.air_density_kg_m3)
    return air_density_kg_m3(np.add(scenario.origin.altitude_m, up_m))


def drone_hover_power_w(scenario: Scenario, drone: Drone, up_m: float) -> float:
    """One drone's hover power at a height above the origin. A measured one scales with density as eq. 26."""
    fleet, density = scenario.fleet, scenario_air_density_kg_m3(scenario, up_m)
    if drone.hover_power_w is None:
        return float(hover_power_w(drone.mass_kg, fleet.propeller_radius_m, fleet.propeller_count, density))
    return drone.hover_power_w * math.sqrt(scenario_air_density_kg_m3(scenario, 0.0) / density)


def computing_time_s(cycles: ArrayLike, cpu_hz: ArrayLike) -> Array:
    """Eq. 21, where `cycles` is local iterations times samples times cycles a sample."""
    return np.divide(cycles, cpu_hz)


def computing_energy_j(cycles: ArrayLike, cpu_hz: ArrayLike, switched_capacitance: ArrayLike) -> Array:
    """Eq. 24."""
    return np.multiply(cycles, switched_capacitance) * np.square(cpu_hz, dtype=np.float64)


def travel_energy_j(
    start_m: ArrayLike,
    end_m: ArrayLike,
    mass_kg: ArrayLike,
    speed_m_s: ArrayLike,
    drag_area_m2: ArrayLike,
    air_density_kg_m3: ArrayLike,
) -> Array:
    """The work of climbing and against drag on a straight trip, on top of hovering. Descent returns none."""
    trip_m = np.subtract(end_m, start_m, dtype=np.float64)
    drag_n = 0.5 * np.multiply(air_density_kg_m3, drag_area_m2) * np.square(speed_m_s)
    climb_j = np.multiply(mass_kg, GRAVITY_M_S2) * np.maximum(trip_m[..., 2], 0)
    return climb_j + drag_n * np.sqrt(np.square(trip_m).sum(-1))
