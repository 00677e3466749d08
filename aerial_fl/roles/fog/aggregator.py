"""The aggregator: it conducts the run, round by round."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from aerial_fl.protocol import topics
from aerial_fl.protocol.messages import (
    Commitment,
    Downlink,
    Ended,
    Farewell,
    Finish,
    GlobalGradient,
    Model,
    Offer,
    Point,
    Poll,
    Reception,
    Schedule,
    Stage,
)
from aerial_fl.protocol.outcomes import PASSING, in_words
from aerial_fl.protocol.steps import Handler, Send, Steps
from aerial_fl.protocol.vectors import pack_vector
from aerial_fl.roles.fog import arranger, selection
from aerial_fl.roles.fog.merger import Merger
from aerial_fl.roles.fog.roster import Roster
from aerial_fl.roles.fog.round import Round
from aerial_fl.roles.fog.script import Script, ScriptedRole, Until, Work
from aerial_fl.roles.fog.senses import Senses
from aerial_fl.roles.fog.state import Progress, RoundResult, RunResult, Status, Waiting
from aerial_fl.roles.kit import Kit

MAX_IDLE_ROUNDS = 5
"""A run ends after so many rounds in a row with no drone, even if the causes might pass."""
ANNOUNCE_EVERY_S = 10.0


class Aggregator(ScriptedRole):
    def __init__(
        self, kit: Kit, keys: Mapping[str, bytes], merger: Merger, senses: Senses, resumed: Progress | None
    ) -> None:
        super().__init__(self._run())
        drones = kit.scenario.drones
        self._kit, self._scenario, self._merger, self._senses = kit, kit.scenario, merger, senses
        self._roster = Roster(kit, keys, self.dropped)
        self._everyone = range(len(drones))
        self._progress = resumed or Progress(
            [None] * len(drones), [None] * len(drones), [drone.bandwidth_hz for drone in drones]
        )
        if self._progress.stuck and self._progress.rounds_done < kit.scenario.rounds:
            self._progress.idle_rounds, self._progress.stuck = 0, ""  # resumed to try again
        self._saved_round = self._progress.rounds_done
        self._activity, self._announced_s = "to join", 0.0

    def routes(self) -> Mapping[topics.Route, Handler]:
        routes: dict[topics.Route, Handler] = {
            (topics.FOG_INBOX, ""): self._on_frame,
            (topics.HEARTBEATS, ""): self._on_frame,
            (topics.ROUND_SAVED, ""): self._on_saved,
            (topics.MEASURED_SINR, ""): self._roster.on_measurement,
            (topics.SIGHTINGS, ""): self._on_sightings,
        }
        return routes | ({(topics.RECEIVED, ""): self._on_reception} if self._kit.simulated else {})

    def tick(self, elapsed_s: float) -> Steps:
        roster = self._roster
        roster.tick(elapsed_s)
        steps = list(self.advance())
        awaited = roster.unjoined if self._activity == "to join" else roster.awaited
        if awaited and roster.now_s - self._announced_s > ANNOUNCE_EVERY_S:
            self._announced_s = roster.now_s
            ids = [self._scenario.drones[place].id for place in sorted(awaited)]
            steps.append(Send(topics.WAITING, "", Waiting(self._activity, ids)))
        return steps

    def _on_frame(self, frame: bytes) -> Steps:
        return [*self._roster.on_frame(frame), *self.advance()]

    def _on_reception(self, heard: Reception) -> Steps:
        self._roster.on_reception(heard)
        return self.advance()

    def _on_saved(self, round: int) -> Steps:
        self._saved_round = round
        return self.advance()

    def _on_sightings(self, positions_m: list[Point]) -> Steps:
        self._senses.sightings_m = positions_m
        return ()

    def _run(self) -> Script[None]:
        roster, progress, timing = self._roster, self._progress, self._scenario.timing
        yield Until(lambda: not roster.unjoined or roster.now_s > timing.start_timeout_s)
        while progress.rounds_done < self._scenario.rounds and not (progress.converged or progress.stuck):
            round = yield from self._open_round()
            if round.fog_m is not None:
                yield from self._conduct(round, round.fog_m)
            yield from self._close_round(round)
            unheard = {"dead", "late"}.intersection(round.outcomes.values())
            live = unheard or self._scenario.vehicles.attached or not self._kit.simulated
            if progress.idle_rounds and not progress.stuck and live:
                yield from self._pause(timing.silence_s / MAX_IDLE_ROUNDS)
        yield from self._finish()
        status: Status = "stopped" if progress.stuck else "converged" if progress.converged else "completed"
        yield Send(topics.RUN_RESULT, "", RunResult(status, progress.stuck))

    def _open_round(self) -> Script[Round]:
        scenario, progress = self._scenario, self._progress
        yield Until(lambda: self._senses.locate(progress.time_s).settled)
        planned, deadline_s = scenario.power.planned, scenario.power.deadline_s
        rounds_left = max(1, (planned.rounds if planned else scenario.rounds) - progress.rounds_done)
        round = Round(
            number=progress.rounds_done + 1,
            time_s=progress.time_s,
            rounds_left=rounds_left,
            deadline_s=deadline_s
            and (deadline_s - progress.time_s) / rounds_left - scenario.timing.interval_s,
            fog_m=self._senses.locate(progress.time_s).position_m,
            eavesdroppers_m=self._senses.eavesdroppers_m(progress.time_s),
            trust=self._merger.admission.trust.tolist(),
        )
        self._roster.begin(round.number)
        yield Send(topics.ROUND_BEGAN, "", round.number)
        return round

    def _conduct(self, round: Round, fog_m: Point) -> Script[None]:
        kit, progress = self._kit, self._progress
        yield from self._poll(round, fog_m)
        admitted = selection.admit(round, self._merger.admission)
        if admitted and arranger.moves_are_due(kit, round, progress, admitted):
            moved = yield Work(partial(arranger.set_goals, kit, round, progress, admitted))
            if moved:
                yield from self._poll(round, fog_m)
        if self._scenario.power.share_bandwidth and (senders := selection.willing(round, admitted)):
            changed = yield Work(partial(arranger.set_bands, kit, round, progress, senders))
            if changed:
                yield from self._poll(round, fog_m)
        senders = selection.schedule(kit, round, selection.willing(round, self._roster.present(admitted)))
        if senders:
            yield from self._train(round, senders)

    def _poll(self, round: Round, fog_m: Point) -> Script[None]:
        roster, progress = self._roster, self._progress
        round.attempt += 1
        listeners_m = tuple(round.eavesdroppers_m) if self._scenario.power.rate == "secrecy" else ()
        common = (round.number, round.attempt, round.time_s, round.rounds_left, fog_m, listeners_m)
        polled = roster.present(self._everyone)
        for place in polled:
            own = (progress.bandwidths_hz[place], progress.goals_m[place], progress.ledgers[place])
            yield roster.send(topics.TRAINER_INBOX, place, Poll(*common, *own))
        question = (Offer, round.number, round.attempt)
        yield from self._await(polled, "to report their position and charge", question)
        round.offers = roster.answers[question]
        for place, offer in round.offers.items():
            progress.ledgers[place] = offer.ledger or progress.ledgers[place]

    def _train(self, round: Round, senders: list[int]) -> Script[None]:
        roster, merger = self._roster, self._merger
        schedule = Schedule(round.number, round.duration_s)
        model = Model(round.number, payload=pack_vector(merger.model))
        for place in senders:
            yield roster.send(topics.SCHEDULE, place, schedule)
            yield (sent := roster.send(topics.TRAINER_INBOX, place, model))
        if self._kit.simulated and self._scenario.eavesdroppers_m:
            yield Send(topics.DOWNLINK, "", Downlink(round.number, payload=sent.message))

        stage: Stage = "gradient" if self._kit.corrected_solver else "update"
        committed = (Commitment, round.number)
        yield from self._await(senders, "to upload", committed, (stage, round.number))
        round.commitments = roster.answers[committed]
        if stage == "gradient":
            yield from self._exchange_gradients(round)
        payloads = self._gate(round, "update")
        yield Work(partial(merger.merge, round, payloads, self._progress, self.dropped))

    def _exchange_gradients(self, round: Round) -> Script[None]:
        solver, progress = self._kit.corrected_solver, self._progress
        payloads = self._gate(round, "gradient")
        senders = list(payloads)
        gradient = yield Work(partial(self._merger.mean_gradient, round, payloads, self.dropped))
        if solver is None or gradient is None:
            return
        senders = self._roster.present(place for place in senders if place not in round.outcomes)
        norm = round.totals["gradient_norm"] = math.sqrt(np.square(gradient, dtype=float).sum())
        whole_fleet = len(senders) == len(round.commitments) and not self._roster.dropouts
        if whole_fleet:
            progress.first_gradient_norm = progress.first_gradient_norm or norm
            progress.converged = solver.converged(progress.first_gradient_norm, norm)
        if progress.converged:
            for place in senders:
                round.settle(place, "converged")
            return
        message = GlobalGradient(round.number, payload=pack_vector(gradient))
        for place in senders:
            yield self._roster.send(topics.TRAINER_INBOX, place, message)
        yield from self._await(senders, "to upload", ("update", round.number))

    def _gate(self, round: Round, stage: Stage) -> dict[int, bytes]:
        arrivals = self._roster.answers.pop((stage, round.number), {})
        return selection.gate(self._kit, round, self._progress, stage, arrivals)

    def _close_round(self, round: Round) -> Script[None]:
        progress, drones = self._progress, self._scenario.drones
        tracebacks = {}
        for place, (outcome, detail) in self._roster.dropouts.items():
            if outcome == "error":
                tracebacks[drones[place].id], detail = detail, detail.strip().rpartition("\n")[2]
            round.settle(place, outcome, detail)
        for place in self._everyone:
            offer = round.offers.get(place)
            if place not in round.outcomes and offer:
                round.settle(place, offer.refusal or "no_position", offer.detail)
            round.settle(place, "no_fog_position")
        for place, spent in round.commitments.items():
            if ledger := progress.ledgers[place]:
                progress.ledgers[place] = replace(
                    ledger, owed_j=min(ledger.charge_j, spent.computing_j + spent.radio_j)
                )
        if not round.on_air and self._scenario.vehicles.source == "replay":
            round.duration_s = self._scenario.vehicles.stale_after_s  # else time would stand still in a gap
        progress.rounds_done = round.number
        progress.time_s += round.duration_s + self._scenario.timing.interval_s
        progress.idle_rounds = 0 if round.on_air else progress.idle_rounds + 1
        progress.stuck = self._why_stuck(round)

        every = self._scenario.timing.evaluate_every
        if every and round.number % every == 0:
            score = yield Work(partial(self._merger.validate, self._merger.saved))
            round.totals |= {"validation_accuracy": score.accuracy, "validation_loss": score.loss}
        record = round.record(self._scenario, progress)
        uploads = [(drones[place].id, stage) for place, stage in round.on_air]
        yield Send(
            topics.ROUND_RESULT, "", RoundResult(record, self._merger.snapshot(progress), uploads, tracebacks)
        )
        yield Until(lambda: self._saved_round == round.number)

    def _why_stuck(self, round: Round) -> str:
        """Why the run cannot go on; empty while it can."""
        idle_rounds, outcomes = self._progress.idle_rounds, Counter(round.outcomes.values())
        last = round.number == self._scenario.rounds
        if not idle_rounds or (PASSING & outcomes.keys() and idle_rounds < MAX_IDLE_ROUNDS and not last):
            return ""
        causes = "; ".join(f"{in_words(outcome)} ({count})" for outcome, count in outcomes.most_common())
        return f"no drone could take part in round {round.number}: {causes}"

    def _finish(self) -> Script[None]:
        roster, round, admission = self._roster, self._progress.rounds_done, self._merger.admission
        roster.begin(round + 1)
        result = Finish(round, payload=pack_vector(self._merger.saved))
        leaving = roster.present(self._everyone)
        for place in leaving:
            hostile = admission.settings.tier(admission.trust[place]) == "hostile"
            yield roster.send(topics.TRAINER_INBOX, place, Finish(round) if hostile else result)
        for place in roster.mismatched:
            yield roster.send(topics.TRAINER_INBOX, place, Finish(round))
        yield from self._await(leaving, "to take the final model", (Farewell, round))
        if self._kit.simulated:
            yield Send(topics.ENDED, "", Ended())

    def _await(self, places: list[int], activity: str, *questions: Hashable) -> Script[None]:
        roster = self._roster
        self._activity, self._announced_s = activity, roster.now_s
        roster.expect(places, *questions, within_s=self._scenario.timing.round_timeout_s)
        yield Until(lambda: not roster.awaited)

    def _pause(self, seconds: float) -> Script[None]:
        until_s = self._roster.now_s + seconds
        yield Until(lambda: self._roster.now_s >= until_s)
