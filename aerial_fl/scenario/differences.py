"""Settings as text, and the settings in which scenarios differ."""

from collections.abc import Iterator, Sequence
from typing import Any


def as_text(value: Any) -> str:
    """On one line, much as it is typed after `--set KEY=`."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_text, value)) + "]"
    if isinstance(value, float):
        return f"{value:.12g}"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def differing(dumps: Sequence[Any], key: str = "") -> Iterator[tuple[str, list[str]]]:
    """Each dotted key whose value is not the same in all these dumped scenarios, with its value in each."""
    first = dumps[0]
    if all(dump == first for dump in dumps):
        return
    if all(isinstance(dump, dict) for dump in dumps):
        parts = list(first)
    elif all(isinstance(dump, list) and len(dump) == len(first) for dump in dumps) and isinstance(
        first[0], dict
    ):
        parts = list(range(len(first)))
    else:
        yield key[1:], [as_text(dump) for dump in dumps]
        return
    for part in parts:
        yield from differing([dump[part] for dump in dumps], f"{key}.{part}")
