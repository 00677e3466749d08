"""Fills a template, with its styles and scripts inlined."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

_TEMPLATES = Path(__file__).parents[1] / "templates"


def render(template: str, **values: object) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="replace")


def short(number: float | None) -> float | None:
    """Five significant digits, which is more than a page shows."""
    return None if number is None else float(f"{number:.5g}")


def with_prefix(number: float, unit: str) -> tuple[str, str]:
    """56988 J becomes ("57.0", "kJ")."""
    steps = sum(abs(number) >= 999.5 * 1000**step for step in range(4))
    return f"{number / 1000**steps:#.3g}".rstrip(".") if number else "0", " kMGT"[steps].strip() + unit


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["inline"] = lambda name: Markup((_TEMPLATES / name).read_text("utf-8"))
    environment.filters |= {
        "script_json": _script_json,
        "thousands": "{:,}".format,
        "with_prefix": with_prefix,
    }
    return environment


def _script_json(value: object) -> Markup:
    """Without a `<`, no text can end the script element that holds it."""
    return Markup(to_json(value, inf_nan_mode="null").decode().replace("<", "\\u003c"))
