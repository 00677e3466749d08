"""pfl's simulation, in one process or in several under torchrun."""

import os
import sys
import time
from functools import partial
from typing import Any

import torch
from pfl.aggregate.simulate import SimulatedBackend
from pfl.algorithm import FederatedAveraging, NNAlgorithmParams
from pfl.callback.base import TrainingProcessCallback
from pfl.data import FederatedDataset
from pfl.data.dataset import Dataset
from pfl.data.sampling import get_user_sampler
from pfl.hyperparam import NNEvalHyperParams, NNTrainHyperParams
from pfl.metrics import Metrics
from pfl.model.pytorch import PyTorchModel
from torch.nn.functional import cross_entropy
from workload import Workload


class Clock(TrainingProcessCallback):
    def __init__(self) -> None:
        self.round_ends_s: list[float] = []

    def after_central_iteration(self, *_: Any, **__: Any) -> tuple[bool, Metrics]:
        self.round_ends_s.append(time.perf_counter())
        return False, Metrics()


def main(work: Workload) -> None:
    module, clock = work.module, Clock()
    module.loss = lambda inputs, targets, **_: cross_entropy(module(inputs), targets)
    module.metrics = lambda *_, **__: {}
    local_optimiser = partial(torch.optim.SGD, momentum=work.momentum)
    model = PyTorchModel(module, local_optimiser, torch.optim.SGD(module.parameters(), lr=1.0))
    users = FederatedDataset(
        lambda drone: Dataset((work.inputs[drone], work.targets[drone]), user_id=str(drone)),
        get_user_sampler("minimize_reuse", list(range(work.drones))),
    )
    FederatedAveraging().run(
        NNAlgorithmParams(work.rounds, work.rounds, train_cohort_size=work.drones, val_cohort_size=0),
        SimulatedBackend(training_data=users, val_data=None),
        model,
        NNTrainHyperParams(
            local_num_epochs=work.epochs,
            local_learning_rate=work.learning_rate,
            local_batch_size=work.batch_size,
        ),
        NNEvalHyperParams(local_batch_size=None),
        [clock],
        send_metrics_to_platform=False,
    )
    if os.environ.get("RANK", "0") == "0":
        work.report(clock.round_ends_s)
    if torch.distributed.is_initialized():
        torch.distributed.barrier()  # a process that exits straight after pfl's last all-reduce can abort
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(Workload(sys.argv[1]))
