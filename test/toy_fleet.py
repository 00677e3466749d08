"""A fleet that learns a linear classifier in numpy, for testing the fog's policies quickly."""

import numpy as np

from aerial_fl.learning.types import Score
from aerial_fl.policy.admission import make_admission
from aerial_fl.policy.aggregation import make_rule
from aerial_fl.policy.aggregation.base import Uploads
from aerial_fl.roles.faults import Faults
from aerial_fl.scenario import Scenario, load_scenario, stream

CLASSES, FEATURES, SAMPLES = 6, 40, 60


def scenario_with(changes):
    return load_scenario(Scenario(), changes)


def uploads_of(updates, **given):
    updates = np.array(updates, float)
    count, size = updates.shape
    usual = {
        "round": 1,
        "model": np.zeros(size),
        "parameter_count": size,
        "drones": np.arange(count),
        "samples": np.ones(count),
        "trust": np.ones(count),
        "success_probability": np.ones(count),
        "asked_samples": np.ones(count),
    }
    return Uploads(updates=updates, **usual | given)


class Bowl:
    """A workbench whose loss is the squared distance from a goal."""

    def __init__(self, goal=0.0):
        self.goal = np.array(goal, float)

    def validate(self, weights):
        loss = float(np.square(weights - self.goal).sum())
        return Score(loss, 1 / (1 + loss))

    def train_on_validation(self, weights, round):
        return weights + (self.goal - weights) / 2

    def combine(self, shares, rows):
        return np.einsum("n,nd->d", shares, rows).astype(rows.dtype)


class ToyFleet(Bowl):
    """`mixes` gives each drone's shares of the classes; by default they are drawn from Dirichlet(0.5)."""

    def __init__(self, changes=None, mixes=None, chance=1.0):
        self.scenario = scenario_with({"fleet.count": 15, **(changes or {})})
        count, rng = len(self.scenario.drones), np.random.default_rng(0)
        centres = rng.normal(0, 0.45, (CLASSES, FEATURES))

        def draw(size, mix=None):
            labels = rng.choice(CLASSES, size, p=mix)
            return centres[labels] + rng.normal(size=(size, FEATURES)), labels

        mixes = rng.dirichlet(np.full(CLASSES, 0.5), count) if mixes is None else mixes
        self.data = [draw(SAMPLES, mix) for mix in mixes]
        self.validation, self.test = draw(300), draw(3000)
        self.model = self.saved = rng.normal(0, 0.1, FEATURES * CLASSES).astype(np.float32)
        self.chance = np.broadcast_to(chance, count)
        self.rule, self.admission = make_rule(self.scenario), make_admission(self.scenario)
        self.faults = Faults(self.scenario)
        self.faulty = np.array([self.faults.faulty(drone) for drone in self.scenario.drones])
        self.outcomes, self.shares = [], []

    def validate(self, weights):
        return _score(weights, *self.validation)

    def train_on_validation(self, weights, round):
        return _train(weights, *self.validation)

    def accuracy(self):
        return _score(self.saved, *self.test).accuracy

    def run(self, rounds):
        for _ in range(rounds):
            self._round(len(self.outcomes) + 1)
        return self

    def _round(self, round):
        drones, faults = self.scenario.drones, self.faults
        present = np.array([not faults.absent(drone, round) for drone in drones])
        refusals = self.admission.refusals(round, present)
        asked = [place for place in np.flatnonzero(present) if place not in refusals]
        arrives = stream(0, "arrivals", round).random(len(drones)) < self.chance
        places = np.array([place for place in asked if arrives[place]], int)
        claims = np.array([faults.claimed_samples(drone, round, SAMPLES) for drone in drones], float)
        outcomes = np.array([refusals.get(drone.index, "missing") for drone in drones], object)
        shares = np.zeros(len(drones))
        if places.size:
            uploads = uploads_of(
                [self.upload(drones[place], round) - self.model for place in places],
                round=round,
                model=self.model,
                drones=places,
                samples=claims[places],
                success_probability=self.chance[places],
                asked_samples=claims[asked],
            )
            self.aggregate = aggregate = self.rule.aggregate(uploads, self)
            self.admission.observe(uploads, aggregate, self)
            self.model = aggregate.model
            self.saved = self.model if aggregate.saved is None else aggregate.saved
            outcomes[places] = [aggregate.rejected.get(row, "counted") for row in range(len(places))]
            shares[places] = aggregate.shares
        self.outcomes.append(outcomes)
        self.shares.append(shares)

    def upload(self, drone, round):
        trained = []
        for request in self.faults.requests(drone, round, self.model):
            inputs, labels = self.data[request.drone.index]
            trained.append(
                _train(self.model, inputs, CLASSES - 1 - labels if request.flip_labels else labels)
            )
        return self.faults.corrupt(drone, round, self.model, trained)


def _chances(weights, inputs):
    logits = inputs @ weights.reshape(FEATURES, CLASSES)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-30
    return odds / odds.sum(axis=1, keepdims=True)


def _score(weights, inputs, labels):
    chances = _chances(weights, inputs)
    loss = -np.log(chances[np.arange(len(labels)), labels]).mean()
    return Score(float(loss), float(np.mean(chances.argmax(axis=1) == labels)))


def _train(weights, inputs, labels):
    for _ in range(3):
        errors = _chances(weights, inputs) - np.eye(CLASSES)[labels]
        weights = weights - 0.05 * (inputs.T @ errors).ravel() / len(labels)
    return weights
