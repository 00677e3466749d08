import numpy as np
import pytest

from aerial_fl.errors import InputError
from aerial_fl.learning.data import FleetData, check_data
from aerial_fl.scenario import Scenario, load_scenario

X = np.random.default_rng(0).integers(0, 256, (30, 3, 5, 6), np.uint8)
Y = np.arange(30) % 3


@pytest.fixture
def scenario(tmp_path):
    for name in ("drone", "validation", "test"):
        np.savez(tmp_path / name, x=X, y=Y)
    data = {f"{part}_path": str(tmp_path / f"{part}.npz") for part in ("validation", "test")}
    return Scenario.model_validate(
        {"data": data, "fleet": {"drones": [{"data_path": tmp_path / "drone.npz"}]}}
    )


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": X, "y": Y},
        {"X": X.transpose(0, 2, 3, 1), "y": Y[:, None].astype(np.uint8)},
        {"images": np.asfortranarray(X / 255), "labels": Y.astype(float)},
        {"inputs": (X / 255).astype(">f4"), "targets": np.eye(3)[Y]},
        {"arr_0": X, "arr_1": Y.astype(str)},
        {"x_train": X, "y_train": Y.astype(bytes), "x_test": X[:1], "y_test": Y[:1]},
    ],
)
def test_the_same_samples_however_they_were_saved(scenario, tmp_path, arrays):
    np.savez_compressed(tmp_path / "drone", **arrays)
    check_data(scenario)
    inputs, labels = FleetData(scenario).drone(scenario.drones[0])
    np.testing.assert_allclose(inputs, X / 255, atol=1e-6)
    assert (inputs.dtype, labels.dtype, labels.tolist()) == (np.float32, np.int64, Y.tolist())


def test_a_keras_file_is_split_and_keeps_its_test_part(tmp_path):
    np.savez(tmp_path / "all", x_train=X[:, 0], y_train=Y, x_test=X[:7, 1], y_test=Y[:7])
    scenario = Scenario.model_validate({"data": {"path": tmp_path / "all.npz"}, "fleet": {"count": 3}})
    data = FleetData(scenario)
    assert (data.input_shape, data.classes) == ((1, 5, 6), ("0", "1", "2"))
    assert [len(part.labels) for part in (*map(data.drone, scenario.drones), data.validation())] == [
        9,
        9,
        9,
        3,
    ]
    np.testing.assert_allclose(data.test().inputs[:, 0], X[:7, 1] / 255, atol=1e-6)


def test_a_drone_needs_only_its_own_file(scenario, tmp_path):
    np.savez(tmp_path / "drone", x=X[:2], y=["tree", "car"])
    (tmp_path / "validation.npz").unlink()
    scenario = load_scenario(scenario, {"data.classes": ["boat", "car", "tree"]})
    check_data(scenario, fog=False)
    data = FleetData(scenario)
    assert (data.input_shape, data.drone(scenario.drones[0]).labels.tolist()) == ((3, 5, 6), [2, 1])


def test_a_rewritten_file_is_used_once_it_is_whole(scenario, tmp_path):
    path, data, drone = tmp_path / "drone.npz", FleetData(scenario), scenario.drones[0]
    whole = path.read_bytes()
    np.savez(path, x=X[:4], y=Y[:4])
    counts = [len(data.drone(drone).labels)]
    for content in (b"", whole[:900], whole):
        path.write_bytes(content)
        counts.append(len(data.drone(drone).labels))
    assert counts == [4, 4, 4, 30]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"pixels": X, "y": Y}, r"`x` and `y`, but found \['pixels', 'y'\]"),
        ({"x": X, "y": Y[1:]}, "30 inputs but 29 labels"),
        ({"x": X, "y": Y / 2}, "other targets need a task.function"),
        ({"x": X, "y": Y - 1}, "whole numbers from 0"),
        ({"x": X, "y": Y + 1}, "the label 3, but the fleet's class indices end at 2"),
        ({"x": X * np.nan, "y": Y}, "NaN"),
        ({"x": X[:, :, :4], "y": Y}, r"drones.0.data_path: .* \(3, 4, 6\), but others \(3, 5, 6\)"),
        ({"x": X.astype(object), "y": Y}, "Object arrays cannot be loaded"),
    ],
)
def test_mistakes_are_named(scenario, tmp_path, arrays, message):
    np.savez(tmp_path / "drone", **arrays)
    with pytest.raises(InputError, match=message):
        check_data(scenario)


def test_another_kind_of_file_is_named(scenario, tmp_path):
    (tmp_path / "drone.npz").write_text("x,y\n1,0\n")
    with pytest.raises(InputError, match=r"drone\.npz: expected an image folder or a whole \.npz"):
        check_data(scenario)


def test_labels_that_could_be_names_or_indices_are_not_guessed(scenario):
    with pytest.raises(InputError, match=r"label 2 could be a class's name or its index, .* '10'"):
        check_data(load_scenario(scenario, {"data.classes": ["0", "1", "10", "2"]}))
