"""The reference engine: the user's module, run as it is, for one drone at a time on each core."""

from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor

from aerial_fl.learning.engines.dropout import KeyedDropout
from aerial_fl.learning.engines.jobs import Job
from aerial_fl.learning.replicas import Replicas
from aerial_fl.learning.task import Loss, Samples
from aerial_fl.learning.types import Vector
from aerial_fl.learning.workers import Workers, seeded
from aerial_fl.scenario.training import TrainingSettings


class ReferenceEngine:
    def __init__(
        self,
        replicas: Replicas,
        loss: Loss,
        settings: TrainingSettings,
        workers: Workers,
    ) -> None:
        self._replicas, self._loss, self._settings, self._workers = replicas, loss, settings, workers
        self._layout = replicas.layout
        self._needs_generator = self._layout.device.type == "cuda"

    def train(self, jobs: Sequence[Job]) -> list[Vector | Exception]:
        """Each job's trained weights, or the error that it met.

        Threads share torch's global generator. Once a model is seen to draw from it, the work is done
        again with forward passes that take turns, each freshly seeded.
        """
        before = torch.get_rng_state()
        results = self._workers.map(self._attempt, jobs)
        if self._needs_generator or torch.equal(before, torch.get_rng_state()):
            return results
        self._needs_generator = True
        return self._workers.map(self._attempt, jobs)

    def predict(self, weights: Vector, batch: Samples) -> Tensor:
        """The model's outputs in evaluation mode."""
        with self._replicas.borrow(weights) as module, torch.no_grad(), KeyedDropout(0):
            return module.eval()(batch.inputs.to(self._layout.device, copy=True))

    def _attempt(self, job: Job) -> Vector | Exception:
        try:
            with torch.enable_grad():
                return self._train(job)
        except Exception as error:
            return error

    def _train(self, job: Job) -> Vector:
        """SGD as torch.optim does it. That class is avoided because it imports a compiler, for seconds."""
        layout, settings = self._layout, self._settings
        with self._replicas.borrow(job.weights) as module:
            layout.start_training(module)
            parameters = layout.parameters(module)
            values = [parameter.detach() for parameter in parameters]
            velocities = [torch.zeros_like(value) for value in values]
            anchors = [value.clone() for value in values] if settings.pull else []
            order, keys = job.draw()
            for rows, key in zip(torch.from_numpy(order).split(job.batch_sizes), keys.tolist(), strict=True):
                inputs = job.samples.inputs[rows].to(layout.device)
                targets = job.samples.targets[rows].to(layout.device)
                with (
                    seeded(key, layout.device) if self._needs_generator else nullcontext(),
                    torch.autocast(layout.device.type, torch.bfloat16, settings.precision == "bfloat16"),
                    KeyedDropout(key),
                ):
                    loss = self._loss(module(inputs), targets)
                gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
                torch._foreach_mul_(velocities, settings.momentum)
                torch._foreach_add_(velocities, gradients)
                if anchors:
                    torch._foreach_add_(velocities, torch._foreach_sub(values, anchors), alpha=settings.pull)
                torch._foreach_add_(values, velocities, alpha=-settings.learning_rate)
            return layout.read(module)
