"""Feeds the tests every case of the reference files, from here or from $AERIAL_FL_REFERENCE_DIR."""

import json
import os
from pathlib import Path

import pytest

FILES = {
    "power_case": ("power_control.json", "cases", "name"),
    "upload_case": ("upload_success.json", "points", "id"),
}


def pytest_generate_tests(metafunc: pytest.Metafunc):
    folder = Path(os.environ.get("AERIAL_FL_REFERENCE_DIR") or Path(__file__).parent)
    for argument, (file, key, name) in FILES.items():
        if argument in metafunc.fixturenames:
            cases = json.loads((folder / file).read_bytes())[key]
            metafunc.parametrize(argument, cases, ids=[case.get(name) for case in cases])
