import stat

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from swarms import outcomes, records, tiny

from aerial_fl.errors import RunError
from aerial_fl.protocol.codec import Dropped, pack_tensors, unpack_tensors
from aerial_fl.protocol.updates import UpdateCodec
from aerial_fl.simulation import simulate
from aerial_fl.storage.residuals import FolderShelf

SIZE, PARAMETERS = 21_900, 21_840
SCENARIOS = {kind: tiny({"link.compression": kind}) for kind in ("none", "int8", "top_k")}
DRONE, OTHER = SCENARIOS["none"].drones[:2]
compressed = pytest.mark.parametrize("kind", ["int8", "top_k"])


def codec(kind, dtype=np.float32):
    return UpdateCodec(SCENARIOS[kind], SIZE, PARAMETERS, dtype)


def update(seed, dtype=np.float32):
    return np.random.default_rng(seed).standard_normal(SIZE).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("kind", "least_gain"), [("none", 1), ("int8", 3.8), ("top_k", 9)])
def test_every_payload_has_the_announced_size(kind, least_gain, dtype):
    packer = codec(kind, dtype)
    for values in (update(0, dtype), np.zeros(SIZE, dtype), np.ones(SIZE, dtype), update(0, dtype) * np.inf):
        assert len(packer.pack(DRONE, 1, values)) == packer.payload_bytes
    assert codec("none", dtype).payload_bytes / packer.payload_bytes >= least_gain


def test_int8_is_as_fine_as_each_block_allows():
    values = update(0)
    values[256:] *= 1e-6
    error = np.abs(codec("int8").unpack(codec("int8").pack(DRONE, 1, values)) - values)
    assert error[:256].max() <= np.abs(values[:256]).max() / 253
    assert error[256:].max() <= np.abs(values[256:]).max() / 253


def test_top_k_keeps_the_largest():
    values = update(0)
    got = codec("top_k").unpack(codec("top_k").pack(DRONE, 1, values))[:PARAMETERS]
    largest = np.sort(np.argsort(-np.abs(values[:PARAMETERS]))[:1092])
    assert np.flatnonzero(got).tolist() == largest.tolist()
    assert (got[largest] == values[largest]).all()


@compressed
def test_buffers_are_exact_and_what_is_left_out_is_sent_later(kind):
    packer, sent, meant = codec(kind), 0, 0
    for round in (1, 2, 5, 6):
        got = packer.unpack(packer.pack(DRONE, round, update(round)))
        packer.pack(OTHER, round, update(9))
        assert (got[PARAMETERS:] == update(round)[PARAMETERS:]).all()
        sent, meant = sent + got, meant + update(round)
    residual = packer.shelf.read(DRONE, 6)
    assert np.abs(residual).max() > 1e-3
    np.testing.assert_allclose(sent[:PARAMETERS] + residual, meant[:PARAMETERS], atol=1e-5)


@compressed
@pytest.mark.parametrize("place", [3, SIZE - 1])
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_a_non_finite_update_is_dropped_and_spoils_no_later_one(kind, place, bad):
    packer, clean, broken = codec(kind), codec(kind), update(2)
    broken[place] = bad
    assert packer.pack(DRONE, 1, update(1)) == clean.pack(DRONE, 1, update(1))
    with pytest.raises(Dropped, match="not_finite"):
        packer.unpack(packer.pack(DRONE, 2, broken))
    assert packer.pack(DRONE, 3, update(3)) == clean.pack(DRONE, 3, update(3))


@compressed
@settings(derandomize=True, deadline=None, max_examples=60)
@given(values=arrays(np.float32, st.integers(1, 600), elements=st.floats(-(2.0**127), 2.0**127, width=32)))
def test_any_finite_update_comes_closer_than_zero(kind, values):
    packer = UpdateCodec(SCENARIOS[kind], len(values), len(values), np.float32)
    got = packer.unpack(packer.pack(DRONE, 1, values))
    assert (np.abs(got.astype(float) - values) <= np.abs(values)).all()


@compressed
def test_damaged_payloads_are_dropped_or_give_a_whole_finite_update(kind):
    packer, rng = codec(kind), np.random.default_rng(0)
    payload, causes = packer.pack(DRONE, 1, update(0)), set()
    for trial in range(1500):
        damaged = bytearray(payload[: rng.integers(len(payload))] if trial % 10 == 0 else payload)
        for _ in range(3 if damaged else 0):
            damaged[rng.integers(min(len(damaged), 300 if trial % 2 else 10**9))] = rng.integers(256)
        try:
            got = packer.unpack(bytes(damaged))
        except Dropped as cause:
            causes.add(str(cause))
        else:
            assert got.shape == (SIZE,) and got.dtype == np.float32 and np.isfinite(got).all()
    assert "malformed" in causes
    with pytest.raises(Dropped, match="wrong_shape"):
        packer.unpack(codec("none").pack(DRONE, 1, update(0)))


@pytest.mark.parametrize(("row", "place"), [(-1, PARAMETERS), (0, PARAMETERS - 1)])
def test_top_k_refuses_places_outside_the_model_or_out_of_order(row, place):
    tensors = {k: v.copy() for k, v in unpack_tensors(codec("top_k").pack(DRONE, 1, update(0))).items()}
    tensors["places"][row] = place
    with pytest.raises(Dropped, match="wrong_shape"):
        codec("top_k").unpack(pack_tensors(tensors))


@compressed
def test_a_new_process_repeats_a_round_from_two_private_files(kind, tmp_path):
    unbroken = codec(kind)
    for round in (1, 2, 2, 3, 4, 4, 4):
        restarted = codec(kind)
        restarted.shelf = FolderShelf(tmp_path)
        assert restarted.pack(DRONE, round, update(round)) == unbroken.pack(DRONE, round, update(round))
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {"residuals": 0o700, "alpha": 0o700, "3.safetensors": 0o600, "4.safetensors": 0o600}
    (tmp_path / "residuals/alpha/4.safetensors").write_bytes(b"junk")
    with pytest.raises(RunError, match=r"4\.safetensors is damaged"):
        restarted.pack(DRONE, 5, update(5))


@compressed
def test_a_run_cut_off_after_its_uploads_resumes_to_the_same_model(kind, tmp_path, monkeypatch):
    unbroken = simulate(SCENARIOS[kind], tmp_path / "unbroken")
    save = type(unbroken.folder).save_round

    def save_until_round_3(folder, record, snapshot):
        if record["round"] == 3:
            raise KeyboardInterrupt
        save(folder, record, snapshot)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(unbroken.folder), "save_round", save_until_round_3)
        simulate(SCENARIOS[kind], tmp_path / "cut")
    assert (tmp_path / "cut/residuals/alpha/3.safetensors").exists()
    resumed = simulate(SCENARIOS[kind], tmp_path / "cut", resume=True)
    assert resumed.summary["model_sha256"] == unbroken.summary["model_sha256"]
    assert not (tmp_path / "cut/residuals").exists()


def test_the_energy_model_uses_the_compressed_size_and_nan_is_still_turned_away(tmp_path):
    def first_round(kind):
        faulty = {"link.compression": kind, "faults.kind": "nan", "faults.drones": ["bravo"], "rounds": 1}
        return records(simulate(tiny(faulty), tmp_path / kind).folder.path)[0]

    whole, small = first_round("none"), first_round("int8")
    assert outcomes(small)[:2] == ["aggregated", "invalid_update"]
    bits = [record["drones"][0]["upload_s"] * record["drones"][0]["rate_bps"] for record in (whole, small)]
    assert bits[0] / bits[1] > 3.5
