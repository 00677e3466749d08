"""The recorder: it stands beside the fog, sees the world's reports too, and writes the run folder."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial

from aerial_fl.analysis.report import write_report
from aerial_fl.analysis.summary import Summary, summarise
from aerial_fl.errors import InputError, RunError
from aerial_fl.hosting.exposure import add_intercepts, add_secrecy
from aerial_fl.hosting.leaks import LeakScorer
from aerial_fl.hosting.progress import Display
from aerial_fl.protocol import topics
from aerial_fl.protocol.messages import Intercept, Stage
from aerial_fl.protocol.steps import Compute, Handler, Role, Send, Steps
from aerial_fl.roles.fog.state import RoundResult, Row, RunResult, Waiting
from aerial_fl.roles.kit import Kit
from aerial_fl.storage.files import write_atomically
from aerial_fl.storage.run_folder import RunFolder

_Report = tuple[int, str, Stage, int]  # round, drone, stage, eavesdropper


class Recorder(Role):
    def __init__(self, kit: Kit, folder: RunFolder, display: Display) -> None:
        super().__init__()
        self.resumed = folder.rewind()
        self.result: RunResult | None = None
        """Set when the run is over."""
        self.on_round: list[Callable[[Row], None]] = [display.round]
        self._kit, self._folder, self._display = kit, folder, display
        self._leaks = LeakScorer(kit, folder.path)
        self._began_s: float | None = None
        self._round = 0
        self._held: RoundResult | None = None
        self._held_for_s = 0.0
        self._reports: dict[_Report, Intercept] = {}
        self._missing: set[_Report] = set()
        if self.resumed and self.resumed.model.shape != (kit.learner.size,):
            raise InputError(f"cannot resume {folder.path}: the task's model is not the one that it trained")

    def routes(self) -> Mapping[topics.Route, Handler]:
        routes: dict[topics.Route, Handler] = {
            (topics.ROUND_BEGAN, ""): self._on_began,
            (topics.ROUND_RESULT, ""): self._on_round,
            (topics.WAITING, ""): self._on_waiting,
            (topics.RUN_RESULT, ""): self._on_end,
        }
        return routes | ({(topics.INTERCEPTS, ""): self._on_intercept} if self._kit.simulated else {})

    def tick(self, elapsed_s: float) -> Steps:
        self._held_for_s += elapsed_s
        if self._held and self._held_for_s > self._kit.scenario.timing.round_timeout_s:
            raise RunError(f"the eavesdroppers did not report on round {self._round}")
        return ()

    @contextmanager
    def recording(self, dropped: Callable[[], Mapping[str, int]]) -> Iterator[None]:
        """However the run ends, its last whole round is the result. Raises RunError if it stopped short."""
        self._folder.summary_file.unlink(missing_ok=True)
        try:
            with self._display.showing(self.resumed.progress.rounds_done if self.resumed else 0):
                yield
        except BaseException as error:
            interrupted = not isinstance(error, Exception)
            with suppress(Exception):  # the first error is the one to tell
                self._conclude(RunResult("interrupted" if interrupted else "failed", str(error)), dropped())
            raise
        assert self.result is not None
        self._conclude(self.result, dropped())
        if self.result.status == "stopped":
            raise RunError(self.result.reason)

    def _on_began(self, round: int) -> Steps:
        self._round = round
        self._began_s = self._began_s or time.perf_counter()
        return ()

    def _on_waiting(self, waiting: Waiting) -> Steps:
        self._display.waiting(waiting)
        return ()

    def _on_end(self, result: RunResult) -> Steps:
        self.result = result
        return ()

    def _on_round(self, result: RoundResult) -> Steps:
        self._held, self._held_for_s = result, 0.0
        self._missing = set(self._expected(result)) - self._reports.keys()
        return self._save_when_whole()

    def _on_intercept(self, report: Intercept) -> Steps:
        if report.round != self._round:
            self.dropped["stale"] += 1
            return ()
        key = (report.round, report.drone, report.stage, report.eavesdropper)
        self._reports[key] = report
        self._missing.discard(key)
        return self._save_when_whole()

    def _expected(self, result: RoundResult) -> list[_Report]:
        listeners = range(1, len(self._kit.scenario.eavesdroppers_m) + 1) if self._kit.simulated else ()
        return [
            (self._round, drone, stage, number) for drone, stage in result.uploads for number in listeners
        ]

    def _save_when_whole(self) -> Steps:
        if self._held is None or self._missing:
            return ()
        result, intercepts = self._held, [self._reports[key] for key in self._expected(self._held)]
        self._held, self._reports = None, {}
        return [Compute(partial(self._save, result, intercepts), self._on_saved)]

    def _save(self, result: RoundResult, intercepts: list[Intercept]) -> Row:
        record = result.record
        add_secrecy(self._kit, record)
        add_intercepts(record, intercepts)
        self._leaks.add_leaks(record, intercepts)
        if "validation_accuracy" in record:
            record["test_accuracy"] = self._kit.learner.test(result.snapshot.saved).accuracy
        # From one save to the next, so that a round's time holds everything, saving included.
        now_s = time.perf_counter()
        record["wall_s"], self._began_s = now_s - (self._began_s or now_s), now_s
        record["drones"] = record.pop("drones")
        for drone_id, traceback in result.tracebacks.items():
            self._folder.save_traceback(drone_id, f"Round {record['round']}\n{traceback}")
        self._folder.save_round(record, result.snapshot)
        return record

    def _on_saved(self, record: Row) -> Steps:
        for watcher in self.on_round:
            watcher(record)
        return [Send(topics.ROUND_SAVED, "", record["round"])]

    def _conclude(self, result: RunResult, dropped: Mapping[str, int]) -> None:
        kit, folder = self._kit, self._folder
        snapshot = folder.rewind()
        weights = snapshot.saved if snapshot else kit.learner.initial_weights()
        model = kit.learner.export(weights)
        write_atomically(folder.model_file, model)
        summary: Summary = {
            "status": result.status,
            "reason": result.reason,
            "test_accuracy": kit.learner.test(weights).accuracy,
            "model_sha256": hashlib.sha256(model).hexdigest(),
            **summarise(folder.rounds()),
            "engine": kit.learner.engine_name,
            "device": kit.learner.device.type,
            "links": "simulated" if kit.simulated else "real",
            "encrypted": kit.scenario.security.encrypt,
            "charge_sources": {
                source: [drone.id for drone in kit.scenario.drones if drone.charge_source == source]
                for source in sorted({drone.charge_source for drone in kit.scenario.drones})
            },
            "replaced": folder.replaced,
            "messages_dropped": dict(dropped),
        }
        folder.save_summary(summary)
        write_report(folder)
        self._display.concluded(summary, folder.path)
