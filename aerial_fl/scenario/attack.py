"""Settings for what eavesdroppers do with the frames that they decode."""

from pydantic import Field

from aerial_fl.scenario.section import Section


class AttackSettings(Section):
    infer_labels: bool = Field(True, description="Guess a drone's label distribution from each update.")
