"""Both attacks on one upload, as far as the task and the settings allow them."""

from aerial_fl.learning.attacks.findings import Findings
from aerial_fl.learning.attacks.inversion import reconstruct, spread_labels
from aerial_fl.learning.attacks.knowledge import GRADIENT, local_descent, sample_format
from aerial_fl.learning.attacks.labels import infer_labels
from aerial_fl.learning.learner import Learner
from aerial_fl.learning.types import Vector
from aerial_fl.scenario.streams import stream_seed


class Analyst:
    def __init__(self, learner: Learner) -> None:
        self._learner, self._scenario = learner, learner.scenario
        self._format = sample_format(learner)

    def examine(
        self, model: Vector, upload: Vector, *, gradient: bool, round: int, drone_id: str
    ) -> Findings:
        """`upload` is an update to `model`, or a gradient at it. The round and the id seed the search."""
        scenario, form = self._scenario, self._format
        if form is None:
            return Findings()
        descent = GRADIENT if gradient else local_descent(scenario)
        shares = infer_labels(self._learner.layout, form.classes, model, upload, descent)
        attack, images = scenario.attack, None
        # The corrected solver's update follows the fleet's gradient, and its own gradient comes first.
        own = gradient or scenario.training.solver != "corrected"
        if round <= attack.invert_rounds and form.value_range and own:
            count = min(attack.max_images, scenario.data.samples_per_drone or attack.max_images)
            seed = stream_seed(scenario.seed, "inversion", round, drone_id)
            labels = spread_labels(shares, count)
            images = reconstruct(self._learner, form, model, upload, descent, labels, seed)
        return Findings(shares if attack.infer_labels else None, images)
