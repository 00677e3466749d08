import subprocess
import sys

import pytest
from swarms import cli, saved, tiny


@pytest.mark.parametrize("name", ["run", "simulate"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["demo", "--set", "fleet.cuont=3"], "fleet.cuont: unknown key; did you mean 'count'?"),
        (["absent.yaml"], "absent.yaml: no such file or preset"),
        (["demo", "--set", "data.name=mnist", "--set", "data.path=nowhere"], "nowhere"),
        (["demo", "--resume"], "name its folder"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_writes_nothing(tmp_path, name, arguments, message):
    result = cli(name, *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ([], "security.keys: real links need keys"),
        (["security.encrypt=false"], "simulated links only"),
        (["security.keys=keys", "fleet.max_power_w=null"], "fleet.max_power_w: real links need"),
        (["security.keys=keys"], "fog.key: No such file"),
    ],
)
def test_real_links_need_keys_and_a_stated_power_cap(tmp_path, settings, message):
    result = cli("fog", "demo", *(f"--set={setting}" for setting in settings), cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr


def test_simulate_needs_no_ros_and_help_imports_nothing_heavy(tmp_path):
    program = (
        "import sys; sys.modules['rclpy'] = None\n"
        "from aerial_fl.cli import main\n"
        "assert not {'numpy', 'torch', 'pydantic'} & sys.modules.keys()\n"
        "main()"
    )
    arguments = ["simulate", saved(tiny(), tmp_path), "--out", tmp_path / "run"]
    result = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True
    )
    assert "Round 3/3" in result.stdout
    assert result.stdout.endswith(f"Run folder: {tmp_path / 'run'}\n")
