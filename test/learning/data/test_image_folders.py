import io
import shutil
import unicodedata
from contextlib import nullcontext

import numpy as np
import pytest
from PIL import Image

from aerial_fl.errors import InputError
from aerial_fl.learning.data import FleetData, check_data, images, read_image
from aerial_fl.scenario import Scenario, load_scenario
from aerial_fl.scenario.data import DataSettings

SHADES = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10


def write(folder, first_shade=0, **counts):
    """Plain images, each of a shade of its own."""
    for name, count in counts.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for shade in range(first_shade, first_shade + count):
            Image.new("L", (8, 8), shade).save(folder / name / f"{shade:03}.png")
        first_shade += count


def shades(arrays):
    return (arrays.inputs[:, 0, 0, 0] * 255).round().astype(int).tolist()


@pytest.fixture
def own(tmp_path):
    """Two drones with folders of their own, neither of which has every class."""
    write(tmp_path / "a", boat=2, tree=1)
    write(tmp_path / "b", car=1, tree=2)
    write(tmp_path / "validation", boat=1, car=1, tree=1)
    write(tmp_path / "test", tree=1)
    data = {"validation_path": str(tmp_path / "validation"), "test_path": str(tmp_path / "test")}
    drones = [{"data_path": str(tmp_path / name)} for name in "ab"]
    return Scenario.model_validate({"data": data, "fleet": {"drones": drones}})


def shared(path, **keys):
    return Scenario.model_validate({"data": {"path": str(path), **keys}, "fleet": {"count": 2}})


def turned():
    image = Image.fromarray(np.rot90(SHADES))
    image.getexif()[0x0112] = 6
    return image


@pytest.mark.parametrize(
    ("image", "name"),
    [
        *((Image.fromarray(SHADES).convert(mode), "a.png") for mode in ("L", "LA", "RGB", "RGBA", "P")),
        *((Image.fromarray(SHADES), f"a.{suffix}") for suffix in ("bmp", "pgm", "gif")),
        *((Image.fromarray(SHADES.astype(np.uint16) * 257), f"a.{end}") for end in ("png", "tif", "pgm")),
        (Image.fromarray(SHADES / np.float32(255)), "a.tif"),
        (Image.fromarray(SHADES).convert("CMYK"), "a.tif"),
        (turned(), "a.png"),
    ],
)
def test_one_picture_reads_the_same_however_it_was_saved(tmp_path, image, name):
    image.save(tmp_path / name, exif=image.getexif())
    for colour, channels in (("rgb", 3), ("grey", 1)):
        pixels = read_image(tmp_path / name, DataSettings(image_size_px=(4, 6), image_colour=colour))
        np.testing.assert_allclose(pixels * 255, [SHADES] * channels, atol=1e-4)


def test_what_is_transparent_is_white(tmp_path):
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png", DataSettings()).min() == 1


def test_class_indices_agree_between_drones_that_lack_classes(own):
    check_data(own)
    data = FleetData(own)
    assert (data.classes, data.input_shape) == (("boat", "car", "tree"), (3, 32, 32))
    assert [data.drone(drone).labels.tolist() for drone in own.drones] == [[0, 0, 2], [1, 2, 2]]
    assert data.test().labels.tolist() == [2]


def test_a_drone_needs_only_its_own_folder_and_the_list_of_classes(own, tmp_path):
    for name in ("a", "validation", "test"):
        shutil.rmtree(tmp_path / name)
    with pytest.raises(InputError, match=r"needs the list in data\.classes"):
        check_data(own, own.drones[1:], fog=False)
    own = load_scenario(own, {"data.classes": ["tree", "boat", "car"]})
    check_data(own, own.drones[1:], fog=False)
    assert FleetData(own).drone(own.drones[1]).labels.tolist() == [2, 0, 0]
    with pytest.raises(InputError, match=r"fleet\.drones\.0\.data_path: .* no such file"):
        check_data(own, fog=False)


def test_the_fog_needs_no_drones_folder(own, tmp_path):
    shutil.rmtree(tmp_path / "a")
    check_data(own, drones=[])


def test_accents_match_however_the_file_system_stores_them(own, tmp_path):
    write(tmp_path / "validation", **{unicodedata.normalize("NFC", "forêt"): 1})
    write(tmp_path / "a", **{unicodedata.normalize("NFD", "forêt"): 1})
    assert FleetData(own).drone(own.drones[0]).labels.tolist() == [0, 0, 2, 3]


def test_clutter_is_left_out_and_every_picture_is_found(own, tmp_path):
    boats = tmp_path / "a" / "boat"
    write(tmp_path / "a", **{".ipynb_checkpoints": 1, "__MACOSX": 1})
    write(boats, 50, flight_2=1)
    Image.new("L", (8, 8), 200).save(boats / "DJI_0001.JPG")
    for name in ("._000.png", ".DS_Store", "Thumbs.db", "notes.txt", "next.png.part"):
        shutil.copy(boats / "000.png", boats / name)
    (boats / "gone.png").symlink_to("nowhere")
    assert shades(FleetData(own).drone(own.drones[0])) == [0, 1, 200, 50, 2]


