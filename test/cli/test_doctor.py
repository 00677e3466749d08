from importlib import import_module

import pytest
from click.testing import CliRunner
from fake_autopilot import DECLARED, udp_socket

from aerial_fl.errors import InputError, RunError
from aerial_fl.storage.keys import provision, revoke

module = import_module("aerial_fl.cli.doctor")  # the package gives this name to the command
_import_error = module._import_error


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(module, "_import_error", lambda modules: "")
    monkeypatch.setattr("aerial_fl.ros.swarm.require_ros", lambda: None)
    monkeypatch.delenv("AERIAL_FL_PX4_BUILD", raising=False)


def doctor(*arguments, **settings):
    """Each subject's verdict and text, and the exception that ended the command."""
    assignments = [f"--set={key}={value}" for key, value in settings.items()]
    result = CliRunner().invoke(module.doctor, [*arguments, *assignments])
    lines = (line.split(maxsplit=2) for line in result.output.splitlines() if not line.startswith(" "))
    return {subject: f"{verdict} {text}" for verdict, subject, text in lines}, result.exception


def test_a_missing_px4_matters_only_to_a_scenario_that_flies_it():
    found, error = doctor()
    assert (list(found), error) == (["Python", "ROS", "PX4", "Data", "Keys"], None)
    assert found["PX4"].startswith("note")
    found, error = doctor("px4_sitl")
    assert found["PX4"].startswith("mend vehicles.px4_build: set this or AERIAL_FL_PX4_BUILD")
    assert isinstance(error, RunError)


def test_all_problems_are_listed_at_once(tmp_path):
    with udp_socket() as taken:
        link = {
            "vehicles.source": "mavlink",
            "vehicles.connection": "udpin:{}:{}".format(*taken.getsockname()),
        }
        paths = {"data.name": "files", "data.path": tmp_path / "images", "security.keys": tmp_path}
        found, error = doctor("px4_sitl", **DECLARED, **link, **paths, **{"fleet.max_power_w": 0.1})
    assert "already in use" in found["Vehicles"]
    assert str(tmp_path / "images") in found["Data"]
    assert "aerial-fl keys create" in found["Keys"]
    assert str(error) == "3 to mend"


def test_each_machine_of_a_real_fleet_needs_only_its_own_keys(tmp_path):
    provision(tmp_path, [f"drone_{number}" for number in range(1, 5)])
    revoke(tmp_path, "drone_2")
    real = {"vehicles.source": "model", "security.keys": tmp_path, "fleet.max_power_w": 0.1}
    assert doctor("px4_sitl", "--drone=drone_1", **real)[1] is None
    assert doctor("px4_sitl", "--drone=drone_2", **real)[0]["Keys"].startswith("mend")
    assert "has no key for drone_2" in doctor("px4_sitl", "--fog", **real)[0]["Keys"]
    assert isinstance(doctor("px4_sitl", "--drone=drone_9", **real)[1], InputError)


def test_a_library_that_does_not_load_is_named(monkeypatch):
    assert _import_error("json") == ""
    monkeypatch.setattr(module, "_import_error", lambda modules: _import_error("no_such_library"))
    found, error = doctor()
    assert "No module named 'no_such_library'" in found["Python"]
    assert isinstance(error, RunError)
