"""The simulated radio: it draws each receiver's SINR, and gives it the frame or a notice of loss."""

from collections.abc import Mapping

import numpy as np

from aerial_fl.protocol import topics
from aerial_fl.protocol.messages import Emission, Reception, Transmission
from aerial_fl.protocol.steps import Handler, Role, Send, Steps
from aerial_fl.roles.kit import Kit
from aerial_fl.scenario import stream


class Radio(Role):
    def __init__(self, kit: Kit) -> None:
        super().__init__()
        self._kit = kit

    def routes(self) -> Mapping[topics.Route, Handler]:
        return {(topics.AIR, ""): self._on_transmission}

    def _on_transmission(self, sent: Transmission) -> Steps:
        scenario, emission = self._kit.scenario, sent.emission
        at_fog, *overheard = self._kit.channel.draw_sinr(
            stream(scenario.seed, "fading", emission.round, sent.drone, sent.stage),
            emission.position_m,
            emission.fog_m,
            np.reshape(scenario.eavesdroppers_at(emission.time_s), (-1, 3)),
            emission.power_w,
            emission.bandwidth_hz,
        ).tolist()
        if scenario.eavesdroppers.collude:
            overheard = [sum(overheard)] * len(overheard)

        def reception(sinr: float, decoded: bool) -> Reception:
            frame = sent.payload if decoded else b""
            return Reception(
                sent.drone, emission.round, sent.stage, sinr, emission.bandwidth_hz, payload=frame
            )

        threshold = self._kit.threshold(emission.round)
        return [
            Send(topics.RECEIVED, "", reception(at_fog, at_fog > threshold)),
            *(
                Send(topics.OVERHEARD, str(number), reception(sinr, self._leaks(emission, sinr, at_fog)))
                for number, sinr in enumerate(overheard, 1)
            ),
        ]

    def _leaks(self, emission: Emission, sinr: float, at_fog: float) -> bool:
        """A listener decodes a frame when its own link can carry the rate that the frame was coded at."""
        threshold = self._kit.threshold(emission.round)
        match self._kit.scenario.power.rate:
            case "threshold":
                return sinr > threshold
            case "secrecy":
                return sinr > emission.guarded_sinr * (
                    1 + 1e-9
                )  # an exactly known listener is not rounded in
            case "capacity":
                return sinr >= at_fog and sinr > threshold
