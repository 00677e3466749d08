import re
import runpy
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from aerial_fl.errors import InputError
from aerial_fl.hosting.preparation import check_inputs
from aerial_fl.scenario import dump_scenario, load_scenario, preset_names
from aerial_fl.scenario.drones import safe_name
from aerial_fl.scenario.loading import MAX_FILE_BYTES, parse_overrides
from aerial_fl.scenario.yaml_text import parse_yaml

DOCS = Path(__file__).parents[2] / "docs"
CLEAN = "rounds: 5\ntraining:\n  learning_rate: 0.001\nfleet:\n  battery_j: 1000.0\n"


@pytest.fixture
def load(tmp_path):
    def load(content, overrides=None):
        path = tmp_path / "fleet.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_scenario(path, overrides)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("1000.0", "1000"),
        CLEAN.replace("1000.0", "1E3"),
        CLEAN.replace("5", '"5"'),
        CLEAN.replace("5", "05"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n{CLEAN}...\n",
        f"{CLEAN}power:\n  # policy: fixed\n",
        f"{CLEAN}power:\n  planned:\n    # rounds: 5\nfog:\n  vehicle:\n",
        f"{CLEAN}  drones:\n  # - id: a\nchannel:\n  threshold:\n    # start_db: 3\nseed:\n",
    ],
)
def test_a_file_as_people_write_it_equals_the_clean_one(load, content):
    assert load(content) == load(CLEAN)


def test_ids_stay_text(load):
    scenario = load("fleet:\n  drones: [{id: 007}, {id: no}, {id: 123E5}, {id: 'null'}, {id: 1.10}]")
    assert [drone.id for drone in scenario.drones] == ["007", "no", "123E5", "null", "1.10"]
    assert load(dump_scenario(scenario)) == scenario


