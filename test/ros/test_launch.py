"""The launch files, from a colcon workspace."""

import importlib.util
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from swarms import saved, summary, tiny

from aerial_fl import simulate

CHECKOUT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(
    not (
        shutil.which("ros2")
        and importlib.util.find_spec("launch_ros")
        and importlib.util.find_spec("colcon_core")
    ),
    reason="needs the ros2 command, launch_ros and colcon, which the ROS 2 wheels lack",
)


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    clutter = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "test")
    shutil.copytree(CHECKOUT, workspace / "src" / "aerial_fl", symlinks=True, ignore=clutter)
    subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=workspace, check=True)

    def shell(line, cwd):
        line = f"source {shlex.quote(str(workspace))}/install/setup.bash\n{line}"
        return subprocess.run(["bash", "-ec", line], cwd=cwd, capture_output=True, text=True, check=False)

    return shell


def test_the_swarm_launch_ends_by_itself_with_the_simulated_model(shell, tmp_path):
    scenario = saved(tiny(), tmp_path)
    result = shell(
        f"ros2 launch aerial_fl swarm.launch.py scenario:={scenario} out:=run namespace:=red "
        "set:='rounds=2 seed=4'",
        tmp_path,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Round 2/2" in result.stdout
    expected = simulate(tiny({"rounds": 2, "seed": 4}), tmp_path / "simulated")
    assert summary(tmp_path / "run")["model_sha256"] == expected.summary["model_sha256"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [("ronuds=2", "did you mean 'rounds'?"), ("fleet.battery_j=1", "no drone could take part")],
)
def test_a_launch_that_fails_says_why_and_exits_with_an_error(shell, tmp_path, setting, message):
    scenario = saved(tiny({"fleet.count": 1}), tmp_path)
    result = shell(f"ros2 launch aerial_fl swarm.launch.py scenario:={scenario} set:={setting}", tmp_path)
    assert result.returncode == 1
    assert message in result.stdout + result.stderr


def test_the_fog_and_drone_launches_train_together(shell, tmp_path):
    scenario = saved(tiny({"fleet.count": 1, "security.keys": tmp_path / "keys"}), tmp_path)
    (tmp_path / "fog.yaml").write_text("/red/fog/aggregator:\n  ros__parameters:\n    rounds: 2\n")
    result = shell(
        f"""ros2 run aerial_fl aerial-fl keys create {scenario} keys
        ros2 launch aerial_fl drone.launch.py scenario:={scenario} drone:=alpha namespace:=red &
        ros2 launch aerial_fl fog.launch.py scenario:={scenario} out:=run namespace:=red params_file:=fog.yaml
        wait $!""",
        tmp_path,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert summary(tmp_path / "run")["outcomes"] == {"aggregated": 2}
