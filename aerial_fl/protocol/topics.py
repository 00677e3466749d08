"""The topic table: who may read each topic, and what it carries."""

from dataclasses import dataclass
from typing import Literal

from aerial_fl.protocol import messages
from aerial_fl.protocol.messages import Message

Scope = Literal["link", "drone", "world", "host"]
"""
link:  between the fog and a drone. The roles seal these frames with that drone's key.
drone: between one drone's nodes, under a key that never leaves their process.
world: within a simulation, under the run's own key.
host:  between a role and its host. These never reach the network.
"""


@dataclass(frozen=True, eq=False)
class Topic:
    name: str
    """`{}` stands for the drone or the eavesdropper that the topic belongs to."""
    scope: Scope
    carries: type[Message] | None = None
    fleeting: bool = False
    """Each message supersedes the last, so none is kept for a receiver that is away."""


Route = tuple[Topic, str]
"""A topic, and the id of its drone or the number of its eavesdropper. That is empty for shared topics."""

FOG_INBOX = Topic("fog/inbox", "link")
HEARTBEATS = Topic("fog/heartbeats", "link", fleeting=True)  # apart, so that none waits behind an upload
TRAINER_INBOX = Topic("{}/inbox", "link")
SCHEDULE = Topic("{}/schedule", "link")

WORKLOAD = Topic("{}/workload", "drone", messages.Workload)
LOCATED = Topic("{}/located", "drone", messages.Located)
READINESS = Topic("{}/readiness", "drone", messages.Readiness)
EMISSION = Topic("{}/emission", "drone", messages.Emission)

AIR = Topic("radio/air", "world", messages.Transmission)
DOWNLINK = Topic("radio/downlink", "world", messages.Downlink)
RECEIVED = Topic("fog/received", "world", messages.Reception)
OVERHEARD = Topic("eavesdropper_{}/overheard", "world", messages.Reception)
INTERCEPTS = Topic("radio/intercepts", "world", messages.Intercept)
ENDED = Topic("radio/ended", "world", messages.Ended)

NEW_MODEL = Topic("new model", "host")
DISMISSED = Topic("dismissed", "host")
WAITING = Topic("waiting", "host")
ROUND_BEGAN = Topic("round began", "host")
ROUND_RESULT = Topic("round result", "host")
ROUND_SAVED = Topic("round saved", "host")
RUN_RESULT = Topic("run result", "host")
MEASURED_SINR = Topic("measured SINR", "host")
SIGHTINGS = Topic("eavesdropper sightings", "host")
