"""Runs any list of labelled scenarios, and picks up where an earlier call stopped."""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from aerial_fl.analysis.summary import CUT_OFF, Summary
from aerial_fl.errors import InputError
from aerial_fl.hosting.preparation import check_inputs
from aerial_fl.scenario import Scenario
from aerial_fl.simulation.sweep.job import Failure, Job
from aerial_fl.simulation.sweep.local import run_locally
from aerial_fl.simulation.sweep.store import Store
from aerial_fl.simulation.sweep.tally import Tally
from aerial_fl.simulation.sweep.task_code import forgetting_task
from aerial_fl.storage.run_folder import RunFolder
from aerial_fl.vehicles.sources import with_origin


@dataclass(frozen=True)
class Result:
    """What became of one scenario."""

    path: Path
    summary: Summary = field(default_factory=dict)
    """Empty if the run failed. A run that stopped because no drone could go on did not fail."""
    error: str = ""

    @property
    def status(self) -> str:
        return self.summary.get("status", "failed")

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.path)


def run_many(
    scenarios: Iterable[tuple[str, Scenario]],
    out: str | Path,
    *,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> dict[str, Result]:
    """Run each (label, scenario) in a folder under `out`, and return the results by label, in order.

    Runs that `out` already holds are not repeated, and those that were cut off or failed resume. `workers`
    processes, by default one a core, take a run each; with `ray`, a cluster's address, they run there.
    Raises InputError before any run starts.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers: should be at least 1, but is {workers}")
    store = Store(Path(out))
    jobs = _plan(scenarios, store)
    with store.locked():
        labels = {job: label for label, job in jobs.items()}
        results = {job: result for job in labels if (result := _finished(job))}
        tally = Tally(len(labels), len(results), quiet=not progress)
        endings = _start([job for job in labels if job not in results], workers, ray)
        with tally.showing(), closing(endings):
            for job, failure in endings:
                result = results[job] = _finished(job) or _failed(job, failure, store)
                tally.ended(labels[job], result.status, result.error or result.summary["reason"])
    return {label: results[job] for label, job in jobs.items()}


def _plan(scenarios: Iterable[tuple[str, Scenario]], store: Store) -> dict[str, Job]:
    jobs: dict[str, Job] = {}
    checked: set[str] = set()
    for label, given in scenarios:
        if label in jobs:
            raise InputError(f"two runs have the label {label!r}")
        scenario = given.model_copy(update={"training": given.training.model_copy(update={"cores": 1})})
        try:
            if scenario.vehicles.source not in ("model", "replay"):
                raise InputError("vehicles.source: runs cannot share live vehicles; use `model` or `replay`")
            scenario = with_origin(scenario)
            if (setting := scenario.model_dump_json(exclude={"seed"})) not in checked:
                with forgetting_task(scenario.task):
                    check_inputs(scenario)
                checked.add(setting)
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        jobs[label] = store.job(label, scenario)
    return jobs


def _start(
    jobs: list[Job], workers: int | None, ray: str | None
) -> Generator[tuple[Job, Failure | None], None, None]:
    if ray is None:
        return run_locally(jobs, workers)
    from aerial_fl.simulation.sweep.cluster import run_on_ray

    return run_on_ray(jobs, workers, ray)


def _finished(job: Job) -> Result | None:
    try:
        summary = RunFolder(job.folder).summary()
    except InputError:
        return None
    return None if summary is None or summary["status"] in CUT_OFF else Result(job.folder, summary)


def _failed(job: Job, failure: Failure | None, store: Store) -> Result:
    failure = failure or Failure(message="it left no summary")
    where = f" (see {store.save_traceback(job.folder, failure.traceback)})" if failure.traceback else ""
    return Result(job.folder, error=failure.message + where)
