"""An eavesdropper: it works only from the frames that its own link lets it decode."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from aerial_fl.physics.secrecy import rate_bps
from aerial_fl.protocol import topics
from aerial_fl.protocol.codec import Dropped, pack_tensors
from aerial_fl.protocol.messages import Downlink, Intercept, Model, Reception, Stage, Upload
from aerial_fl.protocol.sealing import read_without_key
from aerial_fl.protocol.steps import Compute, Handler, Role, Send, Steps
from aerial_fl.roles.kit import Kit

if TYPE_CHECKING:
    from aerial_fl.learning.attacks.analyst import Analyst

_PROBLEM_CHARACTERS = 300


class Eavesdropper(Role):
    """It holds no key, and imports torch only once it has read something."""

    def __init__(self, kit: Kit, number: int) -> None:
        super().__init__()
        self.number = number
        self._kit = kit
        self._downlink = Downlink(0)
        self._early: dict[tuple[str, Stage], tuple[Intercept, Upload]] = {}
        """Uploads that were read before their round's model came."""

    def routes(self) -> Mapping[topics.Route, Handler]:
        return {
            (topics.OVERHEARD, str(self.number)): self._on_reception,
            (topics.DOWNLINK, ""): self._on_downlink,
        }

    def _on_reception(self, heard: Reception) -> Steps:
        try:
            upload = read_without_key(heard.payload) if heard.payload else None
        except Dropped:
            upload = None
        rate = float(rate_bps(heard.sinr, heard.bandwidth_hz))
        read = isinstance(upload, Upload)
        report = Intercept(
            self.number, heard.drone, heard.round, heard.stage, rate, bool(heard.payload), read
        )
        if not (isinstance(upload, Upload) and self._examines(heard.round)):
            return _send(report)
        if heard.round != self._downlink.round:
            self._early[heard.drone, heard.stage] = report, upload
            return ()
        return [self._job(report, upload)]

    def _on_downlink(self, downlink: Downlink) -> Steps:
        """A round ends only after all its reports, so whatever still waits from another round is void."""
        self._downlink = downlink
        early, self._early = self._early.values(), {}
        return [self._job(report, upload) for report, upload in early if report.round == downlink.round]

    def _examines(self, round: int) -> bool:
        """Colluders all decode the same frames, so the first does the work."""
        attack, collude = self._kit.scenario.attack, self._kit.scenario.eavesdroppers.collude
        return (attack.infer_labels or round <= attack.invert_rounds) and not (collude and self.number > 1)

    def _job(self, report: Intercept, upload: Upload) -> Compute:
        return Compute(partial(self._examine, report, upload, self._downlink.payload), _send)

    def _examine(self, report: Intercept, upload: Upload, model_frame: bytes) -> Intercept:
        kit, gradient = self._kit, upload.stage == "gradient"
        try:
            model = read_without_key(model_frame)
            if not isinstance(model, Model):
                return report
            values = kit.vector(upload.payload) if gradient else kit.updates.unpack(upload.payload)
            findings = self._analyst.examine(
                kit.vector(model.payload),
                values,
                gradient=gradient,
                round=report.round,
                drone_id=report.drone,
            )
        except Dropped as cause:
            return replace(report, problem=str(cause).replace("_", " "))
        except Exception as error:  # a user's model need not take blank inputs or have second derivatives
            return replace(report, problem=f"{type(error).__name__}: {error}"[:_PROBLEM_CHARACTERS])
        found = {name: value for name, value in findings._asdict().items() if value is not None}
        return replace(report, payload=pack_tensors(found))

    @cached_property
    def _analyst(self) -> "Analyst":
        from aerial_fl.learning.attacks.analyst import Analyst

        return Analyst(self._kit.learner)


def _send(report: Intercept) -> Steps:
    return [Send(topics.INTERCEPTS, "", report)]
