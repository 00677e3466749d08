"""Why one drone did or did not count in one round: each of its figures, beside its limit."""

from aerial_fl.analysis.summary import energy_j
from aerial_fl.errors import InputError
from aerial_fl.physics.energy import drone_hover_power_w
from aerial_fl.protocol.outcomes import in_words
from aerial_fl.roles.fog.state import Row
from aerial_fl.scenario import Drone, Scenario
from aerial_fl.scenario.mistakes import suggestion
from aerial_fl.storage.run_folder import RunFolder

_DECIDED_BY = {
    "trust": ("hostile", "risky", "distrusted"),
    "battery": ("battery_reserve", "battery_single_drone", "battery_waiting_for_slowest", "no_charge"),
    "time": ("too_slow", "deadline", "battery_waiting_for_slowest"),
    "SINR": ("lost_sinr",),
    "update": ("rejected",),
}
_LISTED_IDS = 8


def explain(folder: RunFolder, drone_id: str, number: int | None = None) -> list[str]:
    """A few lines about round `number`, by default the last. An arrow marks what decided it."""
    scenario = folder.scenario
    drone, record = _find_drone(scenario, drone_id), _find_round(folder, number)
    row = record["drones"][drone.index]
    outcome = row["outcome"]
    verdict = "counted" if outcome == "aggregated" else f"did not count: {in_words(outcome)}"
    if detail := row.get("detail", "").strip():
        verdict += f" ({detail.splitlines()[-1]})"
    figures = {
        "trust": _trust(scenario, row),
        "battery": _battery(scenario, drone, record, row),
        "time": _time(record, row),
        "SINR": _sinr(record, row),
        "power": "power_w" in row and f"{row['power_w']:.3g} W; the cap is {drone.max_power_w:.3g} W",
        "update": _update(row),
        "secrecy": _secrecy(record, row),
    }
    lines = [f"In round {record['round']}, {drone.id} {verdict}."]
    for name, text in figures.items():
        if text:
            lines.append(f"{'->' if outcome in _DECIDED_BY.get(name, ()) else '':2} {name:8} {text}")
    # A drone writes its own details, and must not steer the reader's terminal with them.
    return ["".join(letter if letter.isprintable() else " " for letter in line) for line in lines]


def _find_drone(scenario: Scenario, drone_id: str) -> Drone:
    ids = [drone.id for drone in scenario.drones]
    if drone_id not in ids:
        listed = ", ".join(ids[:_LISTED_IDS]) + (", ..." if len(ids) > _LISTED_IDS else "")
        hint = suggestion(drone_id, ids) or f"; it has {listed}"
        raise InputError(f"--drone: this run has no drone {drone_id!r}{hint}")
    return scenario.drones[ids.index(drone_id)]


def _find_round(folder: RunFolder, number: int | None) -> Row:
    record = None
    for record in folder.rounds():
        if record["round"] == number:
            return record
    if record is None:
        raise InputError(f"{folder.path} holds no round yet")
    if number is not None:
        raise InputError(f"--round {number}: this run has rounds 1 to {record['round']}")
    return record


def _trust(scenario: Scenario, row: Row) -> str:
    tiers = scenario.admission
    return (
        f"{row['trust']:.3g}, {tiers.tier(row['trust'])}; hostile up to {tiers.hostile_up_to:g}, "
        f"authenticated from {tiers.authenticated_from:g} (the {tiers.policy} policy)"
    )


def _battery(scenario: Scenario, drone: Drone, record: Row, row: Row) -> str:
    reserve = f"the reserve is {_joules(row['reserve_j'])}"
    if row["battery_j"] is None:
        return f"unknown; {reserve}"
    text = f"{_joules(row['battery_j'])}; {reserve}"
    if "computing_s" not in row:
        return text
    rounds_left = max(1, (scenario.power.planned or scenario).rounds - record["round"] + 1)
    budget_j = (row["battery_j"] - row["reserve_j"]) / rounds_left
    text += f", which leaves {_joules(budget_j)} a round for {rounds_left} more"
    if "power_w" in row:
        return f"{text}; this one took {_joules(energy_j(row))}"
    if row["outcome"] in _DECIDED_BY["battery"]:
        airborne_s = row["computing_s"] if row["earliest_s"] is None else record["duration_s"]
        hover_w = drone_hover_power_w(scenario, drone, row["position_m"][2])
        hover_j = hover_w * (airborne_s + scenario.timing.interval_s)
        return f"{text}; hovering alone takes {_joules(hover_j)}"
    return text


def _time(record: Row, row: Row) -> str:
    if row.get("earliest_s") is not None:
        own = f"needs {row['earliest_s']:.4g} s"
        own += "" if row["latest_s"] is None else f", and its battery allows up to {row['latest_s']:.4g} s"
    elif "computing_s" in row:
        own = f"needs {row['computing_s']:.4g} s for computing alone"
    else:
        own = "made no offer"
    deadline = (
        "no deadline" if record["deadline_s"] is None else f"a deadline of {record['deadline_s']:.4g} s"
    )
    return f"{own}; the round took {record['duration_s']:.4g} s, with {deadline}"


def _sinr(record: Row, row: Row) -> str:
    threshold_db, sinr_db = record["threshold_db"], row.get("sinr_db")
    limit = "there is no threshold" if threshold_db is None else f"the threshold is {threshold_db:.2f} dB"
    return f"nothing sent; {limit}" if sinr_db is None else f"{sinr_db:.2f} dB, {row['sinr_source']}; {limit}"


def _update(row: Row) -> str:
    if row.get("weight") is None:
        return ""
    evidence = (f"{name} {value:.3g}" for name, value in row.get("evidence", {}).items() if value is not None)
    return ", ".join((f"weight {row['weight']:.3g}", *evidence))


def _secrecy(record: Row, row: Row) -> str:
    if row.get("secrecy_rate_bps") is None or not record["eavesdroppers_m"]:
        return ""
    text = f"{row['secrecy_rate_bps'] / 1e6:.3g} Mbit/s"
    for verb in ("decoded", "read"):
        if numbers := sorted({heard["eavesdropper"] for heard in row.get("overheard", ()) if heard[verb]}):
            text += f"; {verb} by eavesdropper {', '.join(map(str, numbers))}"
    return text


def _joules(amount_j: float) -> str:
    return f"{amount_j:,.0f} J" if abs(amount_j) >= 1000 else f"{amount_j:.4g} J"
