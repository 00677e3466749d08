"""The power controller: it offers the round durations that the drone can meet, then sets its power."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from aerial_fl.errors import RunError
from aerial_fl.physics.energy import computing_energy_j, computing_time_s
from aerial_fl.physics.secrecy import rate_bps, strongest_listener_per_watt
from aerial_fl.policy.power import RoundProblem
from aerial_fl.protocol import topics
from aerial_fl.protocol.codec import Dropped
from aerial_fl.protocol.messages import (
    LONGEST_ROUND_S,
    Commitment,
    Emission,
    Ledger,
    Offer,
    Point,
    Poll,
    Readiness,
    Schedule,
)
from aerial_fl.protocol.sealing import Link
from aerial_fl.protocol.steps import Handler, Role, Send, Steps
from aerial_fl.roles.kit import Kit
from aerial_fl.scenario import Drone


class _Offered(NamedTuple):
    poll: Poll
    position_m: Point
    problem: RoundProblem


class PowerController(Role):
    def __init__(self, kit: Kit, drone: Drone, link: Link) -> None:
        super().__init__()
        self.drone = drone
        self._kit, self._link = kit, link
        self._offered: _Offered | None = None

    def routes(self) -> Mapping[topics.Route, Handler]:
        return {
            (topics.READINESS, self.drone.id): self._on_readiness,
            (topics.SCHEDULE, self.drone.id): self._on_schedule,
        }

    def _on_readiness(self, ready: Readiness) -> Steps:
        poll, ledger, position_m = ready.workload.poll, ready.ledger, ready.position_m
        self._offered = None
        if ready.refusal or ledger is None or position_m is None:
            offer = Offer(
                poll.round,
                poll.attempt,
                ledger,
                position_m,
                ready.refusal,
                ready.detail,
                hover_w=ready.hover_w,
            )
        else:
            self._offered = _Offered(poll, position_m, self._problem(ready, ledger, position_m))
            offer = self._offer(ready, *self._offered)
        return [Send(topics.FOG_INBOX, "", self._link.seal(offer))]

    def _problem(self, ready: Readiness, ledger: Ledger, position_m: Point) -> RoundProblem:
        scenario, channel, drone = self._kit.scenario, self._kit.channel, self.drone
        work, poll, planned = ready.workload, ready.workload.poll, scenario.power.planned
        cycles = (
            (planned.local_iterations if planned else work.passes) * work.samples * drone.cycles_per_sample
        )
        idle_j = ready.hover_w * scenario.timing.interval_s
        threshold = self._kit.threshold(poll.round)
        at_threshold = scenario.power.rate == "threshold" and threshold > 0
        overheard = 0.0
        if poll.eavesdroppers_m:
            overheard = float(
                strongest_listener_per_watt(
                    channel,
                    position_m,
                    poll.fog_m,
                    poll.eavesdroppers_m,
                    poll.bandwidth_hz,
                    scenario.eavesdroppers.collude,
                    scenario.eavesdroppers.uncertainty_m if scenario.placement.worst_case else 0.0,
                )
            )
        return RoundProblem(
            sinr_per_watt=float(channel.sinr_per_watt(position_m, poll.fog_m, poll.bandwidth_hz)),
            bandwidth_hz=poll.bandwidth_hz,
            upload_bits=planned.upload_bits if planned else work.upload_bits,
            computing_s=computing_time_s(cycles, drone.cpu_hz),
            computing_j=computing_energy_j(cycles, drone.cpu_hz, scenario.fleet.switched_capacitance),
            hover_w=ready.hover_w,
            budget_j=(ledger.charge_j - drone.reserve_j) / poll.rounds_left - idle_j,
            max_power_w=drone.max_power_w,
            fixed_rate_bps=float(rate_bps(threshold, poll.bandwidth_hz)) if at_threshold else None,
            overheard_per_watt=overheard,
            threshold=threshold,
        )

    def _offer(self, ready: Readiness, poll: Poll, position_m: Point, problem: RoundProblem) -> Offer:
        # Energy that the rounds to come need at the least, which is as if uploads were free.
        needed_j = problem.computing_j + problem.hover_w * problem.computing_s
        earliest_s = latest_s = math.nan
        secret = problem.sinr_per_watt > problem.overheard_per_watt
        if secret:
            earliest_s, latest_s = map(float, self._kit.power_policy.window(problem))
        if earliest_s <= LONGEST_ROUND_S:  # false for NaN too
            radio_j = problem.max_power_w * (earliest_s - problem.computing_s)
            needed_j = problem.computing_j + problem.hover_w * earliest_s + radio_j
        return Offer(
            poll.round,
            poll.attempt,
            ready.ledger,
            position_m,
            refusal=None if secret else "no_secrecy",
            samples=ready.workload.samples,
            earliest_s=earliest_s if earliest_s <= LONGEST_ROUND_S else None,
            latest_s=latest_s if latest_s <= LONGEST_ROUND_S else None,
            hover_w=ready.hover_w,
            computing_s=float(problem.computing_s),
            upload_bits=float(problem.upload_bits),
            spare_j=max(0.0, float(problem.budget_j - needed_j) * poll.rounds_left),
        )

    def _on_schedule(self, frame: bytes) -> Steps:
        try:
            schedule = self._link.open(frame, Schedule)
            if self._offered is None or schedule.round != self._offered.poll.round:
                raise Dropped("stale")
        except Dropped as dropped:
            self.dropped[str(dropped)] += 1
            return ()
        poll, position_m, problem = self._offered
        policy = self._kit.power_policy
        power_w = float(policy.power_w(problem, schedule.duration_s))
        if not power_w > 0:
            raise RunError(f"the power policy {type(policy).__name__} chose {power_w} W for {self.drone.id}")
        power_w = min(power_w, self.drone.max_power_w)  # whatever a user's own policy returns
        rate = float(problem.rate_bps(power_w))
        upload_s = float(problem.upload_bits) / rate
        commitment = Commitment(
            poll.round, power_w, rate, upload_s, float(problem.computing_j), power_w * upload_s
        )
        guarded_sinr = float(problem.overheard_per_watt) * power_w
        emission = Emission(
            poll.round, poll.time_s, position_m, poll.fog_m, power_w, poll.bandwidth_hz, guarded_sinr
        )
        return [
            Send(topics.EMISSION, self.drone.id, emission),
            Send(topics.FOG_INBOX, "", self._link.seal(commitment)),
        ]
