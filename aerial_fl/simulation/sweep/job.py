"""One run of a batch, wherever it is carried out."""

import traceback
from pathlib import Path

from pydantic import BaseModel

from aerial_fl.errors import InputError, RunError
from aerial_fl.scenario import Scenario
from aerial_fl.simulation.single import simulate
from aerial_fl.simulation.sweep.task_code import forgetting_task

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""A worker's environment: the workers share out the cores, so their libraries must not."""


class Job(BaseModel, frozen=True):
    scenario_json: str
    folder: Path
    inputs: tuple[Path, ...] = ()
    """The user's files and folders that the run reads."""

    def scenario(self) -> Scenario:
        return Scenario.model_validate_json(self.scenario_json)


class Failure(BaseModel, frozen=True):
    message: str
    traceback: str = ""


def carry_out(job: Job) -> Failure | None:
    """Start the run, or resume it."""
    try:
        scenario = job.scenario()
        with forgetting_task(scenario.task):
            simulate(scenario, job.folder, resume=True)
    except (InputError, RunError) as error:
        return Failure(message=str(error))
    except Exception as error:
        return Failure(message=repr(error), traceback=traceback.format_exc())
    return None
