"""Trains a real fleet, each process in a network namespace of its own, while packets are lost.

    sudo .venv/bin/python benchmarks/lossy_links.py [CASE ...]

It needs root, iproute2, nftables and util-linux. It runs in new network and process namespaces, so it
touches no interface of the machine, and all that it starts ends with it. It exits with 1 if a case fails.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from aerial_fl.scenario import Scenario, dump_scenario, load_scenario
from aerial_fl.scenario.loading import PRESETS

LIMIT_S = 900
FOG_ADDRESS = "192.168.1.10"
"""As in the Wi-Fi profile, which is used as it is shipped."""
AERIAL_FL = [sys.executable, "-m", "aerial_fl"]

LARGE = {
    "rounds": 2,
    "fleet.count": 3,
    "task.function": f"{Path(__file__).resolve()}:wide_model",
    "data.samples_per_drone": 20,
    "data.validation_samples": 32,
    "training.epochs": 1,
    "timing.evaluate_every": 0,
    "channel.model": "ideal",
    "admission.policy": "aggressive",
    "aggregation.rule": "fedavg",
    "faults.kind": "none",
}


class Case(NamedTuple):
    settings: dict[str, Any]
    """Changes to the demo."""
    loss_percent: int
    outage_s: int = 0
    """The fog is cut off for so long, while it sends the second round's model."""


CASES = {
    "large": Case(LARGE, 0),
    "large-10": Case(LARGE, 10),
    "large-outage": Case(LARGE, 10, outage_s=30),
    "demo": Case({}, 0),
    "demo-30": Case({}, 30),
}


def wide_model(scenario: Scenario) -> Any:
    """45 MB, like a ResNet-18, but quick to train."""
    from torch import nn

    return nn.Sequential(nn.Flatten(), nn.Linear(784, 14_200), nn.ReLU(), nn.Linear(14_200, 10))


def shell(*lines: str, prefix: tuple[str, ...] = ()) -> None:
    for line in lines:
        subprocess.run([*prefix, *line.split()], check=True)


class Machine:
    """A network namespace, joined to the bridge by a link with an MTU of 1,500 bytes."""

    def __init__(self, address: str, stack: ExitStack) -> None:
        self._stack = stack
        self._holder = self._start(["unshare", "--net", "sh", "-c", "echo; exec sleep inf"], subprocess.PIPE)
        assert self._holder.stdout
        self._holder.stdout.readline()
        pid = self._holder.pid
        self._inside = ("nsenter", f"--net=/proc/{pid}/ns/net")
        shell(f"ip link add v{pid} type veth peer name eth0 netns {pid}", f"ip link set v{pid} master air up")
        shell(
            "ip link set lo up",
            "ip link set eth0 up",
            f"ip address add {address}/24 dev eth0",
            "nft add table ip radio",
            "nft add chain ip radio in { type filter hook prerouting priority -450 ; }",
            prefix=self._inside,
        )

    def lose(self, percent: int) -> None:
        """Drop this share of the IP packets that arrive, at random."""
        some = f"numgen random mod 100 < {percent}" if percent < 100 else ""
        rule = f"add rule ip radio in iifname eth0 {some} drop"
        shell(f"nft flush chain ip radio in ; {rule}", prefix=self._inside)

    def sent_bytes(self) -> int:
        lines = Path(f"/proc/{self._holder.pid}/net/dev").read_text().splitlines()
        return next(int(line.split()[9]) for line in lines if line.split()[0] == "eth0:")

    def run(self, *arguments: str) -> subprocess.Popen[bytes]:
        return self._start([*self._inside, *AERIAL_FL, *arguments], subprocess.DEVNULL)

    def _start(self, command: list[str], output: int) -> subprocess.Popen[bytes]:
        process = self._stack.enter_context(subprocess.Popen(command, stdout=output))
        self._stack.callback(process.kill)
        return process


def records(folder: Path) -> list[dict[str, Any]]:
    path = folder / "rounds.jsonl"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def fly(case: Case, folder: Path, stack: ExitStack) -> tuple[list[int], int]:
    """The exit codes of the fog and the drones, and the bytes that they all sent."""
    scenario = load_scenario("demo", case.settings | {"security.keys": str(folder / "keys")})
    file, out = folder / "fleet.yaml", folder / "run"
    file.write_text(dump_scenario(scenario))
    subprocess.run([*AERIAL_FL, "keys", "create", file, folder / "keys"], check=True, capture_output=True)
    fog = Machine(FOG_ADDRESS, stack)
    machines = [fog, *(Machine(f"192.168.1.{101 + drone.index}", stack) for drone in scenario.drones)]

    def lose(percent: int) -> None:
        for machine in machines:
            machine.lose(percent)

    def wait_until(condition: Callable[[], object]) -> None:
        while not condition() and processes[0].poll() is None:
            if time.monotonic() > deadline_s:
                raise TimeoutError(f"the run took more than {LIMIT_S} s")
            time.sleep(0.05)

    lose(case.loss_percent)
    deadline_s = time.monotonic() + LIMIT_S
    processes = [fog.run("fog", str(file), f"--out={out}")]
    for drone, machine in zip(scenario.drones, machines[1:], strict=True):
        processes.append(machine.run("drone", str(file), f"--id={drone.id}", f"--out={folder / drone.id}"))
    if case.outage_s:
        wait_until(lambda: records(out))
        before = fog.sent_bytes()
        wait_until(lambda: fog.sent_bytes() > before + 50e6)
        lose(100)
        time.sleep(case.outage_s)
        lose(case.loss_percent)
    wait_until(lambda: False)
    return [process.wait(60) for process in processes], sum(machine.sent_bytes() for machine in machines)


def measure(name: str, models: dict[str, str]) -> bool:
    """A case passes if it ends well, with no drone ever missed, and with the model of the cases like it."""
    case = CASES[name]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        began_s = time.monotonic()
        codes, sent_bytes = fly(case, Path(folder), stack)
        if any(codes):
            print(f"{name}: FAILED with exit codes {codes}")
            return False
        rounds = records(Path(folder, "run"))
        summary = json.loads(Path(folder, "run/summary.json").read_text())
    outcomes = Counter(drone["outcome"] for record in rounds for drone in record["drones"])
    model = summary["model_sha256"]
    same = models.setdefault(str(case.settings), model) == model
    passed = summary["status"] == "completed" and same and not outcomes.keys() & {"late", "dead"}
    print(
        f"{name}: {'passed' if passed else 'FAILED'}; {len(rounds)} rounds, of "
        f"{summary['seconds_per_round']:.1f} s at the median and {max(r['wall_s'] for r in rounds):.1f} s at "
        f"most; {time.monotonic() - began_s:.0f} s in all; {sent_bytes / 1e6:.0f} MB sent\n"
        f"  model {model[:12]}, test accuracy {summary['test_accuracy']:.3f}, outcomes {dict(outcomes)}, "
        f"dropped {summary['messages_dropped']}",
        flush=True,
    )
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"by default all of {', '.join(CASES)}")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - CASES.keys():
        parser.error(f"there is no case {min(unknown)}")
    if os.geteuid():
        parser.error("network namespaces need root")
    if not arguments.isolated:
        isolate = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        os.execvp("unshare", [*isolate, sys.executable, __file__, "--isolated", *arguments.cases])

    os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(PRESETS / "dds_wifi.xml")
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    shell("ip link add air up type bridge")
    models: dict[str, str] = {}
    passed = [measure(name, models) for name in arguments.cases or CASES]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
