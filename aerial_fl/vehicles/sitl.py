"""Starts and stops one PX4 SITL process, with PX4's built-in quadcopter simulator (SIH)."""

import os
import selectors
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from aerial_fl.errors import InputError
from aerial_fl.scenario.section import absolute
from aerial_fl.scenario.vehicles import VehicleSettings
from aerial_fl.vehicles.frame import Place
from aerial_fl.vehicles.ports import UdpPort

BUILD_VARIABLE = "AERIAL_FL_PX4_BUILD"
LOOPBACK = "127.0.0.1"
_HEARTBEAT_WAIT_S = 1.25
_STOP_WAIT_S = 2.0
_ADVICE = "stop what uses it, or move our instances with vehicles.px4_first_instance"

_PARAMETERS = {
    "SDLOG_MODE": -1,  # no flight log, which takes 10 MB a minute
    "SDLOG_BACKEND": 0,  # the same, after PX4 1.16
    "IMU_GYRO_RATEMAX": 200,  # the simulator's slowest step, to spare the CPU
    "EKF2_PREDICT_US": 20_000,  # and the estimator's
    "MPC_Z_V_AUTO_DN": 3,  # descend as fast as it climbs
    "MPC_Z_VEL_MAX_DN": 3,
    "MPC_LAND_ALT1": 5,  # and slow down late
    "MPC_LAND_ALT2": 2,
    "COM_DISARM_LAND": 0.5,
}

# PX4 takes this script from PATH in place of its own, which starts five links and 1000 messages a second.
# At 1000 bytes a second a link's thread wakes least often.
_LINKS = """\
mavlink start -x -u {api_port} -o {own_port} -r 1000 -m custom
mavlink stream -u {api_port} -s GLOBAL_POSITION_INT -r 10
for stream in EXTENDED_SYS_STATE HOME_POSITION BATTERY_STATUS; do
    mavlink stream -u {api_port} -s $stream -r 1
done
mavlink start -x -u {ground_port} -r 1000 -m minimal
mavlink stream -u {ground_port} -s EXTENDED_SYS_STATE -r 1
"""

# Our end of the pipe on stdin closes however we die, even by SIGKILL. The watcher then ends PX4 and its
# start-up scripts, which share its process group. PR_SET_PDEATHSIG would miss the scripts.
_WATCHED = """\
exec 3<&0 </dev/null
folder=$1; shift
(read -r _ <&3; kill -KILL $$; rm -rf "$folder"; kill -KILL 0) 2>/dev/null &
exec "$@" 3<&-
"""


@dataclass(frozen=True, slots=True)
class Instance:
    """PX4 derives its system id and ports from this number."""

    number: int

    @property
    def system_id(self) -> int:
        return self.number + 1

    @property
    def api_port(self) -> int:
        return 14580 + self.number

    @property
    def ground_port(self) -> int:
        return 18570 + self.number

    @property
    def own_port(self) -> int:
        """Where we listen. PX4's custom ends at ten instances; 0 lets the system choose."""
        return 14540 + self.number if self.number < 10 else 0


def find_build(settings: VehicleSettings) -> Path:
    """The folder that holds `bin/px4` and `etc`, given itself, the checkout or the binary."""
    key = "vehicles.px4_build" if settings.px4_build else BUILD_VARIABLE
    given = settings.px4_build or os.environ.get(BUILD_VARIABLE)
    if not given:
        raise InputError(
            f"vehicles.px4_build: set this or {BUILD_VARIABLE} to a PX4 checkout "
            "in which `make px4_sitl_default` has run"
        )
    root = absolute(given)
    for build in (root.parent.parent,) if root.is_file() else (root, root / "build/px4_sitl_default"):
        if os.access(build / "bin/px4", os.X_OK):
            if not (build / "etc").is_dir():
                raise InputError(f"{key}: {build} has no etc folder; run `make px4_sitl_default` again")
            return build
    raise InputError(
        f"{key}: {root} holds no PX4 build (bin/px4); run `make px4_sitl_default` in the checkout"
    )


def check_free(instances: Sequence[Instance], *, listen: bool) -> None:
    """Refuse ports that are taken or that get traffic while we `listen`: it may be a real aircraft's."""
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        for instance in instances:
            for number in filter(None, (instance.own_port, instance.api_port, instance.ground_port)):
                try:
                    port = stack.enter_context(closing(UdpPort(("", number))))
                except OSError as error:
                    raise InputError(f"PX4 needs UDP port {number}: {error.strerror}; {_ADVICE}") from None
                selector.register(port.socket, selectors.EVENT_READ, number)
            if _running(instance):
                raise InputError(f"PX4 instance {instance.number} is already running; {_ADVICE}")
        for key, _ in selector.select(_HEARTBEAT_WAIT_S if listen else 0):
            raise InputError(
                f"UDP port {key.data} already carries heartbeats or other traffic, "
                f"perhaps from a real aircraft; {_ADVICE}"
            )


def _running(instance: Instance) -> bool:
    """PX4's lock is shared even between network namespaces."""
    try:
        file = Path(f"/tmp/px4_lock-{instance.number}").open("rb")  # noqa: SIM115
    except OSError:
        return False
    with file:
        try:
            os.lockf(file.fileno(), os.F_TEST, 0)
        except OSError:
            return True
    return False


class Simulator:
    """A running PX4, which cannot outlive this process."""

    def __init__(self, build: Path, instance: Instance, own_port: int, home: Place, log: Path) -> None:
        # Not in the run folder: PX4 links its sources there, and its scripts break on spaces in the path.
        folder = Path(tempfile.mkdtemp(prefix="aerial_fl_px4_"))
        links = _LINKS.format(api_port=instance.api_port, ground_port=instance.ground_port, own_port=own_port)
        (folder / "px4-rc.mavlink").write_text(links)
        environment = {f"PX4_PARAM_{name}": str(value) for name, value in _PARAMETERS.items()} | {
            **os.environ,
            "PATH": f"{folder}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "PX4_SYS_AUTOSTART": "",
            "PX4_SIM_MODEL": "sihsim_quadx",
            "PX4_SIMULATOR": "sihsim",
            "PX4_HOME_LAT": f"{home.latitude_deg:.7f}",
            "PX4_HOME_LON": f"{home.longitude_deg:.7f}",
            "PX4_HOME_ALT": f"{home.altitude_m:.2f}",
        }
        px4: list[str | Path] = [
            build / "bin/px4",
            "-d",
            "-i",
            str(instance.number),
            "-w",
            folder,
            build / "etc",
        ]
        with log.open("ab") as console:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHED, "watcher", folder, *px4],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=console,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self._folder = folder

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def kill(self, after_s: float) -> None:
        """Give it this long to stop, then end it and all that it started."""
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(0.0, after_s))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.communicate()
            shutil.rmtree(self._folder, ignore_errors=True)


def stop_all(simulators: Sequence[Simulator]) -> None:
    deadline_s = time.monotonic() + _STOP_WAIT_S
    for simulator in simulators:
        simulator.ask_to_stop()
    for simulator in simulators:
        simulator.kill(deadline_s - time.monotonic())
