"""The fog's side of every drone's link: who is there, and whose answers are awaited."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from aerial_fl.protocol import topics
from aerial_fl.protocol.codec import Dropped
from aerial_fl.protocol.messages import (
    Commitment,
    Failure,
    Farewell,
    Hello,
    Message,
    Offer,
    Reception,
    Upload,
    Welcome,
)
from aerial_fl.protocol.sealing import Link, Unintroduced, key_name
from aerial_fl.protocol.steps import Send, Steps
from aerial_fl.roles.fog.round import decibels
from aerial_fl.roles.kit import Kit


class Arrival(NamedTuple):
    upload: Upload | None
    """None when the radio lost it."""
    sinr_db: float | None
    """None on a real link that nobody measures."""


class Measurement(NamedTuple):
    """An SINR that the fog's real radio reported for a drone's link."""

    place: int
    sinr_db: float


class Dropout(NamedTuple):
    outcome: str
    detail: str = ""


class Roster:
    """Drones are known by their place in the fleet. An answer is filed under what it answers."""

    def __init__(self, kit: Kit, keys: Mapping[str, bytes], dropped: Counter[str]) -> None:
        scenario = kit.scenario
        self.now_s = 0.0
        self.unjoined = {drone.index for drone in scenario.drones if drone.id in keys}
        self.awaited: dict[int, set[Hashable]] = {}
        self.answers: dict[Hashable, dict[int, Any]] = {}
        self.dropouts: dict[int, Dropout] = {}
        """Drones that will not answer any more in this round."""

        self._kit, self._timing, self._dropped = kit, scenario.timing, dropped
        self._ids = [drone.id for drone in scenario.drones]
        self._places = {drone.id.encode(): drone.index for drone in scenario.drones if drone.id in keys}
        self._links = {
            place: Link(self._ids[place], keys[self._ids[place]], encrypt=scenario.security.encrypt)
            for place in self._places.values()
        }
        self._kinds: tuple[type[Message], ...] = (Hello, Offer, Commitment, Failure, Farewell)
        self._kinds += () if kit.simulated else (Upload,)
        self._heard_s: dict[int, float] = {}
        self.mismatched: set[int] = set()
        self._measured: dict[int, tuple[float, float]] = {}
        self._round = 0
        self._deadline_s = 0.0

    def begin(self, round: int) -> None:
        """Start a round without the drones that cannot be reached."""
        self._round, self.answers, self.awaited = round, {}, {}
        self.dropouts = {
            place: Dropout(why) for place in range(len(self._ids)) if (why := self._unfit(place))
        }

    def present(self, places: Iterable[int]) -> list[int]:
        return [place for place in places if place not in self.dropouts]

    def send(self, topic: topics.Topic, place: int, message: Message) -> Send:
        return Send(topic, self._ids[place], self._links[place].seal(message))

    def expect(self, places: Iterable[int], *questions: Hashable, within_s: float) -> None:
        self.awaited = {place: set(questions) for place in places}
        self.answers |= {question: {} for question in questions}
        self._deadline_s = self.now_s + within_s

    def tick(self, elapsed_s: float) -> None:
        self.now_s += elapsed_s
        for place in list(self.awaited):
            if self._silent(place):
                self._drop(place, Dropout("dead"))
            elif self.now_s > self._deadline_s:
                self._drop(place, Dropout("late"))

    def on_frame(self, frame: bytes) -> Steps:
        try:
            place = self._place(key_name(frame))
            link = self._links[place]
            known_as = link.peer
            try:
                message = link.open(frame, *self._kinds)
            except Unintroduced as stranger:
                if not isinstance(stranger.message, Hello):
                    raise
                return [Send(topics.TRAINER_INBOX, self._ids[place], link.seal(Welcome(), stranger.sender))]
            self._heard_s[place] = self.now_s
            if link.peer != known_as:
                self.awaited.pop(place, None)
                self.dropouts.setdefault(place, Dropout("dead", "restarted during the round"))
            self._file(place, message)
        except Dropped as dropped:
            self._dropped[str(dropped)] += 1
        return ()

    def on_reception(self, heard: Reception) -> None:
        try:
            place = self._place(heard.drone.encode())
            upload = self._links[place].open(heard.payload, Upload) if heard.payload else None
            about = upload or heard
            self._answer(place, (about.stage, about.round), Arrival(upload, decibels(heard.sinr)))
        except Dropped as dropped:
            self._dropped[str(dropped)] += 1

    def on_measurement(self, measurement: Measurement) -> Steps:
        if math.isfinite(measurement.sinr_db):
            self._measured[measurement.place] = (measurement.sinr_db, self.now_s)
        return ()

    def _file(self, place: int, message: Message) -> None:
        match message:
            case Offer():
                self._answer(place, (Offer, message.round, message.attempt), message)
            case Commitment():
                self._answer(place, (Commitment, message.round), message)
            case Farewell():
                self._answer(place, (Farewell, message.round), message)
            case Upload():
                sinr_db, measured_s = self._measured.get(place, (0.0, -math.inf))
                fresh = self.now_s - measured_s <= self._kit.scenario.vehicles.stale_after_s
                self._answer(
                    place, (message.stage, message.round), Arrival(message, sinr_db if fresh else None)
                )
            case Failure() if message.round == self._round:
                self._drop(place, Dropout("error", message.traceback))
            case Hello():
                self.unjoined.discard(place)
                self.mismatched.discard(place)
                if message.agreement != self._kit.agreement:
                    self.mismatched.add(place)

    def _answer(self, place: int, question: Hashable, answer: Any) -> None:
        questions = self.awaited.get(place)
        if not questions or question not in questions:
            raise Dropped("stale")
        self.answers[question][place] = answer
        questions.remove(question)
        if not questions:
            del self.awaited[place]

    def _drop(self, place: int, dropout: Dropout) -> None:
        if self.awaited.pop(place, None):
            self.dropouts[place] = dropout

    def _place(self, name: bytes) -> int:
        if name not in self._places:
            raise Dropped("unknown_sender")
        return self._places[name]

    def _silent(self, place: int) -> bool:
        return place in self.unjoined or self.now_s - self._heard_s[place] > self._timing.silence_s

    def _unfit(self, place: int) -> str | None:
        if place not in self._links:
            return "no_key"
        if self._silent(place):
            return "dead"
        return "mismatch" if place in self.mismatched else None
