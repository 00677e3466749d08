"""Regularised logistic regression in plain NumPy, to judge the corrected solver against true optima."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax


class Loss:
    """The mean of some drones' losses, each over equally many samples, plus `tilt` times the weights."""

    def __init__(self, learner, drones, regularisation, tilt=0.0):
        shares = [learner.task.drone_data(drone) for drone in drones]
        inputs = np.concatenate([share.inputs.flatten(1).double().numpy() for share in shares])
        features = np.column_stack([inputs, np.ones(len(inputs))])
        self.features = features / np.linalg.norm(features, axis=1, keepdims=True)
        self.labels = np.concatenate([share.targets.numpy() for share in shares])
        self.regularisation, self.tilt = regularisation, tilt

    def __call__(self, weights):
        """The value and the gradient."""
        weights = weights.astype(np.float64)
        logs = log_softmax(self.features @ weights.reshape(-1, self.features.shape[1]).T, axis=1)
        truth = np.eye(logs.shape[1])[self.labels]
        value = -(logs * truth).sum() / len(logs) + (self.regularisation / 2 * weights + self.tilt) @ weights
        gradient = ((np.exp(logs) - truth).T @ self.features).ravel() / len(logs)
        return value, gradient + self.regularisation * weights + self.tilt

    def share_of_gap(self, start):
        """From weights to the share that they leave of the gap between `start` and the optimum."""
        options = {"gtol": 1e-12, "ftol": 0}
        best = minimize(self, start.astype(np.float64), jac=True, method="L-BFGS-B", options=options).fun
        gap = self(start)[0] - best
        return lambda weights: (self(weights)[0] - best) / gap
