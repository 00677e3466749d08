"""Everything that the roles ask of learning, in terms of flat vectors."""

import hashlib
import math
from collections.abc import Callable, Sequence
from functools import cached_property

import joblib
import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from aerial_fl.errors import InputError
from aerial_fl.learning import scoring
from aerial_fl.learning.engines.batched import BatchedEngine
from aerial_fl.learning.engines.jobs import Job, cut_epoch
from aerial_fl.learning.engines.reference import ReferenceEngine
from aerial_fl.learning.layout import Layout
from aerial_fl.learning.replicas import Replicas
from aerial_fl.learning.task import Samples, Task
from aerial_fl.learning.tasks import load_task
from aerial_fl.learning.types import Score, TrainingRequest, Vector
from aerial_fl.learning.workers import Workers, seeded, use_one_thread
from aerial_fl.scenario import Drone, Scenario
from aerial_fl.scenario.streams import stream_seed

SCORING_BATCH = {"cpu": 64, "cuda": 1024}
SUMMED_ROWS = 64
"""`combine` sums so many rows in their own precision, and these partial sums in float64."""


class Learner:
    """On a CPU, each result is the same bit for bit in any process or thread, and on any number of cores."""

    def __init__(self, scenario: Scenario, task: Task | None = None) -> None:
        settings = scenario.training
        self.scenario = scenario
        self.device = _choose_device(settings.device)
        self._threads_before = torch.get_num_threads()
        use_one_thread()
        self.task = load_task(scenario, task)
        with seeded(stream_seed(scenario.seed, "model")):
            model = self.task.model()
        dtype = torch.float64 if settings.precision == "float64" else torch.float32
        self.layout = Layout(model, dtype, self.device)
        self.size, self.parameter_count = self.layout.size, self.layout.parameter_count
        self.dtype = self.layout.initial.dtype
        self.fingerprint = hashlib.sha256((self.layout.fingerprint + self.task.identity).encode()).hexdigest()

        self._has_batch_norm = any(isinstance(m, nn.modules.batchnorm._BatchNorm) for m in model.modules())
        self._classes = 0
        self._workers = Workers(1 if self.device.type == "cuda" else settings.cores or joblib.cpu_count())
        self._replicas = Replicas(self.layout)
        reference = ReferenceEngine(self._replicas, self.task.loss, settings, self._workers)
        self._engine = BatchedEngine(self.layout, self.task.loss, settings, self._workers, reference)
        self.quick_gradient = self._engine.gradient

    @cached_property
    def engine_name(self) -> str:
        """`batched` or `reference`. The rule needs a sample, and takes it from the validation set."""
        return "batched" if self._engine.takes(self.validation_samples) else "reference"

    def initial_weights(self) -> Vector:
        return self.layout.initial.copy()

    def sample_count(self, drone: Drone) -> int:
        return len(self._drone_data(drone))

    def samples(self, drone: Drone, flip_labels: bool = False) -> Samples:
        """The drone's samples as it trains on them."""
        samples = self._prepare(self._drone_data(drone), drone.id)
        return self._flip(samples) if flip_labels else samples

    def train(self, requests: Sequence[TrainingRequest]) -> list[Vector | Exception]:
        """Each request's trained weights, or the error that its data or the user's code raised."""
        use_one_thread()
        planned: list[Job | Exception] = []
        for request in requests:
            try:
                samples = self.samples(request.drone, request.flip_labels)
                planned.append(
                    self._plan(request.weights, samples, "batches", request.round, request.drone.id)
                )
            except Exception as error:
                planned.append(error)
        trained = iter(self._engine.train([job for job in planned if isinstance(job, Job)]))
        return [next(trained) if isinstance(job, Job) else job for job in planned]

    def train_on_validation(self, weights: Vector, round: int) -> Vector:
        """The model that a drone would reach with the validation set as its data."""
        (result,) = self._engine.train([self._plan(weights, self.validation_samples, "fog batches", round)])
        if isinstance(result, Exception):
            raise result
        return result

    def validate(self, weights: Vector) -> Score:
        return self._score(weights, self.validation_samples)

    def test(self, weights: Vector) -> Score:
        return self._score(weights, self._test)

    def combine(self, shares: NDArray[np.float64], rows: Vector) -> Vector:
        """`shares @ rows`, summed in a fixed order: (n,) and (n, d) give (d,)."""
        factors = shares.astype(rows.dtype)
        if self.device.type == "cuda":
            left, right = (torch.tensor(array, device=self.device) for array in (factors, rows))
            return (left @ right).cpu().numpy()
        total = np.zeros(rows.shape[1])
        for start in range(0, len(rows), SUMMED_ROWS):
            block = slice(start, start + SUMMED_ROWS)
            total += np.einsum("n,nd->d", factors[block], rows[block])
        return total.astype(rows.dtype)

    def export(self, weights: Vector) -> bytes:
        """The whole state dict as safetensors. A tied tensor is stored under each of its names."""
        use_one_thread()
        with self._replicas.borrow(weights) as module:
            state = module.state_dict()
            return safetensors.numpy.save({name: v.cpu().contiguous().numpy() for name, v in state.items()})

    def module(self, weights: Vector) -> nn.Module:
        """A new module with these weights, on `device` and in evaluation mode."""
        use_one_thread()
        module = self.layout.build()
        self.layout.load(module, weights)
        return module.eval()

    def close(self) -> None:
        self._workers.close()
        torch.set_num_threads(self._threads_before)

    @cached_property
    def validation_samples(self) -> Samples:
        return self._prepare(self._load(self.task.validation_data, "validation"), "the validation set")

    @cached_property
    def _test(self) -> Samples:
        return self._prepare(self._load(self.task.test_data, "test"), "the test set")

    def _drone_data(self, drone: Drone) -> Samples:
        return self._load(lambda: self.task.drone_data(drone), "drone", drone.id)

    def _load(self, source: Callable[[], Samples], *keys: str) -> Samples:
        with seeded(stream_seed(self.scenario.seed, "task data", *keys)):
            return source()

    def _prepare(self, samples: Samples, owner: str) -> Samples:
        if len(samples) == 0:
            raise InputError(f"task: {owner} has no samples")
        if len(samples.inputs) != len(samples):
            raise InputError(f"task: {owner} has {len(samples.inputs)} inputs but {len(samples)} targets")
        both, dtype = (samples.inputs, samples.targets), self.layout.dtype
        if all(part.dtype == dtype or not part.is_floating_point() for part in both):
            return samples
        return Samples(*(part.to(dtype) if part.is_floating_point() else part for part in both))

    def _plan(self, weights: Vector, samples: Samples, purpose: str, *keys: int | str) -> Job:
        epochs, seed = self.scenario.training.epochs, stream_seed(self.scenario.seed, purpose, *keys)
        sizes = cut_epoch(len(samples), self.scenario.training.batch_size, self._has_batch_norm)
        return Job(weights, samples, epochs, sizes * epochs, seed)

    def _flip(self, samples: Samples) -> Samples:
        if samples.targets.is_floating_point():
            raise InputError("faults.kind: `label_flip` needs a task whose targets are class indices")
        if not self._classes:
            few = Samples(samples.inputs[:2], samples.targets[:2])
            self._classes = self._engine.predict(self.layout.initial, few).shape[1]
        return Samples(samples.inputs, self._classes - 1 - samples.targets)

    def _score(self, weights: Vector, samples: Samples) -> Score:
        size = SCORING_BATCH[self.device.type]

        def score_batch(start: int) -> tuple[float, Tensor]:
            batch = Samples(samples.inputs[start : start + size], samples.targets[start : start + size])
            outputs, targets = self._engine.predict(weights, batch), batch.targets.to(self.device)
            with torch.no_grad():
                loss = float(self.task.loss(outputs, targets))
            return loss * len(targets), scoring.predictions(outputs, targets).cpu()

        losses, predicted = zip(*self._workers.map(score_batch, range(0, len(samples), size)), strict=True)
        loss = sum(losses) / len(samples)
        if not math.isfinite(loss):
            return Score(scoring.WORST_LOSS, 0.0)
        return Score(loss, scoring.accuracy(torch.cat(predicted), samples.targets.cpu()))


def _choose_device(setting: str) -> torch.device:
    if setting != "cpu" and torch.cuda.is_available():
        torch.backends.cudnn.allow_tf32 = False  # it would round float32 products to ten bits
        torch.backends.cudnn.deterministic = True
        return torch.device("cuda")
    if setting == "cuda":
        raise InputError("training.device: torch finds no CUDA device; use `auto` or `cpu`")
    return torch.device("cpu")
