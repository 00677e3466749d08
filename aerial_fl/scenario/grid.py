"""A grid of settings and seeds, as the command line gives it."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from aerial_fl.errors import InputError
from aerial_fl.scenario import Scenario, load_scenario
from aerial_fl.scenario.differences import as_text
from aerial_fl.scenario.yaml_text import parse_yaml

MAX_RUNS = 10_000


class Point(NamedTuple):
    """One run of the grid."""

    settings: dict[str, str]
    """The value of each varied key, as text."""
    seed: int

    @property
    def label(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in (*self.settings.items(), ("seed", self.seed)))


@dataclass(frozen=True)
class Grid:
    source: str
    """A preset or a YAML file."""
    overrides: Mapping[str, Any]
    varied: Mapping[str, Sequence[Any]]
    seeds: Sequence[int] | int
    """The seeds, or how many to take, counting from the scenario's."""

    def __post_init__(self) -> None:
        if both := self.varied.keys() & self.overrides.keys():
            raise InputError(f"{min(both)} is given to both --set and --vary")
        seed_count = self.seeds if isinstance(self.seeds, int) else len(self.seeds)
        size = seed_count * math.prod(map(len, self.varied.values()))
        if size > MAX_RUNS:
            raise InputError(f"this grid has {size:,} runs; a sweep may have at most {MAX_RUNS:,}")

    @property
    def digest(self) -> str:
        facts = json.dumps([self.source, self.overrides, self.varied, self.seeds])
        return hashlib.sha256(facts.encode()).hexdigest()[:8]

    def check(self) -> None:
        """Raise InputError unless every combination is a valid scenario."""
        for chosen in self._combinations():
            self._load(chosen)

    def runs(self) -> Iterator[tuple[Point, Scenario]]:
        """The last key varies fastest, and the seeds faster still."""
        for chosen in self._combinations():
            settings = {key: as_text(value) for key, value in chosen.items()}
            base = self._load(chosen)
            seeds = range(base.seed, base.seed + self.seeds) if isinstance(self.seeds, int) else self.seeds
            for seed in seeds:
                yield Point(settings, seed), load_scenario(base, {"seed": seed})

    def _combinations(self) -> Iterator[dict[str, Any]]:
        for values in itertools.product(*self.varied.values()):
            yield dict(zip(self.varied, values, strict=True))

    def _load(self, chosen: Mapping[str, Any]) -> Scenario:
        try:
            return load_scenario(self.source, {**self.overrides, **chosen})
        except InputError as error:
            message = str(error)
            for key in chosen:
                message = re.sub(rf"^--set (?={re.escape(key)}[.:])", "--vary ", message, flags=re.MULTILINE)
            raise InputError(message) from None


def parse_varied(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """Read `KEY=[a, b]` texts. The brackets may be left out."""
    varied: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, _, text = (part.strip() for part in assignment.partition("="))
        try:
            values = parse_yaml(text if text.startswith("[") else f"[{text}]")
        except InputError as error:
            raise InputError(f"--vary {key}: {error}") from None
        if not (key and values and isinstance(values, list)):
            raise InputError(f"--vary {assignment}: expected KEY=[a, b, ...]")
        if key == "seed":
            raise InputError("--vary seed: give the seeds with --seeds")
        if key in varied:
            raise InputError(f"--vary {key} is given twice")
        if len(set(map(as_text, values))) < len(values):
            raise InputError(f"--vary {key}: a value is given twice")
        varied[key] = values
    return varied


def parse_seeds(text: str) -> list[int] | int:
    """A bare number is a count. Anything else lists seeds and ranges: `0-4`, `3,7,11`, `[7]`."""
    if re.fullmatch(r"\s*0*[1-9]\d{0,18}\s*", text):
        return int(text)
    seeds: list[int] = []
    for part in text.strip().strip("[]").replace(",", " ").split() or [""]:
        found = re.fullmatch(r"(\d{1,19})(?:-(\d{1,19}))?", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise InputError(f"--seeds {text}: expected a count (5), a range (0-4) or a list (3,7,11)")
        first, last = int(found[1]), int(found[2] or found[1])
        if len(seeds) + last - first >= MAX_RUNS:
            raise InputError(f"--seeds {text}: a sweep may have at most {MAX_RUNS:,} runs")
        seeds += range(first, last + 1)
    if len(set(seeds)) < len(seeds):
        raise InputError(f"--seeds {text}: a seed is given twice")
    return seeds
