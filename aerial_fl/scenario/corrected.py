"""Settings for the power control paper's gradient-corrected solver."""

from typing import Annotated

from pydantic import Field, model_validator

from aerial_fl.scenario.section import Count, NonNegative, Positive, Section

Accuracy = Annotated[float, Field(gt=0, lt=1)]


class CorrectedSettings(Section):
    """For `training.solver: corrected`. A convex task is `logistic`, or one with `alpha` and `beta` given."""

    local_accuracy: Accuracy = Field(0.1, description="Convex tasks: share of its gap that a drone leaves.")
    global_accuracy: Accuracy = Field(
        5e-4, description="Convex tasks: the run ends at this share of its gap."
    )
    regularisation: NonNegative | None = Field(
        None, description="The loss gains half this times the squared weights: 0.01 for `logistic`, else 0."
    )
    eta: Positive | None = Field(
        None, description="Weight of the global gradient: 0.9 alpha / beta for convex tasks, else 1."
    )
    delta: Positive | None = Field(
        None, description="Local step size: 1 / beta for convex tasks, else `training.learning_rate`."
    )
    max_iterations: Count | None = Field(
        None, description="Cap on a round's local iterations: the paper's bound for convex tasks, else 10."
    )
    alpha: Positive | None = Field(None, description="Strong convexity of your own task's regularised loss.")
    beta: Positive | None = Field(None, description="Its smoothness.")

    @model_validator(mode="after")
    def _curvature_is_possible(self) -> "CorrectedSettings":
        if (self.alpha is None) != (self.beta is None):
            raise ValueError("give both alpha and beta, or neither")
        if self.alpha and self.beta and self.alpha > self.beta:
            raise ValueError(f"alpha ({self.alpha:g}) is above beta ({self.beta:g})")
        return self
