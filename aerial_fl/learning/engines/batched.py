"""The batched engine: a chunk of drones takes each step together, and the cores share out the chunks."""

import itertools
import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial, reduce

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from aerial_fl.learning.engines.dropout import SHARED_AXES
from aerial_fl.learning.engines.jobs import Job
from aerial_fl.learning.engines.layers import awkward_values
from aerial_fl.learning.engines.predictor import Predictor
from aerial_fl.learning.engines.program import Form, Program, is_cross_entropy
from aerial_fl.learning.engines.recording import Graph, UnbatchableError, record
from aerial_fl.learning.engines.reference import ReferenceEngine
from aerial_fl.learning.engines.shelf import Shelf
from aerial_fl.learning.layout import Layout
from aerial_fl.learning.task import Loss, Samples
from aerial_fl.learning.types import Vector
from aerial_fl.learning.workers import Workers, use_one_thread
from aerial_fl.scenario.training import TrainingSettings

CHUNK_VALUES = {"cpu": 1_000_000, "cuda": 32_000_000}
"""Parameters and activations in a chunk's step. On a CPU they should stay in the cache."""
CHUNK_SAMPLE_BYTES = 2**28
"""A chunk's samples are copied side by side."""
AUTO_VALUES = {"cpu": 8_000_000, "cuda": 16_000_000}
"""Past so many in one drone's step, torch's own layers keep the device busy, and `auto` uses them."""
AUTO_AWKWARD_SHARE = {"cpu": 0.2, "cuda": 1.0}
"""It also does so when a larger share of them comes from layers that are slower under vmap."""
GRADIENT_BATCH = 50

log = logging.getLogger(__name__)


