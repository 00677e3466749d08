import math
import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import quad

from aerial_fl.physics import CHANNELS, make_channel
from aerial_fl.physics.interference import Interference
from aerial_fl.scenario.radio import ChannelSettings, NakagamiSettings

BAND_HZ = 2e6
FOG_M = (0, 0, 0)


def nakagami(**settings):
    return make_channel(ChannelSettings(model="nakagami", nakagami=NakagamiSettings(**settings)))


@pytest.fixture(params=list(CHANNELS))
def channel(request):
    return make_channel(ChannelSettings(model=request.param))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sender_m", [(0, 0, 0), (80, 0, 0), (0, 0, 60), (30, 40, -60), (1e6, -1e6, 1e6)])
def test_any_geometry_gives_usable_figures(channel, sender_m):
    drawn = channel.draw_sinr(np.random.default_rng(0), sender_m, FOG_M, [sender_m, FOG_M], 0.1, BAND_HZ)
    assert drawn.shape == (3,)
    assert np.all((drawn > 0) & np.isfinite(drawn))
    assert 0 < channel.sinr_per_watt(sender_m, FOG_M, BAND_HZ) < math.inf
    assert 0 <= channel.success_probability(sender_m, FOG_M, 0.1, BAND_HZ, 2.0) <= 1


def test_either_end_may_be_the_higher(channel):
    assert channel.sinr_per_watt((90, 0, 60), FOG_M, BAND_HZ) == channel.sinr_per_watt(
        (90, 0, 0), (0, 0, 60), BAND_HZ
    )


def test_arrays_give_what_single_links_give(channel):
    senders_m, powers_w = np.random.default_rng(1).uniform(-150, 150, (5, 3)), np.linspace(0.01, 0.1, 5)

    def figures(sender_m, power_w):
        return [
            channel.sinr_per_watt(sender_m, FOG_M, BAND_HZ),
            channel.overheard_per_watt(sender_m, FOG_M, (40, 9, 0), BAND_HZ),
            channel.success_probability(sender_m, FOG_M, power_w, BAND_HZ, 2.0),
        ]

    one_by_one = list(map(figures, senders_m, powers_w))
    np.testing.assert_allclose(np.transpose(figures(senders_m, powers_w)), one_by_one, rtol=1e-12)


def test_listeners_do_not_change_what_the_fog_draws(channel):
    alone, overheard = (
        channel.draw_sinr(np.random.default_rng(2), (50, 0, 60), FOG_M, listeners_m, 0.1, BAND_HZ)
        for listeners_m in ([], [(9, 9, 0), (-70, 0, 0)])
    )
    assert alone[0] == overheard[0]


def test_mean_path_loss_loses_exactly_the_uploads_below_the_threshold():
    channel, senders_m = make_channel(ChannelSettings()), [(100, 0, 100), (5000, 0, 100)]
    assert channel.success_probability(senders_m, FOG_M, 0.1, BAND_HZ, 10.0).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("sender_m", "settings"),
    [
        ((120, 0, 60), {}),
        ((25, 0, 0), {}),
        ((60, 0, 80), {"shape_los": 5, "shape_nlos": 2, "exponent_los": 2.1}),
        ((100, 0, 60), {"interferers_per_km2": 0, "loss_at_1m_db": 60}),
    ],
)
def test_drawn_uploads_match_the_exact_form_with_flying_senders(sender_m, settings):
    channel, rng, draws = nakagami(**settings), np.random.default_rng(3), 3000
    sinr = np.array([channel.draw_sinr(rng, sender_m, FOG_M, (), 0.03, BAND_HZ) for _ in range(draws)])
    for threshold in (1.26, 10.0):
        chance = channel.success_probability(sender_m, FOG_M, 0.03, BAND_HZ, threshold)
        assert abs(np.mean(sinr > threshold) - chance) <= 4 * math.sqrt(chance * (1 - chance) / draws)


@pytest.mark.parametrize(("exponent", "height_m"), [(2.2, 45), (2.5, 5), (3.0, 400)])
def test_the_rings_add_up_to_the_integral_with_its_slow_tail(exponent, height_m):
    isotropic = {"fog_main_gain": 1, "drone_main_gain": 1, "interferer_power_w": 1}
    settings, s, density = NakagamiSettings(exponent_los=exponent, los_b=0.43, **isotropic), 1e4, 50e-6

    def integrand(log_z):
        z = math.exp(log_z)
        los = 1 / (1 + 9.61 * math.exp(-0.43 * (math.degrees(math.atan2(height_m, z)) - 9.61)))
        harm = sum(
            chance * -math.expm1(-shape * math.log1p(s * math.hypot(z, height_m) ** -power / shape))
            for chance, shape, power in [(los, 3, exponent), (1 - los, 1, 4)]
        )
        return 2 * math.pi * density * -math.expm1(-math.pi * density * z * z) * harm * z * z

    integral = quad(integrand, -5, 150, points=range(15), limit=500, epsrel=1e-11)[0]
    assert Interference(settings).log_laplace(s, height_m, 1) == [pytest.approx(-integral, rel=1e-7)]


@pytest.mark.parametrize("height_m", [0, 45, 120])
def test_typical_interference_is_near_the_drawn_median(height_m):
    interference, rng = Interference(NakagamiSettings()), np.random.default_rng(4)
    median_w = np.median([interference.draw_w(rng, height_m) for _ in range(1000)])
    assert interference.typical_w(height_m) == pytest.approx(median_w, rel=0.2)


def test_a_listener_behind_the_sender_hears_only_its_side_lobe():
    channel, sender_m = nakagami(), (100, 0, 60)
    at_fog = channel.sinr_per_watt(sender_m, FOG_M, BAND_HZ)
    overheard = channel.overheard_per_watt(sender_m, FOG_M, [FOG_M, (200, 0, 0)], BAND_HZ)
    np.testing.assert_allclose(overheard, [at_fog, at_fog / 3.162])


def test_planning_needs_neither_torch_nor_ros():
    code = (
        "import sys, aerial_fl.policy.power, aerial_fl.policy.placement;"
        "print({'torch', 'rclpy', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
