"""Kills and interrupts real runs at random moments, and checks what is left.

python benchmarks/crashes.py [CHECK]...
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import safetensors.numpy
import yaml

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from swarms import cli, outcomes, records, saved, start, summary, survivors, tiny, wait_until

TIMES = 20
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LASTING = {"fleet.battery_j": 1e9, "admission.policy": "adaptive", "aggregation.rule": "resilient"}
RANDOM = random.Random(0)


def member(launcher, argument):
    return next(process for process in launcher.children() if argument in process.cmdline())


def rounds_saved(out):
    """Counted without parsing, to keep this script's own load small."""
    path = out / "rounds.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


def check_files(out):
    """Every file that a user would open is whole. Hidden files are writes that were cut off."""
    for path in out.rglob("[!.]*.*"):
        if path.suffix == ".json":
            json.loads(path.read_text())
        elif path.suffix == ".jsonl":
            assert [json.loads(line)["round"] for line in path.open()] == list(
                range(1, rounds_saved(out) + 1)
            )
        elif path.suffix == ".safetensors":
            safetensors.numpy.load_file(path)
        elif path.suffix == ".yaml":
            assert "security" in yaml.safe_load(path.read_text())
        elif path.suffix == ".html":
            assert path.read_text().rstrip().endswith("</html>")


def killed_and_resumed(folder, command, victim):
    scenario = saved(tiny(LASTING | {"rounds": 400, "link.compression": "int8", "fleet.count": 2}), folder)
    out = folder / "broken"
    for _ in range(TIMES):
        before = rounds_saved(out)
        with start(command, scenario, "--out", out, "--resume", **QUIET) as launcher:
            wait_until(lambda before=before: rounds_saved(out) > before)
            time.sleep(RANDOM.uniform(0, 0.15))
            children = launcher.children()
            victim(launcher).kill()
            assert launcher.wait() != 0
        assert not survivors(children)
        check_files(out)
    killed_by = rounds_saved(out)
    assert cli(command, scenario, "--out", out, "--resume").returncode == 0
    assert cli("simulate", scenario, "--out", folder / "whole").returncode == 0
    assert summary(out)["model_sha256"] == summary(folder / "whole")["model_sha256"]
    return f"killed {TIMES} times in the first {killed_by} of 400 rounds; the model is the unbroken run's"


def simulate_killed(folder):
    return killed_and_resumed(folder, "simulate", lambda launcher: launcher)


def fog_killed(folder):
    return killed_and_resumed(folder, "run", lambda launcher: member(launcher, "--fog"))


def drones_killed(folder):
    settings = {"rounds": 400, "fleet.count": 6, "channel.model": "ideal", "timing.silence_s": 5}
    out, victims = folder / "run", ("bravo", "echo")
    with start("run", saved(tiny(LASTING | settings), folder), "--out", out, **QUIET) as launcher:
        wait_until(lambda: rounds_saved(out) > 5)
        for victim in [member(launcher, f"--drone={name}") for name in victims]:
            victim.kill()
        with start("member", out, "--drone=bravo", **QUIET), start("member", out, "--drone=echo", **QUIET):
            assert launcher.wait() == 0
    history = [outcomes(record) for record in records(out)]
    dead = [sum(row[place] == "dead" for row in history) for place in (1, 4)]
    assert all(dead)
    assert (len(history), history[-1]) == (400, ["aggregated"] * 6)
    return f"2 of 6 drones killed and restarted; they missed {dead} of 400 rounds, then counted again"


def interrupted(folder):
    scenario = saved(tiny(LASTING | {"rounds": 100_000, "fleet.count": 2}), folder)
    began_s = time.monotonic()
    with start("run", scenario, "--out", folder / "timed", **QUIET):
        wait_until(lambda: rounds_saved(folder / "timed"))
    startup_s, training = time.monotonic() - began_s, 0
    for number in range(TIMES):
        out = folder / str(number)
        with start("run", scenario, "--out", out, **QUIET) as launcher:
            time.sleep(RANDOM.uniform(0, 2 * startup_s))
            if number % 3 == 0:
                os.killpg(launcher.pid, signal.SIGINT)  # as Ctrl-C does
            else:
                launcher.send_signal(signal.SIGTERM if number % 3 == 1 else signal.SIGKILL)
            assert launcher.wait(30) != 0
        everyone = psutil.process_iter(["cmdline"])
        assert not survivors([process for process in everyone if str(out) in (process.info["cmdline"] or ())])
        check_files(out)
        training += rounds_saved(out) > 0
    return f"{TIMES} interruptions, {training} of them during training; no process or broken file was left"


def forty_drones(folder):
    scenario = saved(tiny({"fleet.count": 40, "fleet.drones": [], "channel.model": "ideal"}), folder)
    began_s = time.monotonic()
    assert cli("run", scenario, "--out", folder / "run").returncode == 0
    assert summary(folder / "run")["outcomes"] == {"aggregated": 120}
    return f"40 drone processes trained 3 rounds in {time.monotonic() - began_s:.0f} s, start included"


def flat_memory(folder):
    scenario, findings = saved(tiny(LASTING | {"rounds": 2_100, "fleet.count": 2}), folder), []
    for command in ("simulate", "run"):
        out, used_mb = folder / command, []
        with start(command, scenario, "--out", out, **QUIET) as launcher:
            for rounds in (200, 2_000):
                while rounds_saved(out) < rounds:
                    assert launcher.poll() is None
                    time.sleep(0.2)
                used_mb.append(sum(part.memory_info().rss for part in (launcher, *launcher.children())) / 1e6)
            assert launcher.wait() == 0
        assert used_mb[1] < 1.02 * used_mb[0], used_mb
        findings.append(f"{command}: {used_mb[0]:.0f} MB at round 200, {used_mb[1]:.0f} MB at 2,000")
    return "; ".join(findings)


CHECKS = (simulate_killed, fog_killed, drones_killed, interrupted, forty_drones, flat_memory)

if __name__ == "__main__":
    by_name = {check.__name__: check for check in CHECKS}
    for name in sys.argv[1:] or by_name:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_STATE_HOME"] = scratch
            print(f"{name}: {by_name[name](Path(scratch))}", flush=True)
