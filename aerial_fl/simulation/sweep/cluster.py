"""Carries out jobs on a Ray cluster, whose nodes need not share this machine's files.

A job's inputs travel to its node, and its run folder travels back.
"""

import logging
import math
import shutil
import socket
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from aerial_fl.errors import InputError, RunError
from aerial_fl.scenario import Scenario, dump_scenario
from aerial_fl.simulation.sweep.inputs import files_under, relocated
from aerial_fl.simulation.sweep.job import Failure, Job, carry_out
from aerial_fl.storage.files import writing

try:
    import ray
except ImportError:
    raise InputError("--ray needs Ray: pip install 'aerial_fl[ray]'") from None

MAX_SHIPPED_BYTES = 2**30
"""A larger input must lie at the same path on every node."""
_MOST_SUBMITTED = 1024
_CONNECT_S = 10

Files = dict[str, bytes]
"""Contents by path, relative to a folder. A lone file has the path `.`."""


def run_on_ray(
    jobs: Sequence[Job], workers: int | None, address: str
) -> Generator[tuple[Job, Failure | None], None, None]:
    """Yield each job as it ends. Closing the generator cancels the rest."""
    if not jobs:
        return
    waiting, ship = deque(jobs), cache(_ship)
    running: dict[Any, Job] = {}
    with _connected(address):
        task = ray.remote(_carry_out_on_node)
        try:
            while waiting or running:
                while waiting and len(running) < (workers or _MOST_SUBMITTED):
                    job = waiting.popleft()
                    inputs = {path: copy for path in job.inputs if (copy := ship(path))}
                    sized = task.options(num_cpus=1, num_gpus=_gpu_share(job), max_retries=1)
                    running[sized.remote(job, version("aerial_fl"), inputs, _read(job.folder))] = job
                (ended,), _ = ray.wait(list(running))
                job = running.pop(ended)
                yield job, _collect(job, ended)
        finally:
            for reference in running:
                ray.cancel(reference, force=True)


@contextmanager
def _connected(address: str) -> Iterator[None]:
    ours = not ray.is_initialized()
    try:
        target = urlsplit(address if "//" in address else f"//{address}")
        if ours and address != "auto":  # Ray itself would go on trying for minutes
            if not (target.hostname and target.port):
                raise ValueError("expected HOST:PORT, ray://HOST:PORT or auto")
            socket.create_connection((target.hostname, target.port), _CONNECT_S).close()
        if ours:
            ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"--ray {address}: cannot join a cluster there: {error}") from None
    try:
        yield
    finally:
        if ours:
            ray.shutdown()


def _ship(path: Path) -> Any:
    """A reference to the input's copy in the cluster, or None if it is too large."""
    size = sum(file.stat().st_size for file in files_under(path))
    return ray.put(_read(path)) if size <= MAX_SHIPPED_BYTES else None


def _gpu_share(job: Job) -> float:
    """The cluster's GPUs are shared out among its cores."""
    resources = ray.cluster_resources()
    if not resources.get("GPU") or job.scenario().training.device == "cpu":
        return 0
    return 1 / math.ceil(resources.get("CPU", 1) / resources["GPU"])


def _carry_out_on_node(
    job: Job, release: str, inputs: Mapping[Path, Any], begun: Files
) -> tuple[Failure | None, Files]:
    if release != version("aerial_fl"):
        return Failure(message=f"the node has aerial_fl {version('aerial_fl')}, not {release}"), {}
    with TemporaryDirectory(prefix="aerial_fl-") as name:
        folder, root = Path(name, "run"), Path(name, "inputs")
        for path, reference in inputs.items():
            _write(root / path.relative_to(path.anchor), ray.get(reference))
        scenario = relocated(job.scenario(), inputs, root)
        _write(folder, _with_scenario(begun, scenario))
        failure = carry_out(Job(scenario_json=scenario.model_dump_json(), folder=folder))
        return failure, _with_scenario(_read(folder), job.scenario())


def _collect(job: Job, reference: Any) -> Failure | None:
    try:
        failure, files = ray.get(reference)
    except ray.exceptions.RayError as error:
        return Failure(message=f"Ray could not run it ({type(error).__name__})", traceback=str(error))
    except ConnectionError as error:
        raise RunError(f"the Ray cluster is gone: {error}") from None
    if files:
        partial = job.folder.with_name(f".{job.folder.name}.partial")
        with writing(job.folder):
            shutil.rmtree(partial, ignore_errors=True)
            _write(partial, files)
            shutil.rmtree(job.folder, ignore_errors=True)
            partial.rename(job.folder)
    return failure


def _with_scenario(files: Files, scenario: Scenario) -> Files:
    """A run folder names its inputs by their paths on the machine where it lies."""
    return files | {"scenario.yaml": dump_scenario(scenario).encode()} if "scenario.yaml" in files else files


def _read(path: Path) -> Files:
    return {str(file.relative_to(path)): file.read_bytes() for file in files_under(path)}


def _write(path: Path, files: Files) -> None:
    if "." not in files:
        path.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
