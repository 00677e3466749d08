"""Turns a failed validation into lines that name the key, the cause and the nearest valid spelling."""

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails


def section_in(annotation: Any) -> type[BaseModel] | None:
    """The section that a field holds, looking inside `X | None` and `tuple[X, ...]`."""
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)


def suggestion(word: str, choices: Sequence[str]) -> str:
    spellings = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower()[:100], spellings, n=1)
    return f"; did you mean {spellings[close[0]]!r}?" if close else ""


def describe(root: type[BaseModel], error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"{key}: unknown key{_nearest_key(root, error['loc'])}"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    if error["type"] == "missing":
        return f"{key}: a value is missing"
    expected = {"model_type": "should be a mapping of keys", "tuple_type": "should be a list"}.get(
        error["type"], error["msg"].removeprefix("Input ").partition(", unable to")[0]
    )
    given = error["input"]
    shown = {dict: "a mapping", list: "a list", type(None): "empty"}.get(type(given)) or f"{given!r:.60}"
    hint = ""
    if error["type"] == "literal_error" and isinstance(given, str):
        hint = suggestion(given, re.findall(r"'(\w+)'", expected))
    return f"{key}: {expected}, but is {shown}{hint}"


def _nearest_key(root: type[BaseModel], location: Sequence[int | str]) -> str:
    section = root
    for part in location[:-1]:
        if isinstance(part, str):
            section = section_in(section.model_fields[part].annotation) or section
    word, siblings = str(location[-1]), list(section.model_fields)
    elsewhere = [key for key in _all_keys(root) if f".{key}".endswith(f".{word}")]
    if "." in word and elsewhere:
        return "; write each part of a dotted key on its own, indented line"
    return (
        suggestion(word, siblings)
        or (f"; did you mean {elsewhere[0]!r}?" if elsewhere else "")
        or f"; the keys here are {', '.join(siblings)}"
    )


def _all_keys(section: type[BaseModel], prefix: str = "") -> Iterator[str]:
    yield from (prefix + name for name in section.model_fields)
    for name, field in section.model_fields.items():
        if inner := section_in(field.annotation):
            yield from _all_keys(inner, f"{prefix}{name}.")
