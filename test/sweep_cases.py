"""What the tests of sweeps share."""

import csv

from swarms import TINY

TINY_OPTIONS = [f"--set={key}={value}" for key, value in (TINY | {"task.model": "logistic"}).items()]


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
