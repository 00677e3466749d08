"""The processes of a simulated swarm, and what each one's exit means for the rest.

`aerial-fl run` and `ros2 launch` both go by this. It uses the standard library only, since
`ros2 launch` may run on an interpreter that lacks our other dependencies.
"""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

BAD_INPUT = 2
STOP_GRACE_S = 8.0
"""A process that is still there so long after SIGTERM is killed."""


@dataclass(frozen=True)
class Process:
    name: str
    kind: Literal["fog", "world", "drone"]
    command: list[str]


@dataclass
class Swarm:
    processes: list[Process]
    environment: dict[str, str]
    linger_s: float
    """How long drones may take to land and leave once the fog is done."""
    exit_codes: dict[str, int] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Swarm":
        fields = json.loads(text)
        return cls(**fields | {"processes": [Process(**process) for process in fields["processes"]]})

    @property
    def finished(self) -> bool:
        """Whether the fog has completed the run."""
        return self.exit_codes.get("fog") == 0

    @property
    def all_exited(self) -> bool:
        return len(self.exit_codes) == len(self.processes)

    def exited(self, process: Process, code: int) -> bool:
        """Note an exit. True if the run cannot go on; it does go on without some of its drones."""
        self.exit_codes[process.name] = code
        if code == 0 or self.finished:
            return False
        drones = [other for other in self.processes if other.kind == "drone"]
        none_left = all(self.exit_codes.get(drone.name) for drone in drones)
        return process.kind != "drone" or code == BAD_INPUT or none_left
