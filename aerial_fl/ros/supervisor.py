"""Runs a swarm's processes without `ros2 launch`, and leaves none of them behind."""

import math
import os
import signal
import subprocess
import sys
import time

from aerial_fl.errors import RunError
from aerial_fl.ros.processes import BAD_INPUT, STOP_GRACE_S, Swarm

_POLL_S = 0.1


def supervise(swarm: Swarm) -> None:
    environment = os.environ | swarm.environment
    children: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for process in swarm.processes:
            command = [*process.command, f"--launcher={os.getpid()}"]
            children[process.name] = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL)
        _watch(swarm, children)
    finally:
        _stop(list(children.values()))


def _watch(swarm: Swarm, children: dict[str, subprocess.Popen[bytes]]) -> None:
    leave_by_s = math.inf
    while not swarm.all_exited and time.monotonic() < leave_by_s:
        time.sleep(_POLL_S)
        for process in swarm.processes:
            if process.name in swarm.exit_codes or (code := children[process.name].poll()) is None:
                continue
            how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with {code}"
            if swarm.exited(process, code):
                if code == BAD_INPUT or (code == 1 and process.kind == "fog"):
                    sys.exit(code)  # it has said why
                raise RunError(
                    f"the {process.name} process {how}; --resume goes on from the last saved round"
                )
            if code:
                print(f"{process.name} {how}; the others go on", file=sys.stderr)
        if swarm.finished:
            leave_by_s = min(leave_by_s, time.monotonic() + swarm.linger_s)


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    """A second Ctrl-C does not cut this short."""
    stopping = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(number, lambda *_: None) for number in stopping]
    for child in children:
        child.terminate()
    deadline_s = time.monotonic() + STOP_GRACE_S
    for child in children:
        try:
            child.wait(max(0.0, deadline_s - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
    for number, handler in zip(stopping, handlers, strict=True):
        signal.signal(number, handler)
