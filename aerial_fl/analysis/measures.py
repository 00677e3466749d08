"""The numbers by which runs are compared."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aerial_fl.analysis.intervals import mean_and_margin
from aerial_fl.analysis.leaks import LeakTotals
from aerial_fl.analysis.summary import Summary


class Estimate(NamedTuple):
    mean: float | None
    margin: float | None
    """Half the 95% confidence interval; None with fewer than two runs."""
    runs: int


class Headline(NamedTuple):
    key: str
    heading: str
    scale: float

    def text(self, value: Estimate | None) -> str:
        if value is None or value.mean is None:
            return "-"
        magnitude = math.floor(math.log10(abs(value.mean) * self.scale or 1))
        decimals = min(9, max(0, 2 - magnitude))  # three significant digits
        numbers = (number for number in (value.mean, value.margin) if number is not None)
        return " ± ".join(f"{number * self.scale:,.{decimals}f}" for number in numbers)


HEADLINES = (
    Headline("test_accuracy", "accuracy %", 100),
    Headline("secrecy_rate_bps", "secrecy Mbit/s", 1e-6),
    Headline("protected_share", "protected %", 100),
    Headline("energy_j", "energy kJ", 1e-3),
    Headline("model_time_s", "model time s", 1),
)


def measures(summary: Summary) -> dict[str, float | None]:
    """Every number of a summary, flat."""
    numbers = {key: value for key, value in summary.items() if type(value) in (int, float)}
    for attack in LeakTotals().summary():
        numbers |= {f"{attack}.{key}": value for key, value in (summary.get(attack) or {}).items()}
    return numbers | {f"outcome_{word}": count for word, count in summary.get("outcomes", {}).items()}


def estimate(samples: Sequence[float | None]) -> Estimate:
    known = [sample for sample in samples if sample is not None]
    mean, margin = (float(value) if math.isfinite(value) else None for value in mean_and_margin(known))
    return Estimate(mean, margin, len(known))