def test_paths_start_from_the_file_or_for_an_override_from_the_working_folder(load, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    scenario = load("data: {name: mnist, path: digits}", {"security.keys": "keys", "data.split": "shards"})
    assert scenario.data.path == tmp_path / "digits"
    assert scenario.security.keys == tmp_path / "elsewhere" / "keys"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("flet: {}", "fleet.yaml: flet: unknown key; did you mean 'fleet'?"),
        (
            "fleet: {drones: [{postion_m: 1}]}",
            "fleet.drones.0.postion_m: unknown key; did you mean 'position_m'?",
        ),
        ("learning_rate: 1", "did you mean 'training.learning_rate'?"),
        ("fleet.count: 3", "write each part of a dotted key on its own"),
        ("rounds: many", "rounds: should be a valid integer, but is 'many'"),
        ("rounds: true", "rounds: should be a valid integer"),
        ("rounds: 0", "rounds: should be greater than or equal to 1"),
        ("rounds: null", "rounds: should be a valid integer, but is empty"),
        ("ronuds:", "did you mean 'rounds'?"),
        ("power: {policy: pcfs}", "did you mean 'pcsf'?"),
        ("fleet: {battery_j: nan}", "fleet.battery_j: should be"),
        ("fleet: {count: 100001}", "fleet.count: should be less than or equal to 100000"),
        ("fleet: {drones: [{id: a}, {id: a}]}", "fleet.drones.1.id: 'a' clashes with 'a'"),
        ("fleet: {drones: [{position_m: [1, 2]}]}", "fleet.drones.0.position_m.2: a value is missing"),
        ("fleet: {battery_j: 9, battery_capacity_j: 5}", "more than its capacity"),
        ("faults: {kind: nan, drones: [ghost]}", "the fleet has no drone 'ghost'"),
        ("rounds: 1\nseed: 2\nrounds: 3", "line 3: the key 'rounds' is given twice"),
        ("rounds: 1\n---\nrounds: 2", "a second document"),
        ("fleet:\n\tcount: 1", "line 2: found character that cannot start any token (indent with spaces"),
        ("- rounds", "expected settings"),
        ("", "expected settings"),
        (b"rounds: \xff", "UTF-8"),
        ("a: " + "[" * 100 + "]" * 100, "nested more than 32 levels"),
        ("a: &a [*a]", "no anchor &a is complete"),
    ],
)
def test_a_mistake_is_named(load, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(content)


def test_input_past_the_limits_is_refused(load):
    laughs = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    with pytest.raises(InputError, match="with aliases expanded"):
        load(laughs)
    with pytest.raises(InputError, match="at most 32 MiB"):
        load(b"#" * (MAX_FILE_BYTES + 1))


def test_a_missing_file_suggests_the_nearest_preset():
    with pytest.raises(InputError, match="did you mean 'demo'"):
        load_scenario("dmeo")


def test_an_override_changes_one_user_of_an_anchor_only(load):
    content = "fleet:\n  drones:\n    - &light {mass_kg: 1}\n    - *light\n    - {<<: *light, trust: 0.5}"
    scenario = load(content, parse_overrides(["fleet.drones.1.mass_kg=2"]))
    assert [(drone.mass_kg, drone.trust) for drone in scenario.drones] == [(1, 1), (2, 1), (1, 0.5)]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("rounds", "expected KEY=VALUE"),
        ("rounds=[1", "--set rounds: line"),
        ("round=3", "--set round: unknown key; did you mean 'rounds'?"),
        ("fleet.drones.8.trust=1", "'8' is not an index of this list of 8"),
    ],
)
def test_a_bad_override_is_named(assignment, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_scenario("demo", parse_overrides([assignment]))


def test_a_later_override_replaces_earlier_ones_inside_it():
    overrides = parse_overrides(["fleet.drones.7.trust=0.5", "fleet.drones=[{}]", "fleet.drones.0.id=solo"])
    assert [drone.id for drone in load_scenario("demo", overrides).drones] == ["solo"]


def test_the_count_cuts_or_extends_the_entries_and_leaves_the_others_as_they_were():
    small, large, larger = (load_scenario("demo", {"fleet.count": count}).drones for count in (3, 10, 30))
    assert (small, large) == (large[:3], larger[:10])
    assert [drone.id for drone in large[7:]] == ["hotel", "drone_9", "drone_10"]


@pytest.mark.parametrize("name", preset_names())
def test_a_resolved_preset_loads_to_the_same_scenario(load, name):
    assert load(dump_scenario(load_scenario(name))) == load_scenario(name)


TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=8)
TREES = st.recursive(
    st.none() | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(TEXT.filter(lambda key: key != "<<"), inner, max_size=3)
    ),
)


@settings(derandomize=True, deadline=None)
@given(TREES)
def test_any_tree_of_text_survives_yaml(tree):
    assert parse_yaml(yaml.safe_dump(tree)) == tree


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.text("ab1 :-[]{},&*<!?|'\"\n\t#", max_size=24))
def test_any_text_is_read_or_refused_with_a_message(text):
    try:
        assert isinstance(parse_yaml(text), str | list | dict | None)
    except InputError as error:
        assert str(error).startswith("line ")


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1, max_size=12) | st.sampled_from(["fog", "a__b", "a_", "../x", "eavesdropper_1"]))
def test_any_id_gives_a_valid_ros_name_of_its_own(drone_id):
    assert re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", safe_name(drone_id))
    assert safe_name(drone_id) not in ("fog", "eavesdropper_1")


def test_the_settings_page_is_current():
    page = runpy.run_path(DOCS / "settings_page.py")["page"]()
    assert (DOCS / "settings.md").read_text() == page + "\n", "run `make docs`"


@pytest.mark.parametrize("path", ["~nobody_at_all/data", "loop", "a" * 300])
def test_a_path_that_cannot_exist_is_named(load, tmp_path, path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match=path[:20]):
        check_inputs(load(f"data:\n  name:\n  path: {path}"))
    with pytest.raises(InputError, match="no such file or preset"):
        load_scenario(tmp_path / path)
