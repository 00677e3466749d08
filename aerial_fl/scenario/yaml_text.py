"""YAML read as mappings, lists, text and null, and nothing else.

The setting that a value belongs to decides its type. YAML's own guesses would make a string of
`1e-3`, a number of the id `007` and a boolean of the id `no`.
"""

from collections.abc import Iterator
from typing import Any

import yaml

from aerial_fl.errors import InputError

MAX_DEPTH = 32
MAX_VALUES = 2_000_000
"""Counted with aliases expanded, so a small file cannot unfold into a huge one."""

_NULLS = ("", "~", "null", "Null", "NULL")


class Blank(dict[str, Any]):
    """What follows a key that has nothing after it or under it, which `null` and `{}` are not."""


def parse_yaml(source: bytes | str) -> Any:
    try:
        return _Reader(yaml.parse(source, Loader=yaml.CBaseLoader)).document()
    except yaml.MarkedYAMLError as error:
        if "cannot start any token" in str(error.problem):
            error.context = "(indent with spaces, not tabs; quote a value that starts with @, % or `)"
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}{error.problem} {error.context or ''}".strip()) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"not readable as UTF-8 text: {str(error).splitlines()[0]}") from None


def _refuse(event: Any, problem: str) -> InputError:
    return InputError(f"line {event.start_mark.line + 1}: {problem}")


class _Reader:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), 0)
                if found is not None and value is not None:
                    raise _refuse(event, "a second document starts here; a file holds one")
                found = found if value is None else value
        return found

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise _refuse(event, f"nested more than {MAX_DEPTH} levels deep")
        before = self._values
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _refuse(event, f"no anchor &{event.anchor} is complete before this alias")
            value, size = self._anchors[event.anchor]
            self._values += size - 1
        elif isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth)
        self._values += 1
        if self._values > MAX_VALUES:
            raise _refuse(event, f"more than {MAX_VALUES:,} values, with aliases expanded")
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._children():
            key = self._value(event, depth + 1)
            if not isinstance(key, str):
                raise _refuse(event, "a key must be a name")
            if key in own:
                raise _refuse(event, f"the key {key!r} is given twice")
            given = next(self._events)
            value = self._value(given, depth + 1)
            if isinstance(given, yaml.ScalarEvent) and value is None and not given.value:
                value = Blank()
            if key != "<<":
                own[key] = value
                continue
            for base in value if isinstance(value, list) else [value]:
                if not isinstance(base, dict):
                    raise _refuse(event, "<< takes mappings")
                merged = base | merged
        return merged | own
