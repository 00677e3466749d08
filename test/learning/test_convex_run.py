import json

import numpy as np
from convex_truth import Loss
from safetensors.numpy import load_file

from aerial_fl.learning.corrected import CorrectedSolver
from aerial_fl.learning.learner import Learner
from aerial_fl.physics.convergence import global_rounds, local_iterations
from aerial_fl.scenario import load_scenario
from aerial_fl.simulation import simulate


def test_the_convex_preset_truly_converges_within_lemmas_3_and_4(tmp_path, monkeypatch):
    scenario = load_scenario("pcsf_convex")
    learner = Learner(scenario)
    solver, settings, solved = CorrectedSolver(learner), scenario.corrected, []
    solve = CorrectedSolver.solve

    def watched(self, drone, start, own, mean, *rest):
        weights, iterations = solve(self, drone, start, own, mean, *rest)
        solved.append((drone, start, self.eta * mean - own, weights))
        return weights, iterations

    monkeypatch.setattr(CorrectedSolver, "solve", watched)
    simulate(scenario, out=tmp_path / "run")
    rows = [json.loads(line) for line in (tmp_path / "run" / "rounds.jsonl").read_text().splitlines()]

    iterations = [drone["iterations"] for row in rows[:-1] for drone in row["drones"]]
    assert len(iterations) == len(solved)
    assert max(iterations) < local_iterations(*solver.curvature, solver.delta, settings.local_accuracy)
    for drone, start, tilt, weights in solved[::25]:
        left = Loss(learner, [drone], solver.regularisation, tilt).share_of_gap(start)
        assert left(weights) <= settings.local_accuracy

    assert len(rows) < scenario.rounds
    assert len(rows) <= global_rounds(*solver.curvature, solver.eta, settings.global_accuracy)
    left = Loss(learner, scenario.drones, solver.regularisation).share_of_gap(learner.initial_weights())
    (model,) = load_file(tmp_path / "run" / "model.safetensors").values()
    assert 0 < left(np.ravel(model)) <= settings.global_accuracy
