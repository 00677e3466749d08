"""Prints docs/settings.md from the settings themselves. `make docs` runs it."""

import json
from typing import Literal, get_args, get_origin

from pydantic_core import to_jsonable_python

from aerial_fl.scenario import Scenario
from aerial_fl.scenario.mistakes import section_in

OPENING = """# Settings

Every key of a [scenario](scenarios.md). `make docs` writes this page from the code.
Positions are `[east, north, up]` from `origin`.
"""

UNITS = {
    "_dbm_per_hz": "dBm/Hz",
    "_per_km2": "1/km²",
    "_kg_m3": "kg/m³",
    "_m_s": "m/s",
    "_bits": "bit",
    "_deg": "degree",
    "_m2": "m²",
    "_kg": "kg",
    "_hz": "Hz",
    "_db": "dB",
    "_px": "pixel",
    "_m": "m",
    "_s": "s",
    "_j": "J",
    "_w": "W",
}


def choices(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in choices(inner)]


def row(key, field):
    unit = next((unit for ending, unit in UNITS.items() if key.endswith(ending)), "")
    value = to_jsonable_python(field.default)
    default = "" if isinstance(value, dict) else f"`{json.dumps(value).strip(chr(34))}`"
    meaning = field.description or f"Replaces `fleet.{key.rpartition('.')[2]}` for this drone."
    if options := choices(field.annotation):
        meaning += " One of " + ", ".join(f"`{option}`" for option in options) + "."
    return f"| `{key}` | {unit} | {default} | {meaning} |"


def rows(section, prefix, described):
    for name, field in section.model_fields.items():
        inner = section_in(field.annotation)
        if inner is None or field.description:
            yield row(prefix + name, field)
        if inner in described:
            yield f"| `{prefix}{name}.*` | | | The keys of `{described[inner]}`. |"
        elif inner:
            described[inner] = prefix + name + (".N" if get_origin(field.annotation) is tuple else "")
            yield from rows(inner, f"{described[inner]}.", described)


def page():
    head = ["| Key | Unit | Default | Meaning |", "|---|---|---|---|"]
    sections = {name: section_in(field.annotation) for name, field in Scenario.model_fields.items()}
    lines = [OPENING, *head]
    lines += [row(name, Scenario.model_fields[name]) for name, inner in sections.items() if inner is None]
    described = {}
    for name, inner in sections.items():
        if inner:
            lines += ["", f"## {name}", "", *head, *rows(inner, f"{name}.", described)]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
