"""Moves each drone to where its secrecy rate is highest.

A drone's secrecy depends on its own place alone, so each is searched by itself: a coarse grid over where it
may go, then finer and finer ones around the best point. Those with most to gain claim their trips first.
"""

import itertools
import math

import numpy as np

from aerial_fl.physics.channel import Array, Channel
from aerial_fl.physics.energy import scenario_air_density_kg_m3, travel_energy_j
from aerial_fl.physics.secrecy import rate_bps
from aerial_fl.policy.placement.airspace import Airspace
from aerial_fl.policy.placement.geofence import stays_inside
from aerial_fl.policy.placement.outlook import Outlook, column
from aerial_fl.policy.placement.survey import Survey
from aerial_fl.scenario import Scenario
from aerial_fl.scenario.placement import WANDER_M

SPENT_SHARE = 0.9
"""A trip takes at most this share of the spare charge, since real ones also speed up and brake."""
WORTHWHILE_GAIN = 0.01
"""A drone moves only if that raises its secrecy by this share, and by this many nats a second and hertz."""

# Steps are in units of the searched radius (east, north) and of half the altitude band (up).
_COARSE_GRID = np.array(
    [
        (ring / 3 * math.cos(angle), ring / 3 * math.sin(angle), up)
        for ring in range(4)
        for angle in np.linspace(0, math.tau, max(1, 6 * ring), endpoint=False)
        for up in np.linspace(-1, 1, 5)
    ]
)
_NEIGHBOURS = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)])
_BEYOND_FOG_M = 200
_REFINEMENTS = 5
_CHOICES = 32
_DRONES_AT_ONCE = 64


def plan_goals(scenario: Scenario, channel: Channel, survey: Survey) -> Array:
    """Each drone's goal, shape (n, 3). One that should stay gets its position back unchanged."""
    starts_m = np.array(survey.positions_m, dtype=np.float64).reshape(-1, 3)
    free = (survey.spare_j > 0) & (survey.hover_w > 0)
    if scenario.vehicles.attached:  # one that its own pilot took away is not fetched back
        away_m = starts_m - np.reshape([drone.station_m for drone in survey.drones], (-1, 3))
        free &= np.hypot(away_m[:, 0], away_m[:, 1]) <= scenario.placement.radius_m + WANDER_M
    can_fly = np.flatnonzero(free)
    if not scenario.placement.radius_m or not can_fly.size:
        return starts_m

    search = _Search(scenario, channel, survey)
    wishes = [
        wish
        for first in range(0, len(can_fly), _DRONES_AT_ONCE)
        for wish in search.wishes(can_fly[first : first + _DRONES_AT_ONCE])
    ]
    airspace = Airspace(np.vstack([starts_m, survey.fog_m]), scenario.placement.min_separation_m)
    for _, row, choices_m in sorted(wishes, key=lambda wish: -wish[0]):
        airspace.claim_first_clear(row, choices_m)
    return airspace.goals_m[:-1]


