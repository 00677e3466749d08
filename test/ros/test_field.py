"""A fog and drones started apart, as on real links."""

import shutil
import subprocess
from contextlib import ExitStack

from swarms import cli, outcomes, records, saved, start, summary, tiny


def test_two_swarms_share_a_domain_and_take_settings_as_ros_parameters(tmp_path):
    # The scenario holds an estimated SINR far below the threshold; on a real link that stops nothing.
    scenario = saved(tiny({"fleet.count": 1, "fleet.drones.0.position_m": [500, 0, 60]}), tmp_path)
    (tmp_path / "parameters.yaml").write_text("/**:\n  ros__parameters:\n    rounds: 2\n")
    with ExitStack() as stack:
        processes = []
        for swarm, rounds in (("red", ["-p", "rounds:=1"]), ("blue", ["--params-file", "parameters.yaml"])):
            keys, own_keys = tmp_path / swarm / "keys", tmp_path / swarm / "own-keys"
            assert cli("keys", "create", scenario, keys).returncode == 0
            own_keys.mkdir()
            shutil.move(keys / "alpha.key", own_keys)
            ros = ["--ros-args", "-r", f"__ns:=/{swarm}", *rounds]
            fog = ["fog", scenario, "--set", f"security.keys={keys}", "--out", f"{swarm}/run", *ros]
            drone = [
                "drone",
                scenario,
                "--id",
                "alpha",
                "--out",
                swarm,
                *ros,
                "-p",
                f"security.keys:={own_keys}",
            ]
            for arguments in (fog, drone):
                processes.append(
                    stack.enter_context(start(*arguments, cwd=tmp_path, stdout=subprocess.DEVNULL))
                )
        assert [process.wait(180) for process in processes] == [0] * 4

    for swarm, rounds in (("red", 1), ("blue", 2)):
        run = tmp_path / swarm / "run"
        assert [outcomes(record) for record in records(run)] == [["aggregated"]] * rounds
        assert records(run)[0]["drones"][0]["sinr_source"] == "estimated"
        assert (summary(run)["links"], summary(run)["messages_dropped"]) == ("real", {})
        on_drone = tmp_path / swarm / "drones" / "alpha" / "model.safetensors"
        assert on_drone.read_bytes() == (run / "model.safetensors").read_bytes()
