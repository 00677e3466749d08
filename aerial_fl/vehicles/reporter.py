"""The vehicle node's logic: it adds the vehicle's fix to each poll."""

import math
from collections.abc import Mapping

from aerial_fl.protocol import topics
from aerial_fl.protocol.messages import Located, Poll, Workload
from aerial_fl.protocol.steps import Handler, Role, Send, Steps
from aerial_fl.scenario import Drone, Position
from aerial_fl.scenario.placement import WANDER_M
from aerial_fl.vehicles.base import Fix, Source


class VehicleReporter(Role):
    def __init__(self, drone: Drone, source: Source, *, attached: bool) -> None:
        super().__init__()
        self.drone = drone
        self.goal_m: Position | None = None
        """The latest goal that was passed on to the vehicle."""
        self._source, self._attached = source, attached
        self._time_s = 0.0
        self._unanswered: Workload | None = None

    def routes(self) -> Mapping[topics.Route, Handler]:
        return {(topics.WORKLOAD, self.drone.id): self._on_workload}

    def fix(self) -> Fix:
        """The vehicle now, or at the model time of the latest poll."""
        return self._source.read(self._time_s)

    def tick(self, elapsed_s: float) -> Steps:
        """Answer the poll once the vehicle has settled."""
        if self._unanswered is None or not (fix := self.fix()).settled:
            return ()
        workload, self._unanswered = self._unanswered, None
        located = Located(
            workload, fix.time_s, self._source.live, fix.position_m, fix.charge_share, fix.problem
        )
        return [Send(topics.LOCATED, self.drone.id, located)]

    def _on_workload(self, workload: Workload) -> Steps:
        poll = workload.poll
        if poll.goal_m and poll.goal_m != self.goal_m and (not self._attached or self._just_planned(poll)):
            self.goal_m = poll.goal_m
            self._source.go_to(poll.goal_m)
        self._time_s, self._unanswered = poll.time_s, workload
        return self.tick(0.0)

    def _just_planned(self, poll: Poll) -> bool:
        """Whether the goal is new, and the vehicle still where the trip was checked from.

        Every poll repeats the goal, also to a drone that has restarted. The ledger tells of the poll before.
        """
        before, position_m = poll.ledger, self.fix().position_m
        if not (poll.attempt > 1 and before and before.position_m and position_m):
            return False
        return poll.goal_m != before.goal_m and math.dist(position_m, before.position_m) <= WANDER_M
