"""Who takes part in a round, and whose upload gets through."""

import math

import numpy as np

from aerial_fl.policy.admission.base import Admission
from aerial_fl.protocol.messages import Stage
from aerial_fl.roles.fog.roster import Arrival
from aerial_fl.roles.fog.round import Round, decibels
from aerial_fl.roles.fog.state import Progress
from aerial_fl.roles.kit import Kit


def admit(round: Round, admission: Admission) -> list[int]:
    """The drones that the admission policy lets in, and that could send, here or after a move."""
    available = np.zeros(len(round.trust), bool)
    for place, offer in round.offers.items():
        available[place] = offer.refusal in (None, "no_secrecy") and offer.position_m is not None
    for place, reason in admission.refusals(round.number, available).items():
        if place in round.offers:
            round.settle(place, reason)
            available[place] = False
    return np.flatnonzero(available).tolist()


def willing(round: Round, admitted: list[int]) -> list[int]:
    offers = ((place, round.offers.get(place)) for place in admitted)
    return [place for place, offer in offers if offer and offer.position_m and not offer.refusal]


def schedule(kit: Kit, round: Round, candidates: list[int]) -> list[int]:
    """Set the round's duration, and leave out the drones that cannot meet it."""
    if not candidates:
        return []
    offers = [round.offers[place] for place in candidates]
    duration = kit.power_policy.choose_duration(
        np.array([offer.earliest_s for offer in offers], float),
        np.array([math.inf if offer.latest_s is None else offer.latest_s for offer in offers]),
        round.deadline_s,
    )
    round.duration_s = float(duration.seconds)
    for row, reason in duration.left_out.items():
        round.settle(candidates[row], reason)
    return [place for place in candidates if place not in round.outcomes]


def gate(
    kit: Kit, round: Round, progress: Progress, stage: Stage, arrivals: dict[int, Arrival]
) -> dict[int, bytes]:
    """The payloads that pass the SINR threshold. An estimated SINR never stops one."""
    threshold_db = kit.scenario.threshold_db(round.number)
    payloads = {}
    for place in sorted(arrivals.keys() & round.commitments.keys()):
        upload, sinr_db = arrivals[place]
        round.on_air.append((place, stage))
        if sinr_db is None:
            round.note(place, sinr_db=_estimate_db(kit, round, progress, place), sinr_source="estimated")
        else:
            round.note(place, sinr_db=sinr_db, sinr_source="simulated" if kit.simulated else "measured")
        if upload is None or (sinr_db is not None and threshold_db is not None and sinr_db <= threshold_db):
            round.settle(place, "lost_sinr")
            continue
        payloads[place] = upload.payload
        if upload.iterations is not None:
            round.note(place, iterations=upload.iterations)
    return payloads


def _estimate_db(kit: Kit, round: Round, progress: Progress, place: int) -> float:
    sender_m, fog_m = np.array(round.offers[place].position_m), np.array(round.fog_m)
    per_watt = float(kit.channel.sinr_per_watt(sender_m, fog_m, progress.bandwidths_hz[place]))
    return decibels(per_watt * round.commitments[place].power_w)
