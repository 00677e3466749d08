import math

import numpy as np
import pytest
from scipy.stats import binomtest, norm

from aerial_fl.physics import make_channel
from aerial_fl.scenario.radio import ChannelSettings, NakagamiSettings

DRAWS = 1500
CLIENT_BAND_HZ = 1e6


def link(inputs, form="exact"):
    settings = NakagamiSettings(
        los_a=inputs["los_a"],
        los_b=inputs["los_b_per_degree"],
        exponent_los=inputs["path_loss_exponent_los"],
        exponent_nlos=inputs["path_loss_exponent_nlos"],
        shape_los=inputs["nakagami_m_los"],
        shape_nlos=inputs["nakagami_m_nlos"],
        noise_w=inputs["noise_power_w"] or 1e-100,
        interferers_per_km2=inputs["uav_density_per_m2"] * 1e6,
        interferer_power_w=inputs["tx_power_w"],
        fog_beamwidth_deg=math.degrees(inputs["uav_beamwidth_rad"]),
        fog_main_gain=inputs["uav_main_gain_linear"],
        fog_side_gain=inputs["uav_side_gain_linear"],
        drone_beamwidth_deg=math.degrees(inputs["client_beamwidth_rad"]),
        drone_main_gain=inputs["client_main_gain_linear"],
        drone_side_gain=inputs["client_side_gain_linear"],
        success_form=form,
    )
    channel = make_channel(ChannelSettings(model="nakagami", nakagami=settings))
    return channel, (inputs["client_distance_m"], 0, 0), (0, 0, inputs["uav_height_m"])


@pytest.mark.parametrize("form", ["alzer", "exact"])
def test_success_probability(upload_case, form):
    inputs = upload_case["inputs"]
    channel, client_m, fog_m = link(inputs, form)
    chance = channel.success_probability(
        client_m, fog_m, inputs["tx_power_w"], CLIENT_BAND_HZ, inputs["sinr_threshold_linear"]
    )
    assert chance == pytest.approx(upload_case["expected"][form], abs=1e-6)


def test_drawn_uploads_succeed_as_often(upload_case):
    inputs = upload_case["inputs"]
    channel, client_m, fog_m = link(inputs)
    rng = np.random.default_rng(0)
    sinr = [
        channel.draw_sinr(rng, client_m, fog_m, (), inputs["tx_power_w"], CLIENT_BAND_HZ)
        for _ in range(DRAWS)
    ]
    successes = int(np.sum(np.array(sinr) > inputs["sinr_threshold_linear"]))
    # Four standard errors, in the form that also holds for chances near 0 and 1.
    assert binomtest(successes, DRAWS, upload_case["expected"]["exact"]).pvalue > 2 * norm.sf(4)
