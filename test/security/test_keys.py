"""`aerial-fl keys`, and what the fog does with its files."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from click.testing import CliRunner
from swarms import outcomes, tiny
from wiretap import spellings, tapped

from aerial_fl.cli.keys import keys as command
from aerial_fl.errors import InputError
from aerial_fl.simulation import single
from aerial_fl.storage.keys import FOG_FILE, read_drone_key, read_keys, revoke


def keys(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture
def folder(tmp_path):
    umask = os.umask(0)
    try:
        printed = keys("create", "demo", tmp_path / "keys").encode()
    finally:
        os.umask(umask)
    ring = read_keys(tmp_path / "keys" / FOG_FILE)
    assert not any(form in printed for key in ring.values() for form in spellings(key))
    return tmp_path / "keys"


def test_files_are_owner_only_whatever_the_umask(folder):
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert [stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()] == [0o600] * 9


def test_each_drone_gets_its_own_key_and_no_other(folder, tmp_path):
    ring = read_keys(folder / FOG_FILE)
    assert all(read_keys(folder / f"{name}.key") == {name: key} for name, key in ring.items())
    keys("create", "demo", tmp_path / "again")
    assert len({*ring.values(), *read_keys(tmp_path / "again" / FOG_FILE).values()}) == 16


def test_a_file_that_others_can_read_is_refused(folder):
    (folder / "alpha.key").chmod(0o640)
    with pytest.raises(InputError, match="chmod 600"):
        read_drone_key(folder, "alpha")


def test_a_damaged_file_is_not_quoted(folder):
    key, path = read_drone_key(folder, "alpha").hex(), folder / "alpha.key"
    path.write_text(path.read_text().replace(key, key + "x"))
    with pytest.raises(InputError) as refusal:
        read_drone_key(folder, "alpha")
    assert key[:12] not in str(refusal.value)
    assert refusal.value.__suppress_context__


def test_a_revoked_drone_stays_revoked_until_it_is_renewed(folder):
    before = read_keys(folder / FOG_FILE)
    keys("revoke", folder, "bravo")
    keys("create", "demo", folder)
    assert read_keys(folder / FOG_FILE).keys() == before.keys() - {"bravo"}
    assert not (folder / "bravo.key").exists()
    keys("create", "demo", folder, "--renew", "bravo")
    after = read_keys(folder / FOG_FILE)
    assert [name for name in before if before[name] != after[name]] == ["bravo"]


def test_revocations_at_the_same_time_all_hold(folder):
    spared, *others = read_keys(folder / FOG_FILE)
    with ThreadPoolExecutor(len(others)) as pool:
        list(pool.map(partial(revoke, folder), others))
    assert list(read_keys(folder / FOG_FILE)) == [spared]


def test_a_revoked_drone_that_kept_its_key_is_sent_nothing_and_not_heard(folder, tmp_path, monkeypatch):
    scenario, cast_fog = tiny({"rounds": 1}), single.cast_fog
    carried = [read_drone_key(folder, drone.id) for drone in scenario.drones]
    keys("revoke", folder, "bravo")
    monkeypatch.setattr(single, "new_key", iter(carried).__next__)
    monkeypatch.setattr(
        single, "cast_fog", lambda kit, _, *rest: cast_fog(kit, read_keys(folder / FOG_FILE), *rest)
    )
    run, sent = tapped(scenario, tmp_path / "run")
    assert outcomes(next(run.folder.rounds())) == ["aggregated", "no_key", "aggregated"]
    assert run.summary["messages_dropped"].keys() == {"unknown_sender"}
    assert {send.owner for send in sent if send.topic.scope == "link"} == {"", "alpha", "charlie"}
