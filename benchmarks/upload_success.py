"""How often drawn uploads clear the SINR threshold, beside the success probability's two forms."""

import math

import numpy as np

from aerial_fl.physics import make_channel
from aerial_fl.scenario import stream
from aerial_fl.scenario.radio import ChannelSettings, NakagamiSettings

DRAWS = 50_000
FOG_M, POWER_W, BANDWIDTH_HZ = (0, 0, 45), 0.01, 1e6

if __name__ == "__main__":
    exact, alzer = (
        make_channel(ChannelSettings(model="nakagami", nakagami=NakagamiSettings(success_form=form)))
        for form in ("exact", "alzer")
    )
    print("| Distance (m) | Threshold (dB) | Drawn | Exact | Standard errors apart | Alzer |")
    print("|---|---|---|---|---|---|")
    for distance_m in (30, 100, 200):
        client_m, rng = (distance_m, 0, 0), stream(0, "upload_success", distance_m)
        sinr = np.array(
            [exact.draw_sinr(rng, client_m, FOG_M, (), POWER_W, BANDWIDTH_HZ) for _ in range(DRAWS)]
        )
        for threshold_db in (1, 10):
            threshold = 10 ** (threshold_db / 10)
            drawn = np.mean(sinr > threshold)
            chance, bound = (
                form.success_probability(client_m, FOG_M, POWER_W, BANDWIDTH_HZ, threshold)
                for form in (exact, alzer)
            )
            apart = abs(drawn - chance) / math.sqrt(chance * (1 - chance) / DRAWS)
            print(
                f"| {distance_m} | {threshold_db} | {drawn:.4f} | {chance:.4f} | {apart:.1f} | {bound:.4f} |"
            )
