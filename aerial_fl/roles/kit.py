"""What the roles of one process share."""

import hashlib
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from aerial_fl.learning.types import Vector
from aerial_fl.physics import make_channel
from aerial_fl.policy.power import PowerPolicy, make_power_policy
from aerial_fl.protocol.updates import UpdateCodec
from aerial_fl.protocol.vectors import pack_vector, unpack_vector
from aerial_fl.roles.faults import Faults
from aerial_fl.scenario import Scenario

if TYPE_CHECKING:
    from aerial_fl.learning.corrected import CorrectedSolver
    from aerial_fl.learning.learner import Learner
    from aerial_fl.learning.task import Task

AGREED_SETTINGS = {
    "seed": True,
    "origin": True,
    "channel": True,
    "power": True,
    "link": {"compression", "top_k_share"},
    "corrected": True,
    "training": {"solver", "epochs", "batch_size", "learning_rate", "momentum", "proximal"},
}
"""What must be the same on the fog and on every drone."""


class Kit:
    """Each part is built on first use, so a process that never learns never imports torch."""

    def __init__(
        self,
        scenario: Scenario,
        *,
        simulated: bool = True,
        task: "Task | None" = None,
        power_policy: PowerPolicy | None = None,
    ) -> None:
        self.scenario = scenario
        self.simulated = simulated
        """Whether uploads pass through the simulated radio."""
        self.channel = make_channel(scenario.channel)
        self.power_policy = power_policy or make_power_policy(scenario.power.policy)
        self.own_task = task
        self._unpacked: tuple[bytes, Vector] | None = None

    @cached_property
    def learner(self) -> "Learner":
        from aerial_fl.learning.learner import Learner

        return Learner(self.scenario, self.own_task)

    @cached_property
    def corrected_solver(self) -> "CorrectedSolver | None":
        if self.scenario.training.solver != "corrected":
            return None
        from aerial_fl.learning.corrected import CorrectedSolver

        return CorrectedSolver(self.learner)

    @cached_property
    def faults(self) -> Faults:
        return Faults(self.scenario)

    @cached_property
    def updates(self) -> UpdateCodec:
        learner = self.learner
        return UpdateCodec(self.scenario, learner.size, learner.parameter_count, learner.dtype)

    @cached_property
    def vector_bytes(self) -> int:
        """The size of a model or a gradient as a payload."""
        return len(pack_vector(np.zeros(self.learner.size, self.learner.dtype)))

    @cached_property
    def agreement(self) -> str:
        settings = self.scenario.model_dump_json(include=AGREED_SETTINGS)  # type: ignore[arg-type]
        return hashlib.sha256((self.learner.fingerprint + settings).encode()).hexdigest()[:32]

    def warm_up(self) -> None:
        """Build all that learning needs, so that a mistake in the task shows before the run starts."""
        _ = self.agreement, self.corrected_solver, self.updates

    def vector(self, payload: bytes) -> Vector:
        """Unpack a model or a gradient. Drones that share a process get one array for equal payloads."""
        unpacked = self._unpacked
        if unpacked is None or unpacked[0] != payload:
            values = unpack_vector(payload, self.learner.size, self.learner.dtype)
            values.flags.writeable = False
            unpacked = self._unpacked = (payload, values)
        return unpacked[1]

    def threshold(self, round: int) -> float:
        """The round's SINR threshold as a ratio; 0 without one."""
        threshold_db = self.scenario.threshold_db(round)
        return 0.0 if threshold_db is None else 10 ** (threshold_db / 10)

    def close(self) -> None:
        if "learner" in vars(self):
            self.learner.close()
