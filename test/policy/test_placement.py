from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path
from scipy.spatial.distance import cdist

from aerial_fl.errors import InputError
from aerial_fl.experiments.pcsf_layout import Layout
from aerial_fl.physics.secrecy import secrecy_rate_bps
from aerial_fl.policy.placement import believed_eavesdroppers_m, plan_goals, share_bandwidth
from aerial_fl.policy.placement.airspace import segment_distance_m
from aerial_fl.policy.placement.geofence import stays_inside
from aerial_fl.scenario import load_scenario

pytestmark = pytest.mark.filterwarnings("error")

BASE = {"fleet.battery_j": 1e5, "power.deadline_s": None, "placement.radius_m": 100}
SHARING = {"placement.radius_m": 0, "power.share_bandwidth": True}
NOTCHED = [(-400, -400), (400, -400), (400, 400), (60, 400), (60, 20), (20, 20), (20, 400), (-400, 400)]


def make(seed=1000, *changes):
    merged = {key: value for change in (BASE, *changes) for key, value in change.items()}
    return Layout(load_scenario("pcsf_paper", {"seed": seed, **merged}))


def goals(layout, **changes):
    return plan_goals(layout.scenario, layout.channel, replace(layout.survey(), **changes))


def along(start_m, end_m, points=101):
    return np.linspace(start_m, end_m, points)


def test_segment_distance_matches_sampling():
    rng = np.random.default_rng(0)
    for ends_m in rng.integers(-2, 3, (400, 4, 3)) * rng.integers(0, 2, (400, 1, 3)).astype(float):
        sampled_m = cdist(along(*ends_m[:2]), along(*ends_m[2:])).min()
        assert sampled_m - 0.07 <= segment_distance_m(*ends_m) <= sampled_m + 1e-12


@pytest.mark.parametrize("corners_m", [NOTCHED, NOTCHED[::-1], [*NOTCHED, NOTCHED[0]]])
def test_the_geofence_matches_sampling(corners_m):
    starts_m, goals_m = np.random.default_rng(1).uniform(-450, 450, (2, 300, 3))
    inside = np.array(
        [
            Path(NOTCHED).contains_points(along(*ends_m, 4000)[:, :2])
            for ends_m in zip(starts_m, goals_m, strict=True)
        ]
    )
    never_leaves = inside[:, -1] & (np.diff(inside.astype(int)) >= 0).all(axis=1)
    assert stays_inside(corners_m, starts_m, goals_m).tolist() == never_leaves.tolist()


@pytest.mark.parametrize("seed", range(1000, 1004))
@pytest.mark.parametrize("model", ["mean_path_loss", "nakagami"])
def test_plans_keep_every_limit(seed, model):
    limits = {"placement.radius_m": 150, "placement.min_separation_m": 15, "placement.geofence_m": NOTCHED}
    layout = make(seed, limits, {"fleet.count": 40, "fleet.area_m": 600, "channel.model": model})
    starts_m, before = layout.positions_m, layout.plan()
    layout.deploy()
    goals_m, after = layout.positions_m, layout.plan()
    moved = np.flatnonzero((goals_m != starts_m).any(axis=1))

    assert len(moved) > 5
    assert np.all(after.secrecy_bps[moved] > before.secrecy_bps[moved])
    assert after.time_s <= before.time_s * (1 + 1e-9)
    assert np.linalg.norm((goals_m - starts_m)[:, :2], axis=1).max() <= 150
    assert np.all((goals_m[:, 2] >= 40) & (goals_m[:, 2] <= 120))
    paths_m = along(starts_m, goals_m, 60).swapaxes(0, 1)
    for row in moved:
        inside = Path(NOTCHED).contains_points(paths_m[row, :, :2])
        assert inside[inside.argmax() :].all()
        for other in set(range(40)) - {row}:
            apart_m = cdist(paths_m[row], paths_m[other])
            assert apart_m.min() >= min(15, apart_m[0, 0]) - 1e-6
            assert apart_m[-1, -1] >= 15


def test_a_lone_drone_does_about_as_well_as_an_exhaustive_search():
    axis_m = np.linspace(-100, 100, 41)
    grid_m = np.stack(np.meshgrid(axis_m, axis_m, np.linspace(40, 120, 17)), axis=-1).reshape(-1, 3)
    grid_m = grid_m[np.hypot(grid_m[:, 0], grid_m[:, 1]) <= 100]
    planned_bps = searched_bps = 0
    for seed in range(1000, 1030):
        layout = make(seed, {"fleet.count": 1, "fleet.area_m": 600})
        places_m = layout.positions_m * (1, 1, 0) + grid_m
        searched_bps += secrecy_rate_bps(
            layout.channel, places_m, (0, 0, 0), layout.scenario.eavesdroppers_m, 3, 2e6
        ).max()
        layout.deploy()
        planned_bps += layout.plan().secrecy_bps.sum()
    assert planned_bps > 0.98 * searched_bps


def test_placement_and_sharing_beat_power_control():
    def mean(*changes):
        layouts = [make(seed, *changes) for seed in range(1000, 1040)]
        for layout in layouts:
            layout.deploy()
        return np.array([layout.plan().secrecy_bps for layout in layouts])

    still, moved, shared = mean({"placement.radius_m": 0}), mean(), mean({"power.share_bandwidth": True})
    assert moved.sum() > 2.5 * still.sum()
    assert shared.sum() > 4 * still.sum()
    assert np.mean(moved > 0) > np.mean(still > 0) + 0.12


