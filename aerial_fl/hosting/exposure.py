"""Adds to a round's record what only the world knows: how secret each upload was, and who heard it."""

from collections.abc import Iterable

import numpy as np

from aerial_fl.physics.secrecy import secrecy_rate_bps
from aerial_fl.protocol.messages import Intercept
from aerial_fl.roles.fog.state import Row
from aerial_fl.roles.kit import Kit


def add_secrecy(kit: Kit, record: Row) -> None:
    """A simulation counts against the true eavesdroppers; a real fleet, against those it knows of."""
    if kit.simulated:
        believed_m = record["eavesdroppers_m"]
        record["eavesdroppers_m"] = list(kit.scenario.eavesdroppers_at(record["time_s"]))
        if believed_m != record["eavesdroppers_m"]:
            record["believed_eavesdroppers_m"] = believed_m
    senders = [row for row in record["drones"] if "power_w" in row]
    if not senders:
        return
    rates_bps = secrecy_rate_bps(
        kit.channel,
        np.array([row["position_m"] for row in senders]),
        np.array(record["fog_m"]),
        np.reshape(record["eavesdroppers_m"], (-1, 3)),
        np.array([row["power_w"] for row in senders]),
        np.array([row["bandwidth_hz"] for row in senders]),
        kit.scenario.eavesdroppers.collude,
    )
    for row, rate_bps in zip(senders, np.asarray(rates_bps).tolist(), strict=True):
        row["secrecy_rate_bps"] = rate_bps


def add_intercepts(record: Row, intercepts: Iterable[Intercept]) -> None:
    rows = {row["id"]: row for row in record["drones"]}
    for heard in intercepts:
        rows[heard.drone].setdefault("overheard", []).append(
            {
                "eavesdropper": heard.eavesdropper,
                "stage": heard.stage,
                "rate_bps": heard.rate_bps,
                "decoded": heard.decoded,
                "read": heard.read,
            }
        )
