import runpy
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """A copy of the examples, with a few images in their folders."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    made = shutil.ignore_patterns("digits", "*.safetensors", "__pycache__")
    copy = shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path / "examples", ignore=made)
    runpy.run_path(copy / "image_folders/make_folders.py")["make_folders"](copy / "image_folders/digits", 20)
    return copy
