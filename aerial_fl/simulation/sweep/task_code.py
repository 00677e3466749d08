"""The user's code that a scenario runs."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from aerial_fl.scenario.data import TaskSettings


def task_files(task: TaskSettings) -> list[Path]:
    """The source of `task.function`. A file comes with the modules and packages beside it that it imports."""
    if task.file is None:
        spec = find_spec(task.source) if task.source else None
        return [Path(spec.origin)] if spec and spec.origin else []
    folder, found, unread = task.file.parent, {task.file}, [task.file]
    while unread:
        for name in _imported(unread.pop()) - {"aerial_fl"}:
            new = {*folder.glob(f"{name}.py"), *(folder / name).rglob("*.py")} - found
            found |= new
            unread += new
    return sorted(found)


@contextmanager
def forgetting_task(task: TaskSettings) -> Iterator[None]:
    """Undo a task file's imports of its neighbours: the next task may have others of the same names."""
    search_path, known = list(sys.path), set(sys.modules)
    try:
        yield
    finally:
        if task.file:
            neighbours = {name for name in set(sys.modules) - known if _lies_in(task.file.parent, name)}
            for name in neighbours:
                del sys.modules[name]
        sys.path[:] = search_path


def _lies_in(folder: Path, module: str) -> bool:
    top, own = module.partition(".")[0], getattr(sys.modules[module], "__dict__", {})
    place = own.get("__file__") or next(iter(own.get("__path__", ())), "")
    return top != "aerial_fl" and str(place).startswith(str(folder / top))


def _imported(file: Path) -> set[str]:
    """The top-level names that a file imports."""
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError, OSError):  # then nothing that works imports it
        return set()
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {module.partition(".")[0] for module in modules}