def test_new_samples_are_used_and_old_ones_not_decoded_again(own, tmp_path, monkeypatch):
    data, drone = FleetData(own), own.drones[0]
    assert data.drone(drone) is data.drone(drone)
    decoded, decode = [], images._decode
    monkeypatch.setattr(
        images, "_decode", lambda path, settings: decoded.append(path) or decode(path, settings)
    )
    write(tmp_path / "a", 100, car=1, unheard_of=1)
    (tmp_path / "a" / "boat" / "000.png").unlink()
    assert (shades(data.drone(drone)), data.drone(drone).labels.tolist()) == ([1, 100, 2], [0, 1, 2])
    assert decoded == [str(tmp_path / "a" / "car" / "100.png")]


@pytest.mark.parametrize("kind", ["png", "jpeg"])
def test_a_half_written_file_waits_until_it_is_whole(own, tmp_path, caplog, kind):
    file, path = io.BytesIO(), tmp_path / "a" / "boat" / f"new.{kind}"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)).save(file, kind)
    data, counts = FleetData(own), []
    for share in (0, 0.5, 1):
        path.write_bytes(file.getvalue()[: int(share * file.tell())])
        counts.append(len(data.drone(own.drones[0]).labels))
    assert counts == [3, 3, 4]
    assert str(path) in caplog.text


def test_a_drone_may_start_with_empty_class_folders(own, tmp_path):
    for path in (tmp_path / "a").rglob("*.png"):
        path.unlink()
    check_data(own)
    data = FleetData(own)
    assert data.drone(own.drones[0]).inputs.shape == (0, 3, 32, 32)
    write(tmp_path / "a", 9, tree=1)
    assert shades(data.drone(own.drones[0])) == [9]


def test_one_folder_is_split_between_drones_validation_and_test(tmp_path):
    write(tmp_path, train=20, tram=20)
    scenario = shared(tmp_path)
    data = FleetData(scenario)
    parts = [*map(data.drone, scenario.drones), data.validation(), data.test()]
    assert [len(part.labels) for part in parts] == [16, 16, 4, 4]
    assert sorted(shade for part in parts for shade in shades(part)) == list(range(40))
    assert all((part.labels == (np.array(shades(part)) >= 20)).all() for part in parts)


@pytest.mark.parametrize("parts", ["train val test", "Train Valid Test", "training validation TESTING"])
def test_train_val_and_test_folders_are_not_classes(tmp_path, parts):
    for first_shade, part in zip((0, 10, 20), parts.split(), strict=True):
        write(tmp_path / part, first_shade, boat=2, car=2)
    scenario = shared(tmp_path)
    data = FleetData(scenario)
    assert data.classes == ("boat", "car")
    assert sorted(shade for drone in scenario.drones for shade in shades(data.drone(drone))) == [0, 1, 2, 3]
    assert (shades(data.validation()), shades(data.test())) == ([10, 11, 12, 13], [20, 21, 22, 23])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"data.classes": ["boats", "car", "tree"]}, "'boat' is not one of .* did you mean 'boats'"),
        ({"data.test_path": None}, "data.test_path: the fog has no test data"),
        ({"data.validation_path": None}, "data.validation_path: the fog has no validation data"),
        ({"data.test_path": "tests"}, "data.test_path: .* did you mean 'test'"),
        ({"data.test_path": "test/tree"}, "one sub-folder of images a class"),
        ({"data.test_path": "validation"}, "data.test_path: .* is also data.validation_path"),
        ({"fleet.count": 3}, "fleet.drones.2.data_path: drone_3 has no data"),
        ({"data.name": "mnist_sample"}, "needs data.name: files"),
    ],
)
def test_mistakes_are_named(own, tmp_path, monkeypatch, overrides, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        check_data(load_scenario(own, overrides))


def test_more_than_fits_in_memory_is_refused_before_it_is_read(own, tmp_path):
    write(tmp_path / "a", car=90)
    with pytest.raises(InputError, match="the limit is 16 GiB"):
        check_data(load_scenario(own, {"data.image_size_px": 4096}))


@pytest.mark.parametrize(("inner", "refused"), [("", True), ("train", True), ("test", True), ("own", False)])
def test_a_drones_own_folder_is_apart_from_the_shared_and_the_test_samples(tmp_path, inner, refused):
    for part in ("train", "test", "own"):
        write(tmp_path / part, boat=10, car=10)
    scenario = load_scenario(shared(tmp_path), {"fleet.drones": [{"data_path": tmp_path / inner}]})
    with pytest.raises(InputError, match=r"data_path: .* overlaps data\.path") if refused else nullcontext():
        check_data(scenario)


def test_images_beside_the_class_folders_are_not_left_out_in_silence(tmp_path, caplog):
    write(tmp_path, boat=10, car=10)
    Image.new("L", (8, 8)).save(tmp_path / "loose.png")
    check_data(shared(tmp_path))
    assert "not in a class's sub-folder" in caplog.text