class _Search:
    """Finds goals as if each drone flew alone. `rows` picks k drones; their points have shape (k, P, 3)."""

    def __init__(self, scenario: Scenario, channel: Channel, survey: Survey) -> None:
        self._scenario, self._limits, self._survey = scenario, scenario.placement, survey
        self._outlook = outlook = Outlook(scenario, channel, survey)
        self._stations_m = np.array([[drone.station_m] for drone in survey.drones], dtype=np.float64)
        self._mass_kg = column([drone.mass_kg for drone in survey.drones])
        bits = column(survey.upload_bits)
        allowance_s = outlook.upload_allowance_s(bits / rate_bps(outlook.present_sinr, outlook.bandwidth_hz))
        in_time_sinr = np.expm1(math.log(2) * bits / (outlook.bandwidth_hz * allowance_s))
        self._lowest_sinr = np.maximum(in_time_sinr, outlook.lowest_sinr)

    def wishes(self, rows: np.ndarray) -> list[tuple[float, int, Array]]:
        """For each drone that would gain: how much at best, its row, and its choices of goal, best first."""
        points_m, leads = self._explore(rows)
        present = np.maximum(self._lead(rows, self._outlook.positions_m[rows])[0], 0)
        worthwhile = (leads > present * (1 + WORTHWHILE_GAIN) + WORTHWHILE_GAIN).sum(axis=1)
        ranking = np.argsort(-leads, axis=1, kind="stable")
        gains = (leads.max(axis=1, keepdims=True) - present) * self._outlook.bandwidth_hz[rows]
        wishes = []
        for k in np.flatnonzero(worthwhile):
            # The best points crowd together, so later choices reach further and further down the ranking.
            ranks = np.unique(np.rint(worthwhile[k] ** np.linspace(0, 1, _CHOICES)).astype(int)) - 1
            wishes.append((float(gains[k, 0]), int(rows[k]), points_m[k, ranking[k, ranks]]))
        return wishes

    def _explore(self, rows: np.ndarray) -> tuple[Array, Array]:
        """Every point that was tried, and its lead; minus infinity where the drone may not go."""
        limits = self._limits
        half_band_m = (limits.max_altitude_m - limits.min_altitude_m) / 2
        centres_m = self._stations_m[rows] * (1, 1, 0) + (0, 0, limits.min_altitude_m + half_band_m)
        above_fog_m = np.asarray(self._survey.fog_m) * (1, 1, 0) + centres_m * (0, 0, 1)
        to_fog_m = np.linalg.norm(above_fog_m - centres_m, axis=-1, keepdims=True)
        unit_m = np.minimum(limits.radius_m, to_fog_m + _BEYOND_FOG_M) * (1, 1, 0) + (0, 0, half_band_m)
        # A wide grid alone would miss the narrow peak above the fog, or a tight geofence.
        around_m = _NEIGHBOURS * (limits.min_separation_m, limits.min_separation_m, half_band_m)
        trials_m = np.hstack(
            [
                centres_m + _COARSE_GRID * unit_m,
                above_fog_m + around_m,
                self._outlook.positions_m[rows] + around_m,
            ]
        )
        points_m, leads = self._try(rows, trials_m)
        for level in range(_REFINEMENTS):
            best_m = points_m[np.arange(len(rows)), leads.argmax(axis=1), None]
            finer_m, finer_leads = self._try(rows, best_m + _NEIGHBOURS * unit_m / 2 ** (level + 2))
            points_m, leads = np.hstack([points_m, finer_m]), np.hstack([leads, finer_leads])
        return points_m, leads

    def _try(self, rows: np.ndarray, trials_m: Array) -> tuple[Array, Array]:
        starts_m = self._outlook.positions_m[rows]
        allowed_m = self._within_limits(rows, trials_m)
        points_m = self._within_charge(rows, allowed_m)
        lead, sinr = self._lead(rows, points_m)
        allowed = (
            (self._within_limits(rows, points_m, slack=0) == points_m).all(axis=-1)
            & stays_inside(self._limits.geofence_m, starts_m, points_m)
            & (sinr >= self._lowest_sinr[rows])
        )
        return points_m, np.where(allowed, lead, -np.inf)

    def _within_limits(self, rows: np.ndarray, points_m: Array, slack: float = 1e-9) -> Array:
        """The nearest points within the radius and the altitude band."""
        limits, stations_m = self._limits, self._stations_m[rows]
        offsets_m = points_m[..., :2] - stations_m[..., :2]
        radius_m, out_m = limits.radius_m * (1 - slack), np.linalg.norm(offsets_m, axis=-1, keepdims=True)
        across_m = points_m[..., :2] - offsets_m * (1 - radius_m / np.maximum(out_m, radius_m))
        return np.dstack([across_m, np.clip(points_m[..., 2], limits.min_altitude_m, limits.max_altitude_m)])

    def _within_charge(self, rows: np.ndarray, points_m: Array) -> Array:
        """As far towards the points as the spare charge pays for. Cost is in proportion to length."""
        fleet, starts_m = self._scenario.fleet, self._outlook.positions_m[rows]
        trips_m = points_m - starts_m
        density = scenario_air_density_kg_m3(self._scenario, starts_m[..., 2])
        hover_j = column(self._survey.hover_w[rows]) * np.linalg.norm(trips_m, axis=-1) / fleet.speed_m_s
        cost_j = hover_j + travel_energy_j(
            starts_m, points_m, self._mass_kg[rows], fleet.speed_m_s, fleet.drag_area_m2, density
        )
        unpaid_j = np.maximum(cost_j - SPENT_SHARE * column(self._survey.spare_j[rows]), 0)
        return points_m - trips_m * (unpaid_j / np.where(unpaid_j > 0, cost_j, 1))[..., None]

    def _lead(self, rows: np.ndarray, points_m: Array) -> tuple[Array, Array]:
        """The secrecy rate in nats a second and hertz, negative where overheard; and the SINR at the fog."""
        outlook = self._outlook
        power_w, bandwidth_hz = outlook.power_w[rows], outlook.bandwidth_hz[rows]
        sinr = power_w * outlook.at_fog(points_m, bandwidth_hz)
        return np.log1p(sinr) - np.log1p(power_w * outlook.overheard(points_m, bandwidth_hz)), sinr
