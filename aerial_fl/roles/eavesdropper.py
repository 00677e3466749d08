"""An eavesdropper: it works only from the frames that its own link lets it decode."""

from collections.abc import Mapping

from aerial_fl.physics.secrecy import rate_bps
from aerial_fl.protocol import topics
from aerial_fl.protocol.messages import Intercept, Reception
from aerial_fl.protocol.sealing import read_without_key
from aerial_fl.protocol.steps import Handler, Role, Send, Steps
from aerial_fl.roles.kit import Kit


class Eavesdropper(Role):
    def __init__(self, kit: Kit, number: int) -> None:
        super().__init__()
        self.number = number
        self._kit = kit

    def routes(self) -> Mapping[topics.Route, Handler]:
        return {(topics.OVERHEARD, str(self.number)): self._on_reception}

    def _on_reception(self, heard: Reception) -> Steps:
        upload = read_without_key(heard.payload) if heard.payload else None
        rate = float(rate_bps(heard.sinr, heard.bandwidth_hz))
        report = Intercept(
            self.number, heard.drone, heard.round, heard.stage, rate, bool(heard.payload), upload is not None
        )
        return [Send(topics.INTERCEPTS, "", report)]
