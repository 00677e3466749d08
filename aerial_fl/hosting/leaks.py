"""Scores what the eavesdroppers found against the drones' own data, and against a blind guess."""

import io
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aerial_fl.learning.attacks.findings import Findings, Images, Shares, blind_guess
from aerial_fl.learning.attacks.scores import Match, label_error, label_shares, match_images
from aerial_fl.protocol.codec import unpack_tensors
from aerial_fl.protocol.messages import Intercept
from aerial_fl.roles.fog.state import Row
from aerial_fl.roles.kit import Kit
from aerial_fl.scenario import Drone
from aerial_fl.scenario.drones import safe_name
from aerial_fl.storage.files import write_atomically, writing

if TYPE_CHECKING:
    from aerial_fl.learning.attacks.knowledge import SampleFormat

PICTURES = "leaks"
"""The folder of pictures, within the run folder."""
SMALLEST_TILE_PX = 84


class LeakScorer:
    """A user's own data is not opened while links are encrypted, and is written out only on request."""

    def __init__(self, kit: Kit, run_folder: Path) -> None:
        scenario = kit.scenario
        self._kit, self._run_folder = kit, run_folder
        self._public = scenario.data.name != "files" and not (scenario.task.function or kit.own_task)
        self._may_save = self._public or scenario.attack.save_private_data
        self._public_shares: dict[int, Shares] = {}

    def add_leaks(self, record: Row, intercepts: Sequence[Intercept]) -> None:
        """Give each drone that was listened to a `leak`, from the first report on it that found anything."""
        scenario = self._kit.scenario
        if not intercepts or (scenario.security.encrypt and not self._public):
            return
        best: dict[str, Intercept] = {}
        for report in sorted(intercepts, key=lambda report: (not report.payload, not report.problem)):
            best.setdefault(report.drone, report)
        for drone, row in zip(scenario.drones, record["drones"], strict=True):
            if drone.id in best and (leak := self._score(drone, best[drone.id])):
                row["leak"] = leak

    def _score(self, drone: Drone, report: Intercept) -> Row:
        leak: Row = {"problem": report.problem} if report.problem else {}
        if (form := self._format) is None:
            return leak
        found = Findings(**unpack_tensors(report.payload)) if report.payload else Findings()
        if self._kit.scenario.attack.infer_labels:
            truth, blind = self._true_shares(drone, form.classes), blind_guess(form.classes)
            guess = blind if found.label_shares is None else found.label_shares
            leak |= {"label_error": label_error(guess, truth), "blind_label_error": label_error(blind, truth)}
            if self._may_save and found.label_shares is not None:
                leak |= {"label_shares": truth.round(4).tolist(), "guessed_shares": guess.round(4).tolist()}
        if found.images is not None and form.value_range:
            leak |= self._score_images(drone, report.round, found.images, *form.value_range)
        return leak

    def _score_images(self, drone: Drone, round: int, images: Images, low: float, high: float) -> Row:
        originals = self._kit.learner.samples(drone).inputs.numpy()
        match = match_images(originals, images, high - low)
        blind = match_images(originals, np.broadcast_to(self._mean_image, images.shape), high - low)
        leak: Row = {"images": len(match.guesses), "psnr_db": match.psnr_db, "blind_psnr_db": blind.psnr_db}
        if self._may_save:
            leak["picture"] = f"{PICTURES}/round_{round}_{safe_name(drone.id)}.png"
            path = self._run_folder / leak["picture"]
            with writing(path):
                path.parent.mkdir(exist_ok=True)
            write_atomically(path, draw(match, low, high))
        return leak

    def _true_shares(self, drone: Drone, classes: int) -> Shares:
        shares = self._public_shares.get(drone.index)
        if shares is None:
            shares = label_shares(self._kit.learner.samples(drone).targets.numpy(), classes)
        if self._public:  # it never changes
            self._public_shares[drone.index] = shares
        return shares

    @cached_property
    def _format(self) -> "SampleFormat | None":
        from aerial_fl.learning.attacks.knowledge import sample_format

        try:
            return sample_format(self._kit.learner)
        except Exception:  # the eavesdroppers met the same error, and their reports name it
            return None

    @cached_property
    def _mean_image(self) -> Images:
        """The best guess of someone who knows the kind of data, but has read nothing."""
        return (
            self._kit.learner.validation_samples.inputs.numpy().mean(axis=0, dtype=float).astype(np.float32)
        )


def draw(match: Match, low: float, high: float) -> bytes:
    """A PNG with the originals in its top row, and under each its reconstruction."""
    from PIL import Image

    tiles = np.block([list(match.originals), list(match.guesses)])
    pixels = np.rint(255 * np.clip((tiles - low) / (high - low), 0, 1)).astype(np.uint8)
    zoom = max(1, SMALLEST_TILE_PX // max(match.guesses.shape[2:]))
    pixels = pixels.repeat(zoom, axis=1).repeat(zoom, axis=2)
    file = io.BytesIO()
    Image.fromarray(pixels[0] if len(pixels) == 1 else np.moveaxis(pixels, 0, -1)).save(file, "png")
    return file.getvalue()
