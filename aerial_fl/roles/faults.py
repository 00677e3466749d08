"""Faults that are injected on the drones. The fog is never told of them."""

import numpy as np

from aerial_fl.learning.types import TrainingRequest, Vector
from aerial_fl.scenario import Drone, Scenario, stream

DEFAULT_STRENGTHS = {"drift": 0.05, "sign_flip": 4.0, "noise": 1.0, "scale": 30.0, "alie": 1.5, "ipm": 10.0}
MAX_WATCHED = 64
"""Colluding attackers know the updates of at most so many honest drones."""


class Faults:
    """What each faulty drone does in place of honest training. It remembers nothing between rounds."""

    def __init__(self, scenario: Scenario) -> None:
        self._settings = scenario.faults
        self._seed = scenario.seed
        self._faulty = _choose(scenario)
        honest = [drone for drone in scenario.drones if not self.faulty(drone)]
        self._watched = honest[:MAX_WATCHED] or list(scenario.drones[:MAX_WATCHED])

    def faulty(self, drone: Drone) -> bool:
        """Whether the drone has the fault, from `faults.start_round` on."""
        return drone.index in self._faulty

    def absent(self, drone: Drone, round: int) -> bool:
        return self._kind(drone, round) == "absent"

    def claimed_samples(self, drone: Drone, round: int, count: int) -> int:
        if self._kind(drone, round) == "none":
            return count
        return int(count * self._settings.claimed_samples_factor)

    def requests(self, drone: Drone, round: int, weights: Vector) -> list[TrainingRequest]:
        """The training whose results the drone needs: its own, or that of the honest drones it watches."""
        kind = self._kind(drone, round)
        if kind in ("alie", "ipm"):
            return [TrainingRequest(other, round, weights) for other in self._watched]
        return [TrainingRequest(drone, round, weights, flip_labels=kind == "label_flip")]

    def corrupt(self, drone: Drone, round: int, weights: Vector, trained: list[Vector]) -> Vector:
        """The model that the drone uploads, from the one it was sent and the results of its `requests`."""
        kind = self._kind(drone, round)
        if kind in ("none", "absent", "label_flip"):
            return trained[0]
        if kind == "nan":
            return np.full_like(weights, np.nan)
        # An attack that wrecks the model overflows in the end; the fog turns such uploads away.
        with np.errstate(over="ignore", invalid="ignore"):
            if kind == "drift":
                return trained[0] * (1 + self._drift(drone))
            return weights + self._poison(drone, round, np.stack(trained) - weights)

    def _kind(self, drone: Drone, round: int) -> str:
        active = drone.index in self._faulty and round >= self._settings.start_round
        return self._settings.kind if active else "none"

    def _drift(self, drone: Drone) -> float:
        """Eq. 3 of the trust paper, or a size that is unrelated to the score."""
        if self._settings.strength is None and drone.trust < 1:  # eq. 3 would give a perfect score no drift
            return (1 - drone.trust) / 10
        return stream(self._seed, "drift", drone.id).uniform(
            0, self._settings.strength or DEFAULT_STRENGTHS["drift"]
        )

    def _poison(self, drone: Drone, round: int, honest: Vector) -> Vector:
        """(d,) The attacker's update, from the (k, d) honest ones that it knows."""
        kind = self._settings.kind
        strength = self._settings.strength or DEFAULT_STRENGTHS[kind]
        mean = honest.mean(axis=0)
        if kind == "scale":
            return strength * mean
        if kind == "noise":
            noise = stream(self._seed, "noise", round, drone.id).standard_normal(mean.shape)
            return mean + strength * noise.astype(mean.dtype)
        if kind == "alie":  # "A little is enough", Baruch et al., 2019
            return mean - strength * honest.std(axis=0)
        # `sign_flip` reverses the drone's own update, and `ipm` (Xie et al., 2019) the honest drones' mean.
        return -strength * mean


def _choose(scenario: Scenario) -> frozenset[int]:
    """The faulty drones' places in the fleet. They are the same for every kind of fault."""
    settings, drones = scenario.faults, scenario.drones
    if settings.kind == "none":
        return frozenset()
    if settings.drones:
        named = set(settings.drones)
        return frozenset(drone.index for drone in drones if drone.id in named)
    if settings.share is None:
        return frozenset(drone.index for drone in drones if scenario.admission.tier(drone.trust) == "risky")
    order = stream(scenario.seed, "faulty").permutation(len(drones))
    return frozenset(order[: round(settings.share * len(drones))].tolist())
