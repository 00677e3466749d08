"""Reads a scenario from a preset or a file, with overrides, and writes it out again."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from aerial_fl.errors import InputError
from aerial_fl.scenario.mistakes import describe, suggestion
from aerial_fl.scenario.scenario import Scenario
from aerial_fl.scenario.section import absolute
from aerial_fl.scenario.yaml_text import parse_yaml

PRESETS = Path(__file__).parents[1] / "presets"
MAX_FILE_BYTES = 32 * 2**20
_SHOWN_MISTAKES = 10


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def load_scenario(source: str | Path | Scenario, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Load a preset by name or a YAML file, or copy a scenario, with dotted keys overridden.

    A relative path starts from the file that names it, or in an override from the working folder.
    """
    if isinstance(source, Scenario):
        name, folder, settings = "scenario", Path(), source.model_dump(mode="json")
    else:
        path = _find(source)
        name, folder, settings = str(source), path.parent, _read(path, str(source))
    overrides = _last_say(overrides or {})
    for key, value in overrides.items():
        settings = _override(settings, key.split("."), value, key)

    scenario = _validate(settings, folder, name, overrides)
    if overrides and folder != Path.cwd():
        from_here = _validate(settings, Path(), name, overrides).model_dump(mode="json")
        resolved = scenario.model_dump(mode="json")
        for key in overrides:
            resolved = _take(resolved, from_here, key.split("."))
        scenario = _validate(resolved, folder, name, overrides)
    return scenario


def scenario_name(source: str | Path) -> str:
    """What a run of this preset or file is named after."""
    return Path(source).stem


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` texts, whose values are YAML."""
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {assignment}: expected KEY=VALUE")
        overrides.pop(key.strip(), None)  # the last one given is also the last one applied
        try:
            overrides[key.strip()] = parse_yaml(text)
        except InputError as error:
            raise InputError(f"--set {key}: {error}") from None
    return overrides


def dump_scenario(scenario: Scenario) -> str:
    """Every setting as YAML that loads to an equal scenario from any folder."""
    return yaml.dump(
        scenario.model_dump(mode="json"), Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True
    )


def _find(source: str | Path) -> Path:
    if source in preset_names():
        return absolute(PRESETS / f"{source}.yaml")
    path = absolute(source)
    if not os.path.exists(path):  # noqa: PTH110 (pathlib raises for a name that is too long)
        hint = suggestion(str(source), preset_names()) or f" (presets: {', '.join(preset_names())})"
        raise InputError(f"{source}: no such file or preset{hint}")
    return path


def _read(path: Path, name: str) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"a scenario may have at most {MAX_FILE_BYTES // 2**20} MiB")
        settings = parse_yaml(content)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{name}: expected settings, one `key: value` a line")
    return settings


def _last_say(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Without the overrides whose section or list a later one replaces."""
    keys = list(overrides)
    replaced = {key for n, key in enumerate(keys) if any(key.startswith(f"{later}.") for later in keys[n:])}
    return {key: value for key, value in overrides.items() if key not in replaced}


def _override(node: Any, parts: list[str], value: Any, key: str) -> Any:
    """A copy of `node` with the value in place. It copies because YAML aliases share their objects."""
    if not parts:
        return value
    head, *rest = parts
    if isinstance(node, list):
        if not head.isdecimal() or int(head) >= len(node):
            raise InputError(f"--set {key}: {head!r} is not an index of this list of {len(node)}")
        index = int(head)
        return [*node[:index], _override(node[index], rest, value, key), *node[index + 1 :]]
    if head.isdecimal():
        raise InputError(f"--set {key}: the scenario lists no entries here, so give the whole list")
    node = node if isinstance(node, dict) else {}
    return node | {head: _override(node.get(head), rest, value, key)}


def _take(target: Any, source: Any, parts: list[str]) -> Any:
    """`target`, with the value at these keys taken from `source`."""
    if parts:
        place: Any = int(parts[0]) if isinstance(target, list) else parts[0]
        target[place] = _take(target[place], source[place], parts[1:])
        return target
    return source


def _validate(settings: dict[str, Any], folder: Path, name: str, overrides: Iterable[str]) -> Scenario:
    try:
        return Scenario.model_validate(settings, context={"folder": folder})
    except ValidationError as failure:
        lines = []
        for error in failure.errors(include_url=False)[:_SHOWN_MISTAKES]:
            line = describe(Scenario, error)
            at = line.partition(":")[0] + "."
            overridden = any(at.startswith(f"{key}.") or key.startswith(at) for key in overrides)
            lines.append(f"{'--set' if overridden else name + ':'} {line}")
        raise InputError("\n".join(lines)) from None
