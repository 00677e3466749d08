import numpy as np
import pytest

from aerial_fl.physics import make_channel
from aerial_fl.physics.secrecy import rate_bps, secrecy_rate_bps, strongest_listener_per_watt
from aerial_fl.scenario.radio import ChannelSettings

CHANNEL = make_channel(ChannelSettings())
FOG_M, SENDER_M, BAND_HZ = (0, 0, 0), (100, 0, 100), 2e6


def test_shannons_rate():
    assert rate_bps([0, 1, 15], BAND_HZ) == pytest.approx([0, 2e6, 8e6])


def test_without_eavesdroppers_the_whole_rate_is_secret():
    whole_bps = rate_bps(3 * CHANNEL.sinr_per_watt(SENDER_M, FOG_M, BAND_HZ), BAND_HZ)
    assert secrecy_rate_bps(CHANNEL, SENDER_M, FOG_M, (), 3, BAND_HZ) == whole_bps


def test_a_nearer_eavesdropper_leaves_no_secrecy():
    assert secrecy_rate_bps(CHANNEL, SENDER_M, FOG_M, [(900, 0, 0), (90, 0, 0)], 3, BAND_HZ) == 0


@pytest.mark.parametrize(("collude", "combine"), [(False, np.max), (True, np.sum)])
def test_a_large_fleet_is_heard_by_the_best_listener_or_by_all(collude, combine):
    rng = np.random.default_rng(0)
    senders_m, listeners_m = rng.uniform(-500, 500, (5000, 3)), rng.uniform(-500, 500, (40, 3))
    each = CHANNEL.overheard_per_watt(senders_m[:, None], FOG_M, listeners_m, BAND_HZ)
    strongest = strongest_listener_per_watt(CHANNEL, senders_m, FOG_M, listeners_m, BAND_HZ, collude)
    np.testing.assert_allclose(strongest, combine(each, axis=1))


@pytest.mark.parametrize("model", ["mean_path_loss", "nakagami"])
def test_no_place_in_the_box_beats_the_worst_case(model):
    channel, rng = make_channel(ChannelSettings(model=model)), np.random.default_rng(1)
    senders_m, centre_m = rng.uniform((-300, -300, 40), (300, 300, 120), (50, 3)), np.array([120, -40, 0])
    bound = strongest_listener_per_watt(channel, senders_m, FOG_M, centre_m, BAND_HZ, uncertainty_m=100)
    inside_m = centre_m + rng.uniform(-50, 50, (2000, 3)) * (1, 1, 0)
    found = strongest_listener_per_watt(channel, senders_m, FOG_M, inside_m, BAND_HZ)
    assert np.all(found <= bound)
    assert np.max(found / bound) > 0.95