class BatchedEngine:
    """Whatever it cannot batch, or fails on, it leaves to the reference engine."""

    def __init__(
        self,
        layout: Layout,
        loss: Loss,
        settings: TrainingSettings,
        workers: Workers,
        reference: ReferenceEngine,
    ) -> None:
        self._layout, self._loss, self._settings = layout, loss, settings
        self._workers, self._reference = workers, reference
        self._graphs: dict[tuple[Form, bool], Graph | None] = {}
        self._shelf = Shelf(2 * workers.count + 8)

    def takes(self, samples: Samples) -> bool:
        """Whether such samples are trained here. That depends on the model and settings, never on timing."""
        return self._graph(samples, training=True) is not None

    def train(self, jobs: Sequence[Job]) -> list[Vector | Exception]:
        """Each job's trained weights, or the error that it met."""
        use_one_thread()
        alike: defaultdict[Form, list[int]] = defaultdict(list)
        for index, job in enumerate(jobs):
            alike[Form.of(job.samples)].append(index)
        chunks = [
            (graph, chunk)
            for indices in alike.values()
            if (graph := self._graph(jobs[indices[0]].samples, training=True))
            for chunk in self._cut(graph, jobs, indices)
        ]
        before = torch.get_rng_state()
        trained = self._workers.map(
            lambda chunk: self._attempt(chunk[0], [jobs[i] for i in chunk[1]]), chunks
        )
        results: dict[int, Vector | Exception] = {}
        if torch.equal(before, torch.get_rng_state()):  # a loss that draws needs the reference's seeding
            for (_, chunk), rows in zip(chunks, trained, strict=True):
                results.update(zip(chunk, rows, strict=False))
        left = [index for index in range(len(jobs)) if index not in results]
        results.update(zip(left, self._reference.train([jobs[index] for index in left]), strict=True))
        return [results[index] for index in range(len(jobs))]

    def predict(self, weights: Vector, batch: Samples) -> Tensor:
        """The model's outputs in evaluation mode. A GPU needs no help with one model and a large batch."""
        if self._layout.device.type != "cpu" or not (graph := self._graph(batch, training=False)):
            return self._reference.predict(weights, batch)
        build = partial(Predictor, graph, self._layout, batch.inputs)
        with self._shelf.borrow((Form.of(batch), len(batch)), build) as predictor:
            return predictor(weights, batch.inputs)

    def gradient(self, module: nn.Module, samples: Samples) -> Tensor | None:
        """(parameter_count,) Of the mean loss over all samples, which the cores share out.

        None where autograd is as fast, or where the way that samples are cut into batches would matter.
        """
        graph = self._graph(samples, training=True)
        calls = {node.function for node in graph.nodes} if graph else set()
        exact = is_cross_entropy(self._loss) and self._settings.precision != "bfloat16"
        gains = functional.conv2d in calls and self._layout.device.type == "cpu"
        if not (graph and exact and gains) or calls & {functional.batch_norm, *SHARED_AXES}:
            return None
        weights = self._layout.read(module)

        def part(start: int) -> Tensor:
            rows = slice(start, start + GRADIENT_BATCH)
            batch = Samples(samples.inputs[rows], samples.targets[rows])
            with self._program(graph, Form.of(batch), 1, GRADIENT_BATCH) as program:
                _train(program, [Job(weights, batch, 1, [len(batch)], seed=0)])
                return program.velocity * (len(batch) / len(samples))

        try:
            return reduce(torch.add, self._workers.map(part, range(0, len(samples), GRADIENT_BATCH)))
        except UnbatchableError:
            return None

    def _graph(self, samples: Samples, training: bool) -> Graph | None:
        key = Form.of(samples), training
        if key not in self._graphs:
            try:
                self._graphs[key] = self._record(samples, training)
            except Exception as reason:
                level = logging.WARNING if training and self._settings.engine == "batched" else logging.DEBUG
                log.log(level, "The reference engine runs this model, because %s.", reason)
                self._graphs[key] = None
        return self._graphs[key]

    def _record(self, samples: Samples, training: bool) -> Graph:
        if self._settings.engine == "reference":
            raise UnbatchableError("training.engine says so")
        if self._settings.engine == "batched":
            return record(self._layout, samples.inputs[0], training)
        device, batch = self._layout.device.type, self._settings.batch_size
        if self._layout.whole_size <= AUTO_VALUES[device]:
            graph = record(self._layout, samples.inputs[0], training)
            values, awkward = self._values(graph, batch), batch * awkward_values(graph)
            if values <= AUTO_VALUES[device] and awkward <= AUTO_AWKWARD_SHARE[device] * values:
                return graph
        raise UnbatchableError("it would not gain from batching")

    def _values(self, graph: Graph, batch: int) -> int:
        return self._layout.whole_size + batch * sum(math.prod(node.shape) for node in graph.nodes)

    def _cut(self, graph: Graph, jobs: Sequence[Job], indices: list[int]) -> list[list[int]]:
        """Even chunks of drones with similar work, longest first. The number of cores plays no part."""
        indices = sorted(indices, key=lambda index: -sum(jobs[index].batch_sizes))
        longest, device = jobs[indices[0]], self._layout.device.type
        by_step = CHUNK_VALUES[device] // self._values(graph, max(longest.batch_sizes))
        most = max(1, min(by_step, CHUNK_SAMPLE_BYTES // max(1, longest.samples.inputs.nbytes)))
        count = math.ceil(len(indices) / most)
        if device == "cpu":
            count = min(count + count % 2, len(indices))
        return [chunk.tolist() for chunk in np.array_split(indices, count)]

    def _attempt(self, graph: Graph, jobs: list[Job]) -> list[Vector]:
        """Nothing if the chunk fails: the reference engine then finds out whose error it was."""
        # Capturing a CUDA graph is slow and spare drones cost little there, so sizes are kept few.
        drones = 1 << (len(jobs) - 1).bit_length() if self._layout.device.type == "cuda" else len(jobs)
        batch = max(max(job.batch_sizes) for job in jobs)
        try:
            with self._program(graph, Form.of(jobs[0].samples), drones, batch) as program:
                return _train(program, jobs)
        except Exception:
            log.debug("A chunk goes to the reference engine.", exc_info=True)
            return []

    def _program(self, graph: Graph, form: Form, drones: int, batch: int) -> AbstractContextManager[Program]:
        size = form, drones, batch
        return self._shelf.borrow(
            size, partial(Program, graph, self._layout, self._loss, self._settings, *size)
        )


def _train(program: Program, jobs: list[Job]) -> list[Vector]:
    device, (drones, batch) = program.shares.device, program.shares.shape
    targets = torch.cat([job.samples.targets for job in jobs])
    if program.classes and not 0 <= targets.min() <= targets.max() < program.classes:
        raise UnbatchableError("a target is not one of the model's classes")
    inputs, targets = torch.cat([job.samples.inputs.to(device) for job in jobs]), targets.to(device)
    weights = np.stack([job.weights for job in jobs] + [jobs[0].weights] * (drones - len(jobs)))
    program.load(torch.from_numpy(weights).to(device))

    rows, sizes, keys = _timetable(jobs, drones, batch)
    shares = (np.arange(batch) < sizes[..., None]) / sizes[..., None]
    tables = (torch.from_numpy(table).to(device) for table in (rows.reshape(len(rows), -1), shares, keys))
    steps = zip(*tables, sizes.tolist(), strict=True)
    results: dict[int, Vector] = {}
    for first, last in itertools.pairwise([0, *sorted({len(job.batch_sizes) for job in jobs})]):
        for step_rows, step_shares, step_keys, step_sizes in itertools.islice(steps, last - first):
            torch.index_select(inputs, 0, step_rows, out=program.inputs)
            torch.index_select(targets, 0, step_rows, out=program.targets)
            program.shares.copy_(step_shares)
            program.keys.copy_(step_keys)
            program.step(step_sizes)
        finished = [index for index, job in enumerate(jobs) if len(job.batch_sizes) == last]
        results.update(zip(finished, program.read(finished), strict=True))
    return [results[index] for index in range(len(jobs))]


def _timetable(
    jobs: Sequence[Job], drones: int, batch: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int32]]:
    """Each step's rows of the joined samples (steps, drones, batch), batch sizes and keys (steps, drones).

    A drone's first sample pads its short batches. A drone that has finished trains on, unread.
    """
    steps = max(len(job.batch_sizes) for job in jobs)
    rows = np.zeros((drones, steps, batch), np.int64)
    sizes, keys = np.full((drones, steps), batch), np.zeros((drones, steps), np.int32)
    first_row = 0
    for index, job in enumerate(jobs):
        own = len(job.batch_sizes)
        sizes[index, :own] = job.batch_sizes
        order, keys[index, :own] = job.draw()
        rows[index, :own][np.arange(batch) < sizes[index, :own, None]] = order
        rows[index] += first_row
        first_row += len(job.samples)
    return rows.swapaxes(0, 1), sizes.T, keys.T
