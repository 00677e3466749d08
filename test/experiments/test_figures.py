import csv

import numpy as np
import pytest

from aerial_fl.experiments.figures import Panel, mean_and_margin, save_figure


@pytest.mark.filterwarnings("error")
def test_the_margin_is_students_and_skips_missing_samples():
    mean, margin = mean_and_margin([[1, 5, np.nan], [2, np.nan, np.nan], [3, np.nan, np.nan]])
    np.testing.assert_allclose(mean, [2, 5, np.nan])
    np.testing.assert_allclose(margin, [4.3027 / np.sqrt(3), np.nan, np.nan], rtol=1e-4)


def test_a_figure_is_saved_with_its_numbers(tmp_path):
    save_figure(tmp_path / "figure", [Panel("a", "x", "y", [1, 2], {"curve": [[1, 4], [3, 4]]})])
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader((tmp_path / "figure.csv").read_text().splitlines()))
    assert [(row["x"], row["mean"], row["samples"]) for row in rows] == [("1", "2.0", "2"), ("2", "4.0", "2")]
    assert float(rows[0]["high_95"]) == pytest.approx(2 + 12.706, abs=1e-3)
