import re
from pathlib import Path

import pytest

from aerial_fl.protocol.outcomes import OUTCOMES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_outcome_is_documented():
    page = (ROOT / "docs" / "run-folder.md").read_text()
    assert [outcome for outcome in OUTCOMES if f"| `{outcome}` |" not in page] == []


def test_the_python_api_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python-api.md").read_text(), re.DOTALL)
    for example in examples:
        exec(example, {})
    assert len(list(tmp_path.glob("runs/*/model.safetensors"))) == len(examples) == 3
