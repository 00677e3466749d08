"""The user's files that a scenario reads."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from aerial_fl.scenario import Scenario


def data_paths(scenario: Scenario) -> list[Path]:
    """Data sets and flight logs: each a file or a folder."""
    found: list[Path] = []
    _map_paths(scenario.model_dump(exclude={"vehicles": {"px4_build"}, "security": True}), found.append)
    return sorted(set(found))


def task_files(function: str | None) -> list[Path]:
    """The source of `task.function`. A file comes with the neighbours that it imports."""
    source = (function or "").rpartition(":")[0]
    if not source.endswith(".py"):
        spec = find_spec(source) if source else None
        return [Path(spec.origin)] if spec and spec.origin else []
    finder = ModuleFinder(path=[str(Path(source).parent)], excludes=["aerial_fl"])
    finder.run_script(source)
    return sorted(Path(file) for module in finder.modules.values() if (file := vars(module)["__file__"]))


@contextmanager
def forgetting_task(scenario: Scenario) -> Iterator[None]:
    """Undo a task file's imports of its neighbours: the next task may have others of the same names."""
    search_path, known = list(sys.path), set(sys.modules)
    try:
        yield
    finally:
        sys.path[:] = search_path
        source = Path((scenario.task.function or "").rpartition(":")[0])
        for name in set(sys.modules) - known if source.suffix == ".py" else ():
            top = name.partition(".")[0]
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if top != "aerial_fl" and file.startswith(str(source.parent / top)):
                del sys.modules[name]


def files_under(path: Path) -> list[Path]:
    return sorted(file for file in (path, *path.rglob("*")) if file.is_file())


def relocated(scenario: Scenario, copied: Collection[Path], root: Path) -> Scenario:
    """The scenario that reads the copies of these paths under `root` in their place."""

    def move(path: Path) -> Path:
        return root / path.relative_to(path.anchor) if path in copied else path

    settings = _map_paths(scenario.model_dump(), move)
    source, _, name = (scenario.task.function or "").rpartition(":")
    if source.endswith(".py"):
        settings["task"]["function"] = f"{move(Path(source))}:{name}"
    return Scenario.model_validate(settings)


def _map_paths(value: Any, change: Callable[[Path], object]) -> Any:
    if isinstance(value, dict):
        return {key: _map_paths(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_paths(item, change) for item in value]
    return change(value) if isinstance(value, Path) else value
