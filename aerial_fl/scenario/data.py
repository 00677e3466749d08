"""Settings for the learning task and its data."""

from typing import Literal

from pydantic import Field

from aerial_fl.scenario.section import Count, Positive, Section, UserPath


class DataSettings(Section):
    name: Literal["mnist_sample", "mnist", "fashion_mnist"] = Field(
        "mnist_sample", description="The data set."
    )
    path: UserPath | None = Field(None, description="Its folder; by default it is downloaded into a cache.")
    split: Literal["iid", "dirichlet", "shards"] = Field("iid", description="How drones share it out.")
    dirichlet_alpha: Positive = Field(0.5, description="`dirichlet`: smaller gives more unequal labels.")
    shards_per_drone: Count = Field(2, description="`shards`: single-label shards that a drone gets.")
    samples_per_drone: Count | None = Field(None, description="By default an equal share of all samples.")
    samples_spread: float = Field(0, ge=0, lt=1, description="Drones' counts vary uniformly by this share.")
    validation_samples: Count | None = Field(
        None, description="Samples that the fog keeps for validation; by default 512, or a tenth if fewer."
    )


class TaskSettings(Section):
    model: Literal["cnn", "small_cnn", "batchnorm_cnn", "mlp"] = Field(
        "cnn", description="The built-in model."
    )
