"""What the fog expects of a drone that sends at its cap, from any place and on any band."""

import numpy as np
from numpy.typing import ArrayLike

from aerial_fl.physics.channel import Array, Channel
from aerial_fl.physics.secrecy import strongest_listener_per_watt
from aerial_fl.policy.placement.survey import Survey
from aerial_fl.scenario import Scenario

_GATE_MARGIN = 1.01


class Outlook:
    """A drone's figure is a column, shape (n, 1), so that it broadcasts over that drone's options."""

    def __init__(self, scenario: Scenario, channel: Channel, survey: Survey) -> None:
        self._channel, self._survey = channel, survey
        self._collude = scenario.eavesdroppers.collude
        self._uncertainty_m = scenario.eavesdroppers.uncertainty_m if scenario.placement.worst_case else 0.0
        self.positions_m = np.asarray(survey.positions_m, dtype=np.float64).reshape(-1, 1, 3)
        self.power_w = column([drone.max_power_w for drone in survey.drones])
        self.bandwidth_hz = column([drone.bandwidth_hz for drone in survey.drones])
        self.present_sinr = self.power_w * self.at_fog(self.positions_m, self.bandwidth_hz)
        gate_db = scenario.threshold_db(1)
        gate = 0.0 if gate_db is None else 10 ** (gate_db / 10) * _GATE_MARGIN
        self.lowest_sinr = np.minimum(self.present_sinr, gate)
        """No plan takes a drone below the SINR gate, or further below it than it is."""

    def at_fog(self, positions_m: Array, bandwidth_hz: Array) -> Array:
        """The SINR for each watt."""
        return self._channel.sinr_per_watt(positions_m, self._survey.fog_m, bandwidth_hz)

    def overheard(self, positions_m: Array, bandwidth_hz: Array) -> Array:
        """The same at the strongest listener, in the worst case if the scenario plans for it."""
        fog_m, eavesdroppers_m = self._survey.fog_m, self._survey.eavesdroppers_m
        return strongest_listener_per_watt(
            self._channel,
            positions_m,
            fog_m,
            eavesdroppers_m,
            bandwidth_hz,
            self._collude,
            self._uncertainty_m,
        )

    def upload_allowance_s(self, upload_s: Array) -> Array:
        """How long each upload may take before the round gets longer. Endless uploads are not waited for."""
        computing_s = column(self._survey.computing_s)
        finish_s = computing_s + upload_s
        return np.maximum(finish_s[np.isfinite(finish_s)].max(initial=0) - computing_s, upload_s)


def column(figures: ArrayLike) -> Array:
    return np.asarray(figures, dtype=np.float64).reshape(-1, 1)
