import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from swarms import command, tiny
from sweep_cases import TINY_OPTIONS, read_csv

pytest.importorskip("ray", reason="needs the `ray` extra")

from aerial_fl.errors import InputError
from aerial_fl.simulation import simulate
from aerial_fl.simulation.sweep import run_many
from aerial_fl.storage.run_folder import RunFolder

TASK = """
import os, sweep_test_net

def task(scenario):
    if "ON_THE_NODE" in os.environ:  # a node may have none of the driver's files
        used = __file__, sweep_test_net.__file__, str(scenario.data.path)
        assert not any(path.startswith({home!r}) for path in used)
    return sweep_test_net.make()
"""
NET = "import torch\ndef make(): return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(6, 2))\n"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def cluster():
    """A one-node cluster's address, and the environment that keeps Ray on this machine."""
    with tempfile.TemporaryDirectory() as home:  # short, as it holds Unix sockets
        # Even with usage statistics off, Ray reports that they are, and asks which cloud it is on.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = os.environ | {
            "HOME": home,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "nowhere",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        port = free_port()
        options = f"--head --block --port={port} --node-ip-address=127.0.0.1 --include-dashboard=false"
        options += " --disable-usage-stats --num-cpus=1 --num-gpus=0 --object-store-memory=100000000"
        head = psutil.Popen(
            [sys.executable, "-m", "ray.scripts.scripts", "start", *options.split()],
            env=environment | {"ON_THE_NODE": "1"},
        )
        try:
            while not Path(home, "ray/ray_current_cluster").exists():
                assert head.poll() is None
                time.sleep(0.1)
            yield f"127.0.0.1:{port}", environment
        finally:
            processes = [head, *head.children(recursive=True)] if head.poll() is None else []
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(processes, timeout=3)


def test_a_sweep_gives_the_same_rows_here_and_on_ray(tmp_path, cluster):
    address, environment = cluster
    (tmp_path / "task.py").write_text(TASK.format(home=str(tmp_path)))
    (tmp_path / "sweep_test_net.py").write_text(NET)
    features = np.random.default_rng(0).normal(size=(400, 6)).astype(np.float32)
    np.savez(tmp_path / "data.npz", x=features, y=(features[:, 0] > 0).astype(int))
    options = [
        *TINY_OPTIONS,
        f"--set=task.function={tmp_path}/task.py:task",
        "--set=data.name=files",
        f"--set=data.path={tmp_path}/data.npz",
    ]
    options += ["--vary=training.learning_rate=[0.1,0.2]", "--seeds=2"]

    def sweep(out, *more):
        arguments = command("sweep", "demo", *options, "--out", tmp_path / out, *more)
        subprocess.run(arguments, check=True, env=environment)
        return [row | {"seconds_per_round": None} for row in read_csv(tmp_path / out / "results.csv")]

    here = sweep("here", "--workers=1")
    scenario = RunFolder(tmp_path / "here" / here[0]["folder"]).scenario
    cut_off = tmp_path / "there" / here[0]["folder"]

    def interrupt(record):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(scenario, cut_off, on_round=interrupt)
    (tmp_path / "there/.sweep.lock").touch()
    first_round = next(RunFolder(cut_off).rounds())

    assert sweep("there", "--ray", address) == here
    assert len({row["model_sha256"] for row in here}) == 4
    assert next(RunFolder(cut_off).rounds()) == first_round
    assert RunFolder(cut_off).scenario == scenario


def test_an_address_without_a_port_is_refused(tmp_path):
    with pytest.raises(InputError, match="expected HOST:PORT"):
        run_many([("a", tiny())], tmp_path, ray="127.0.0.1")
