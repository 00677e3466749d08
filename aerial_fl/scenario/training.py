"""Settings for local training."""

from typing import Annotated, Literal

from pydantic import Field

from aerial_fl.scenario.section import Count, NonNegative, Positive, Section


class TrainingSettings(Section):
    solver: Literal["sgd", "fedprox", "corrected"] = Field(
        "sgd", description="The local solver. `corrected` is the power control paper's."
    )
    epochs: Count = Field(2, description="Passes over a drone's samples in a round.")
    batch_size: Count = Field(20, description="Samples in a step.")
    learning_rate: Positive = Field(0.05, description="Step size.")
    momentum: float = Field(0.5, ge=0, lt=1, description="Momentum, which starts from zero each round.")
    proximal: NonNegative = Field(0.01, description="`fedprox`: strength of the pull to the global model.")
    engine: Literal["auto", "reference", "batched"] = Field(
        "auto", description="`batched` trains many drones at once; `auto` takes it for models that gain."
    )
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="`auto` takes CUDA when present.")
    precision: Literal["float32", "float64", "bfloat16"] = Field(
        "float32", description="`bfloat16` computes in 16 bits and keeps the weights in 32."
    )
    cores: Annotated[int, Field(ge=1, le=4096)] | None = Field(
        None, description="Cores to train on; by default all. The result does not depend on it."
    )

    @property
    def pull(self) -> float:
        """FedProx's factor on the distance from the global model in each gradient; 0 for other solvers."""
        return self.proximal if self.solver == "fedprox" else 0.0
