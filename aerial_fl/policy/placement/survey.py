"""What the fog knows when it places drones and shares out bandwidth."""

from dataclasses import dataclass

from aerial_fl.physics.channel import Array
from aerial_fl.physics.geometry import as_points
from aerial_fl.scenario import Drone, Position, Scenario, stream


@dataclass(frozen=True, slots=True)
class Survey:
    """The n drones whose positions are known. A drone's figure has shape (n,)."""

    drones: tuple[Drone, ...]
    positions_m: Array
    """Shape (n, 3)."""
    spare_j: Array
    """What a drone could spend on a trip and still finish the rounds left; NaN if its charge is unknown."""
    hover_w: Array
    computing_s: Array
    upload_bits: Array
    fog_m: Position | Array
    eavesdroppers_m: Array
    """Where the fog believes them to be, shape (m, 3)."""


def believed_eavesdroppers_m(scenario: Scenario) -> Array:
    """The true positions, each offset within a square of width `eavesdroppers.uncertainty_m`; (m, 3)."""
    believed_m = as_points(scenario.eavesdroppers_m)
    offsets = stream(scenario.seed, "believed_eavesdroppers").random((len(believed_m), 2)) - 0.5
    believed_m[:, :2] += offsets * scenario.eavesdroppers.uncertainty_m
    return believed_m
