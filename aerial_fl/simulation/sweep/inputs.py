"""The user's files that a scenario reads."""

from collections.abc import Iterator
from pathlib import Path

from aerial_fl.scenario import Scenario


def input_paths(scenario: Scenario) -> list[Path]:
    """Data, flight logs and the task's file: each a file or a folder."""
    paths = set(_paths_in(scenario.model_dump(exclude={"vehicles": {"px4_build"}})))
    source = (scenario.task.function or "").rpartition(":")[0]
    return sorted(paths | ({Path(source)} if source.endswith(".py") else set()))


def files_under(path: Path) -> list[Path]:
    return sorted(file for file in (path, *path.rglob("*")) if file.is_file())


def _paths_in(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(item)
