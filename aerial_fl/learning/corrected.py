"""The power control paper's local solver: gradient descent on a loss corrected by the global gradient."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from aerial_fl.errors import InputError
from aerial_fl.learning.curvature import curvature, regularisation
from aerial_fl.learning.learner import Learner
from aerial_fl.learning.replicas import Replicas
from aerial_fl.learning.task import Samples
from aerial_fl.learning.types import Vector
from aerial_fl.learning.workers import seeded, use_one_thread
from aerial_fl.physics.convergence import global_rounds, local_iterations
from aerial_fl.scenario import Drone
from aerial_fl.scenario.streams import stream_seed

NONCONVEX_ITERATIONS = 10
ETA_SHARE = 0.9
"""Of alpha / beta. Lemma 4 needs a smaller eta than that, and promises more the nearer eta comes."""
CHUNK_SAMPLES = 256
"""A gradient is summed over chunks of at most so many samples, which bounds its memory."""


class CorrectedSolver:
    """Eqs. 2-10. Their accuracies refer to an unknown optimum, so we stop when gradients prove them."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._layout = learner.layout
        self._replicas = Replicas(learner.layout)
        self._settings = settings = learner.scenario.corrected
        self.regularisation = regularisation(learner)
        self.curvature = curvature(learner)
        if self.curvature is None:
            self.eta = settings.eta or 1.0
            self.delta = settings.delta or learner.scenario.training.learning_rate
            self.planned_iterations = settings.max_iterations or NONCONVEX_ITERATIONS
            return
        alpha, beta = self.curvature
        self.eta = settings.eta or ETA_SHARE * alpha / beta
        self.delta = settings.delta or 1 / beta
        try:
            bound = local_iterations(alpha, beta, self.delta, settings.local_accuracy)
            global_rounds(alpha, beta, self.eta, settings.global_accuracy)
        except ValueError as error:
            raise InputError(f"corrected: {error}") from None
        self.planned_iterations = min(bound, settings.max_iterations or bound)

    def gradient(self, drone: Drone, weights: Vector, flip_labels: bool = False) -> Vector:
        """(size,) The gradient of the drone's loss, its term in eq. 2. It is zero at the model's buffers."""
        samples = self._learner.samples(drone, flip_labels)
        with self._replicas.borrow(weights) as module:
            gradient = self._layout.flatten([self._loss_gradient(module, drone, samples)])
        return np.pad(gradient, (0, self._layout.size - len(gradient)))

    def solve(
        self,
        drone: Drone,
        weights: Vector,
        own_gradient: Vector,
        global_gradient: Vector,
        flip_labels: bool = False,
    ) -> tuple[Vector, int]:
        """Descend on eq. 3 from `weights`, where both gradients were taken: new weights and steps used."""
        samples = self._learner.samples(drone, flip_labels)
        slope = self.eta * self._trained_part(global_gradient)  # eq. 6 at the start
        correction = slope - self._trained_part(own_gradient)
        passed_slopes = 0.0
        with self._replicas.borrow(weights) as module:
            for iteration in range(1, self.planned_iterations + 1):
                with torch.no_grad():
                    for slot, parameter in zip(
                        self._layout.trained, self._layout.parameters(module), strict=True
                    ):
                        parameter.sub_(slot.of(slope), alpha=self.delta)  # eq. 5
                if iteration == self.planned_iterations:
                    break
                passed_slopes += _squared_norm(slope)
                slope = self._loss_gradient(module, drone, samples) + correction  # eq. 6
                if self._locally_accurate(_squared_norm(slope), passed_slopes):
                    break
            return self._layout.read(module), iteration

    def converged(self, first_gradient_norm: float, gradient_norm: float) -> bool:
        """Whether the global gradient's norms, at the start and now, prove eq. 10.

        The gap to the optimum lies between |gradient|² / 2 beta and |gradient|² / 2 alpha.
        """
        if self.curvature is None or not math.isfinite(first_gradient_norm):
            return False
        alpha, beta = self.curvature
        return gradient_norm <= first_gradient_norm * math.sqrt(self._settings.global_accuracy * alpha / beta)

    def _locally_accurate(self, squared_slope: float, passed_slopes: float) -> bool:
        """Whether eq. 8 is proved, from the squared slope here and the sum of those of the steps so far.

        The first gap is what is left plus what was gained. Neither is a difference of losses, which rounding
        would swamp near the optimum.
        """
        if self.curvature is None:
            return False
        alpha, beta = self.curvature
        left_at_most = squared_slope / (2 * alpha)
        gained_at_least = self.delta * (1 - self.delta * beta / 2) * passed_slopes
        return left_at_most <= self._settings.local_accuracy * (left_at_most + gained_at_least)

    def _loss_gradient(self, module: nn.Module, drone: Drone, samples: Samples) -> Tensor:
        """(parameter_count,) Dropout draws the same masks each time, so the loss is one fixed function."""
        use_one_thread()
        device, parameters = self._layout.device, self._layout.parameters(module)
        self._layout.start_training(module)
        total = self.regularisation * parameters_to_vector(parameters).detach()
        if (quick := self._learner.quick_gradient(module, samples)) is not None:
            return total.add_(quick)
        chunks = math.ceil(len(samples) / CHUNK_SAMPLES)
        with seeded(stream_seed(self._learner.scenario.seed, "corrected", drone.id), device):
            for inputs, targets in zip(
                samples.inputs.tensor_split(chunks), samples.targets.tensor_split(chunks), strict=True
            ):
                loss = self._learner.task.loss(module(inputs.to(device, copy=True)), targets.to(device))
                gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
                total.add_(torch.cat([g.reshape(-1) for g in gradients]), alpha=len(targets) / len(samples))
        return total

    def _trained_part(self, vector: Vector) -> Tensor:
        layout = self._layout
        return torch.tensor(vector[: layout.parameter_count], dtype=layout.dtype, device=layout.device)


def _squared_norm(vector: Tensor) -> float:
    return float(torch.linalg.vector_norm(vector, dtype=torch.float64)) ** 2
