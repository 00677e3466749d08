"""What the peers share: our run's samples, model and settings, read from a folder.

It needs only torch and numpy, so the peers can live in an environment of their own.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from aerial_fl.learning.models import MODELS


class Workload:
    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        settings = json.loads((self._folder / "settings.json").read_text())
        self.rounds, self.epochs, self.batch_size = (settings[k] for k in ("rounds", "epochs", "batch_size"))
        self.learning_rate, self.momentum = settings["learning_rate"], settings["momentum"]
        self.device = settings["device"]
        self.inputs, self.targets = self._array("inputs"), self._array("targets")
        """(drones, samples, ...), on the device."""
        self.drones = len(self.targets)
        self.module = MODELS[settings["model"]](tuple(self.inputs.shape[2:]), 10).to(self.device)
        if settings["channels_last"]:
            self.module.to(memory_format=torch.channels_last)
        with np.load(self._folder / "initial.npz") as initial:
            self.module.load_state_dict({name: torch.from_numpy(value) for name, value in initial.items()})

    def train(self, drone: int) -> None:
        """The usual torch loop, without a DataLoader, which would only slow it."""
        optimiser = torch.optim.SGD(self.module.train().parameters(), self.learning_rate, self.momentum)
        inputs, targets = self.inputs[drone], self.targets[drone]
        for _ in range(self.epochs):
            for rows in torch.randperm(len(targets), device=self.device).split(self.batch_size):
                optimiser.zero_grad()
                cross_entropy(self.module(inputs[rows]), targets[rows]).backward()
                optimiser.step()

    @torch.no_grad()
    def report(self, round_ends_s: list[float]) -> None:
        """Save the time of each round after the first, and the test accuracy."""
        guesses = torch.cat(
            [self.module.eval()(batch).argmax(1) for batch in self._array("test_inputs").split(100)]
        )
        accuracy = float((guesses == self._array("test_targets")).double().mean())
        result = {"round_s": np.diff(round_ends_s).tolist(), "accuracy": accuracy}
        (self._folder / "result.json").write_text(json.dumps(result))

    def _array(self, name: str) -> Tensor:
        return torch.from_numpy(np.load(self._folder / f"{name}.npy", mmap_mode="c")).to(self.device)


@cache
def load_workload(folder: str) -> Workload:
    """Once for each process."""
    return Workload(folder)
