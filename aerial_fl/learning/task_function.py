"""Finds and calls the function that `task.function` names."""

import hashlib
import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from torch import nn

from aerial_fl.errors import InputError
from aerial_fl.learning.task import Task
from aerial_fl.learning.workers import seeded
from aerial_fl.scenario import Scenario
from aerial_fl.scenario.mistakes import suggestion
from aerial_fl.scenario.streams import stream_seed


def call_task_function(scenario: Scenario) -> Task:
    """torch's generator is seeded first, so a model that is built there is the same in every process."""
    reference, source, name = scenario.task.function, scenario.task.source, scenario.task.name
    try:
        module = _run_file(scenario.task.file) if scenario.task.file else _import(source)
        function = getattr(module, name, None)
        if not callable(function):
            raise InputError(
                f"task.function: {source} has no function {name!r}{suggestion(name, dir(module))}"
            )
        with seeded(stream_seed(scenario.seed, "task function")):
            task = function(scenario)
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # a script's own `sys.exit` must not pass for a run
        raise InputError(f"task.function: {reference} failed{_place(error, source)}: {error!r}") from error
    if not isinstance(task, Task | nn.Module):
        raise InputError(
            f"task.function: {name} must return a Task or a torch.nn.Module, not {type(task).__name__}"
        )
    return task if isinstance(task, Task) else Task(task)


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise InputError(
            f"task.function: no module {name!r} is installed; to name a file, write its path with `.py`"
        ) from None


def _run_file(path: Path) -> ModuleType:
    """As for a script, the file may import its neighbours."""
    if not path.is_file():
        neighbours = [other.name for other in path.parent.glob("*.py")]
        raise InputError(f"task.function: {path}: no such file{suggestion(path.name, neighbours)}")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    name = f"aerial_fl_task_{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader  # a `.py` file always has them
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _place(error: BaseException, source: str) -> str:
    """The last line of the user's own file that the error passed through."""
    file = getattr(sys.modules.get(source), "__file__", source)
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f" at line {lines[-1]}" if lines else ""
