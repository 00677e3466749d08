import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aerial_fl.errors import InputError
from aerial_fl.learning.data import FleetData, check_data
from aerial_fl.learning.data.splits import share_out, share_sizes
from aerial_fl.scenario import Scenario, load_scenario
from aerial_fl.scenario.data import DataSettings

LABELS = np.random.default_rng(0).integers(0, 10, 60_000)


def label_counts(drones, **keys):
    data = DataSettings(**keys)
    shares = share_out(LABELS, share_sizes(len(LABELS), drones, data, 0), data, 0)
    return np.array([np.bincount(LABELS[share], minlength=10) for share in shares])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    labels=st.lists(st.integers(0, 7), min_size=12, max_size=200),
    drones=st.integers(1, 12),
    split=st.sampled_from(["iid", "dirichlet", "shards"]),
    alpha=st.sampled_from([1e-300, 1e-3, 0.5, 1e15]),
    shards=st.integers(1, 50),
    spread=st.floats(0, 0.999),
    seed=st.integers(0, 99),
)
def test_shares_are_disjoint_never_empty_and_use_all_they_can(
    labels, drones, split, alpha, shards, spread, seed
):
    data = DataSettings(split=split, dirichlet_alpha=alpha, shards_per_drone=shards, samples_spread=spread)
    sizes = share_sizes(len(labels), drones, data, seed)
    shares = share_out(np.array(labels), sizes, data, seed)
    assert [len(share) for share in shares] == sizes.tolist()
    assert sizes.min() >= 1
    assert len(set(np.concatenate(shares))) == sizes.sum() == len(labels) // drones * drones


@pytest.mark.parametrize("alpha", [0.1, 0.5, 10])
def test_dirichlet_mixes_have_the_variance_of_theory(alpha):
    mixes = label_counts(500, split="dirichlet", dirichlet_alpha=alpha, samples_per_drone=40) / 40
    assert mixes.var() == pytest.approx(0.09 / 40 * (40 + 10 * alpha) / (1 + 10 * alpha), rel=0.1)


def test_shards_give_a_drone_two_labels_and_the_fleet_all_evenly():
    counts = label_counts(30, split="shards", samples_per_drone=192)
    assert set(counts.ravel()) <= {0, 96, 192}
    assert counts.sum(axis=0).tolist() == [576] * 10


def test_sizes_spread_about_their_mean():
    sizes = label_counts(100, samples_per_drone=100, samples_spread=0.5).sum(axis=1)
    assert sizes.mean() == 100
    assert 50 <= sizes.min() < 60 < 140 < sizes.max() <= 150


@pytest.mark.parametrize("split", ["iid", "dirichlet", "shards"])
def test_no_sample_is_both_a_drones_and_the_fogs(split):
    scenario = load_scenario(Scenario(), {"data.split": split, "fleet.count": 2000})
    data = FleetData(scenario)
    held = [data.fog_holding("validation"), *map(data.drone_holding, scenario.drones)]
    assert len(np.unique(np.concatenate([holding.indices for holding in held]))) == 512 + 2000 * 4


def test_a_share_depends_on_the_seed_and_not_on_who_else_was_read():
    def share(seed, order):
        scenario = load_scenario(Scenario(), {"seed": seed, "data.split": "dirichlet"})
        data = FleetData(scenario)
        return [data.drone(scenario.drones[index]) for index in order][-1].inputs

    assert np.array_equal(share(1, [3]), share(1, [7, 0, 3]))
    assert not np.array_equal(share(1, [3]), share(2, [3]))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"fleet.count": 500, "data.samples_per_drone": 40}, "samples_per_drone: .* 20,000 .* only 8,488"),
        ({"fleet.count": 10_000}, "fleet.count: 10,000 drones"),
        ({"data.validation_samples": 9001}, "data.validation_samples: .* there are 9,000"),
    ],
)
def test_asking_for_more_than_there_is(overrides, message):
    with pytest.raises(InputError, match=message):
        check_data(load_scenario(Scenario(), overrides))