@pytest.mark.parametrize(
    "changes", [{"spare_j": np.full(16, np.nan)}, {"spare_j": np.full(16, -1.0)}, {"hover_w": np.zeros(16)}]
)
def test_only_flying_drones_with_known_spare_charge_move(changes):
    layout = make()
    assert not np.array_equal(goals(layout), layout.positions_m)
    assert np.array_equal(goals(layout, **changes), layout.positions_m)


@pytest.mark.parametrize("changes", [{"placement.radius_m": 0}, {"channel.model": "ideal"}])
def test_nobody_moves_without_leave_or_gain(changes):
    layout = make(1000, changes)
    assert np.array_equal(goals(layout), layout.positions_m)


def test_a_small_battery_pays_for_a_short_trip_and_all_rounds():
    layout = make(1000, {"fleet.battery_j": 60})
    layout.deploy()
    assert 40 < layout.travel_j.max() < 60
    assert np.all(layout.travel_j + layout.plan().energy_j <= 60)


def test_planning_again_keeps_to_the_station_and_follows_the_eavesdroppers():
    layout = make()
    stations_m = layout.positions_m
    layout.deploy()
    assert np.mean((goals(layout) != layout.positions_m).any(axis=1)) < 0.2
    again_m = goals(layout, eavesdroppers_m=-layout.survey().eavesdroppers_m)
    assert np.linalg.norm(again_m - layout.positions_m, axis=1).max() > 50
    assert np.linalg.norm((again_m - stations_m)[:, :2], axis=1).max() <= 100


def test_drones_keep_clear_of_a_flying_fog():
    layout = make(1000, {"fog.position_m": (0, 0, 80), "fleet.area_m": 150, "fleet.count": 4})
    assert 10 <= np.linalg.norm(goals(layout) - (0, 0, 80), axis=1).min() < 15


def test_the_fog_knows_eavesdroppers_to_within_their_boxes():
    scenario = make(1000, {"eavesdroppers.uncertainty_m": 100, "eavesdroppers.count": 200}).scenario
    errors_m = np.abs(believed_eavesdroppers_m(scenario) - scenario.eavesdroppers_m).max(axis=0)
    assert errors_m == pytest.approx([49, 49, 0], abs=1)


def test_planning_for_the_worst_case_assures_more():
    def assured_bps(seed, worst_case):
        layout = make(seed, {"eavesdroppers.uncertainty_m": 200, "placement.worst_case": worst_case})
        believed_m = believed_eavesdroppers_m(layout.scenario)
        return secrecy_rate_bps(
            layout.channel, goals(layout), (0, 0, 0), believed_m, 3, 2e6, uncertainty_m=200
        ).sum()

    seeds = range(1000, 1010)
    assert sum(assured_bps(seed, True) for seed in seeds) > sum(assured_bps(seed, False) for seed in seeds)


@pytest.mark.parametrize("seed", range(1000, 1005))
@pytest.mark.parametrize("changes", [{}, {"channel.model": "nakagami"}])
def test_sharing_keeps_the_total_and_the_round(seed, changes):
    layout = make(seed, SHARING, changes)
    before = layout.plan()
    layout.deploy()
    after = layout.plan()
    assert layout.bandwidth_hz.sum() == pytest.approx(32e6, rel=1e-12)
    assert after.time_s <= before.time_s * (1 + 1e-9)
    assert after.secrecy_bps.sum() > before.secrecy_bps.sum()


@pytest.mark.parametrize("seed", range(1000, 1005))
def test_sharing_asks_no_drone_for_charge_that_it_lacks(seed):
    before = make(seed).plan()
    barely_enough = [{"battery_j": needed_j * 1.01} for needed_j in before.energy_j.tolist()]
    layout = make(seed, SHARING, {"fleet.drones": barely_enough})
    layout.deploy()
    after = layout.plan()
    assert after.power_w == pytest.approx(3)
    assert after.secrecy_bps.sum() > before.secrecy_bps.sum()


@pytest.mark.parametrize("changes", [{"channel.model": "ideal"}, {"fleet.count": 1}])
def test_bands_that_help_nobody_stay_with_their_owners(changes):
    layout = make(1000, SHARING, changes)
    assert share_bandwidth(layout.scenario, layout.channel, layout.survey()) == pytest.approx(
        layout.bandwidth_hz
    )


def test_no_plan_takes_a_drone_below_the_gate():
    layout = make(1000, {"power.share_bandwidth": True, "channel.threshold": {"start_db": 53}})
    before = 3 * layout.problem().sinr_per_watt
    layout.deploy()
    assert layout.bandwidth_hz.max() > 3e6
    assert np.all(3 * layout.problem().sinr_per_watt >= np.minimum(before, 10**5.3) * (1 - 1e-9))


@pytest.mark.parametrize(
    ("placement", "message"),
    [
        ({"min_altitude_m": 130}, "above max_altitude_m"),
        ({"geofence_m": [(0, 0), (9, 9)]}, "encloses no area"),
        ({"geofence_m": [(0, 0), (9, 9), (9, 0), (0, 7)]}, "edges cross"),
    ],
)
def test_impossible_limits_are_named(placement, message):
    with pytest.raises(InputError, match=message):
        load_scenario("pcsf_paper", {"placement": placement})
