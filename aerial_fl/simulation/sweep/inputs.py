"""The user's files that a scenario reads."""

import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from aerial_fl.scenario import Scenario


def data_paths(scenario: Scenario) -> list[Path]:
    """Data sets and flight logs: each a file or a folder."""
    found: list[Path] = []
    _map_paths(scenario.model_dump(exclude={"vehicles": {"px4_build"}, "security": True}), found.append)
    return sorted(set(found))


def files_under(path: Path, above: frozenset[Path] = frozenset()) -> list[Path]:
    """Links are followed, as they are when the data is read, except back to a folder `above`."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    if (real := path.resolve()) in above or not os.access(path, os.R_OK | os.X_OK):
        return []
    return [file for inner in sorted(path.iterdir()) for file in files_under(inner, above | {real})]


def relocated(scenario: Scenario, copied: Collection[Path], root: Path) -> Scenario:
    """The scenario that reads the copies of these paths under `root` in their place."""

    def move(path: Path) -> Path:
        return root / path.relative_to(path.anchor) if path in copied else path

    settings = _map_paths(scenario.model_dump(), move)
    if scenario.task.file:
        settings["task"]["function"] = f"{move(scenario.task.file)}:{scenario.task.name}"
    return Scenario.model_validate(settings)


def _map_paths(value: Any, change: Callable[[Path], object]) -> Any:
    if isinstance(value, dict):
        return {key: _map_paths(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_paths(item, change) for item in value]
    return change(value) if isinstance(value, Path) else value
