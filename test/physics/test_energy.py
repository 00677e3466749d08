import math

import pytest

from aerial_fl.physics.energy import air_density_kg_m3, drone_hover_power_w, travel_energy_j
from aerial_fl.scenario import load_scenario


def test_the_standard_atmosphere():
    tabled = {-500: 1.2849, 0: 1.225, 3000: 0.9091, 11_000: 0.3639, 15_000: 0.1937}
    assert air_density_kg_m3(list(tabled)) == pytest.approx(list(tabled.values()), rel=1e-3)


def hover_w(up_m, **fleet):
    changes = {f"fleet.{key}": value for key, value in fleet.items()}
    scenario = load_scenario("pcsf_paper", {"origin.altitude_m": 2000, **changes})
    return drone_hover_power_w(scenario, scenario.drones[0], up_m)


def test_a_fixed_density_holds_at_any_height():
    assert hover_w(0) == hover_w(3000) == pytest.approx(9.774, abs=1e-3)


def test_thin_air_takes_more_power():
    assert hover_w(1000, air_density_kg_m3=None) == pytest.approx(9.774 * math.sqrt(1.225 / 0.9091), rel=1e-3)


def test_a_measured_power_holds_at_the_origin_and_scales_above_it():
    assert hover_w(0, air_density_kg_m3=None, hover_power_w=150) == 150
    scaled_w = 150 * math.sqrt(1.0065 / 0.9091)
    assert hover_w(1000, air_density_kg_m3=None, hover_power_w=150) == pytest.approx(scaled_w, rel=1e-3)
    assert hover_w(1000, hover_power_w=0) == 0


def test_a_trip_pays_for_drag_and_climbing_and_gets_nothing_back():
    low_m, high_m = (0, 0, 10), (40, 0, 40)
    energy_j = travel_energy_j([low_m, high_m], [high_m, low_m], 2, 10, 0.05, 1.2)
    assert energy_j == pytest.approx([3 * 50 + 2 * 9.8 * 30, 3 * 50])
