"""Settings for what eavesdroppers do with the frames that they decode."""

from pydantic import Field

from aerial_fl.scenario.section import Section


class AttackSettings(Section):
    infer_labels: bool = Field(True, description="Guess a drone's label distribution from each update.")
    invert_rounds: int = Field(
        0,
        ge=0,
        description="Reconstruct training images from what is read in so many rounds, from the first.",
    )
    max_images: int = Field(16, ge=1, le=256, description="Images to reconstruct from one upload, at most.")
    inversion_steps: int = Field(600, ge=1, le=100_000, description="Optimiser steps spent on one upload.")
    save_private_data: bool = Field(
        False,
        description="Write label shares, originals and reconstructions of your own data to the run folder.",
    )
