import dataclasses
import gzip
import hashlib
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from aerial_fl.errors import InputError
from aerial_fl.learning.data import FleetData, check_data, idx
from aerial_fl.scenario import Scenario, load_scenario

FULL_MNIST = Path(__file__).parents[4] / "shared" / "data" / "mnist"
SAMPLE = {path.stem: gzip.decompress(path.read_bytes()) for path in idx.SAMPLE_FOLDER.glob("*.gz")}
IMAGES = "train-images-idx3-ubyte"


def mnist(path=None, name="mnist"):
    return load_scenario(Scenario(), {"data.name": name, "data.path": path and str(path)})


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(idx.SAMPLE_FOLDER, tmp_path / "files")


@pytest.fixture
def mirror(folder, tmp_path, monkeypatch):
    """Publishes the sample as MNIST on a loopback server, and lists the paths that are asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        sha256 = {name: hashlib.sha256(content).hexdigest() for name, content in SAMPLE.items()}
        url = f"http://127.0.0.1:{server.server_port}"
        local = dataclasses.replace(idx.PUBLICATIONS["mnist"], url=url, sha256=sha256)
        monkeypatch.setitem(idx.PUBLICATIONS, "mnist", local)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        server.shutdown()


def test_the_sample_is_small_balanced_and_standardised():
    assert sum(path.stat().st_size for path in idx.SAMPLE_FOLDER.iterdir()) < 2e6
    inputs, labels = FleetData(Scenario()).test()
    assert np.bincount(labels).tolist() == [200] * 10
    assert (inputs.shape, inputs.dtype) == ((2000, 1, 28, 28), np.float32)
    assert (inputs.mean(), inputs.std()) == pytest.approx((0, 1), abs=0.03)


def test_checking_needs_no_torch():
    code = (
        "import sys; from aerial_fl.learning.data import check_data; from aerial_fl.scenario import Scenario;"
        "check_data(Scenario()); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "spell", ["{}".format, "{}.gz".format, "MNIST/raw/{}".format, lambda name: name.replace("-idx", ".idx")]
)
def test_unpacked_files_as_people_have_them(tmp_path, spell):
    for name, content in SAMPLE.items():
        path = tmp_path / spell(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    assert np.array_equal(
        FleetData(mnist(tmp_path)).validation().inputs, FleetData(Scenario()).validation().inputs
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>Not found, sorry</html>", "not an IDX file of images"),
        (SAMPLE[IMAGES][:1000], "it has 1,000 bytes, but should have 7,056,016"),
        (gzip.compress(SAMPLE[IMAGES][:9000])[:500], "cannot be read"),
        (SAMPLE["t10k-images-idx3-ubyte"], "expected 9,000 images .* found 2,000"),
    ],
    ids=["page", "cut", "cut gzip", "other part"],
)
def test_a_damaged_file_is_named(folder, content, message):
    (folder / f"{IMAGES}.gz").write_bytes(content)
    with pytest.raises(InputError, match=f"{IMAGES}.gz: .*{message}"):
        check_data(mnist(folder))


def test_only_the_fog_needs_the_test_files(folder):
    (folder / "t10k-images-idx3-ubyte.gz").unlink()
    check_data(mnist(folder), fog=False)
    with pytest.raises(InputError, match=r"data\.path: .* holds no t10k-images"):
        check_data(mnist(folder), drones=[])


def test_another_data_sets_files_are_refused(folder, mirror):
    with pytest.raises(InputError, match=r"belongs to mnist, but data\.name is fashion_mnist"):
        check_data(mnist(folder, "fashion_mnist"))


def test_files_are_downloaded_once(mirror):
    check_data(mnist())
    assert np.array_equal(FleetData(mnist()).test().inputs, FleetData(Scenario()).test().inputs)
    assert sorted(mirror) == sorted(f"/{name}.gz" for name in SAMPLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [(gzip.compress(b"other"), "wrong checksum"), (b"\x1f\x8b\x08", "failed"), (None, "404")],
    ids=["other", "cut", "missing"],
)
def test_a_bad_download_stays_out_of_the_cache(mirror, folder, tmp_path, content, message):
    served = folder / f"{IMAGES}.gz"
    served.write_bytes(content) if content else served.unlink()
    with pytest.raises(InputError, match=rf"{message}.*data\.path"):
        check_data(mnist())
    cached = {path.name for path in (tmp_path / "cache/aerial_fl/mnist").iterdir()}
    assert cached == {"train-labels-idx1-ubyte", "t10k-labels-idx1-ubyte"}


@pytest.mark.skipif(not FULL_MNIST.is_dir(), reason="needs full MNIST in ../shared/data/mnist")
def test_full_mnist_has_our_checksums_and_feeds_ten_thousand_drones():
    for name, sha256 in idx.PUBLICATIONS["mnist"].sha256.items():
        assert hashlib.sha256(gzip.decompress((FULL_MNIST / f"{name}.gz").read_bytes())).hexdigest() == sha256
    scenario = load_scenario(mnist(FULL_MNIST), {"fleet.count": 10_000, "data.split": "dirichlet"})
    data = FleetData(scenario)
    assert {len(data.drone(drone).labels) for drone in scenario.drones} == {5}
