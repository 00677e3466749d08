"""Decides when drones should move or change bands, and asks the planners where to."""

import math

import numpy as np

from aerial_fl.policy import placement
from aerial_fl.protocol.messages import Point
from aerial_fl.roles.fog.round import Round
from aerial_fl.roles.fog.state import Progress
from aerial_fl.roles.kit import Kit

REPLAN_AFTER_M = 10.0
"""How far an eavesdropper must move before the drones do."""


def moves_are_due(kit: Kit, round: Round, progress: Progress, movable: list[int]) -> bool:
    if not (kit.scenario.placement.radius_m and round.eavesdroppers_m):
        return False
    if set(movable).difference(progress.planned_for):
        return True
    before, now = progress.planned_against_m, round.eavesdroppers_m
    return before is None or len(before) != len(now) or max(map(math.dist, before, now)) > REPLAN_AFTER_M


def set_goals(kit: Kit, round: Round, progress: Progress, movable: list[int]) -> bool:
    """Plan for the `movable` drones, around all others that have a position. True if any is to move."""
    places = [place for place, offer in sorted(round.offers.items()) if offer.position_m]
    survey = _survey(kit, round, places, set(movable))
    goals_m = placement.plan_goals(kit.scenario, kit.channel, survey)
    progress.planned_for = sorted({*progress.planned_for, *movable})
    progress.planned_against_m = round.eavesdroppers_m
    moving = np.flatnonzero((goals_m != survey.positions_m).any(axis=1))
    for row in moving:
        goal_m: Point = tuple(goals_m[row].tolist())
        progress.goals_m[places[row]] = goal_m
    return len(moving) > 0


def set_bands(kit: Kit, round: Round, progress: Progress, senders: list[int]) -> bool:
    """Share the senders' bands out among them; the others keep their own. True if any changed."""
    shares_hz = placement.share_bandwidth(
        kit.scenario, kit.channel, _survey(kit, round, senders, set(senders))
    )
    bandwidths_hz = [drone.bandwidth_hz for drone in kit.scenario.drones]
    for place, share_hz in zip(senders, shares_hz.tolist(), strict=True):
        bandwidths_hz[place] = share_hz
    changed = bandwidths_hz != progress.bandwidths_hz
    progress.bandwidths_hz = bandwidths_hz
    return changed


def _survey(kit: Kit, round: Round, places: list[int], movable: set[int]) -> placement.Survey:
    offers = [round.offers[place] for place in places]
    return placement.Survey(
        drones=tuple(kit.scenario.drones[place] for place in places),
        positions_m=np.array([offer.position_m for offer in offers]),
        spare_j=np.array([round.offers[place].spare_j if place in movable else math.nan for place in places]),
        hover_w=np.array([offer.hover_w for offer in offers]),
        computing_s=np.array([offer.computing_s for offer in offers]),
        upload_bits=np.array([offer.upload_bits for offer in offers]),
        fog_m=np.array(round.fog_m),
        eavesdroppers_m=np.reshape(round.eavesdroppers_m, (-1, 3)),
    )
