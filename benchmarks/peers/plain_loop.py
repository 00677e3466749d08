"""Federated averaging as most papers' code does it: one model, and a loop over the clients."""

import sys
import time

import torch
from workload import Workload


def main(work: Workload) -> None:
    model, round_ends_s = work.module, []
    for _ in range(work.rounds):
        start = {name: value.clone() for name, value in model.state_dict().items()}
        total = {name: torch.zeros_like(value) for name, value in start.items()}
        for drone in range(work.drones):
            model.load_state_dict(start)
            work.train(drone)
            for name, value in model.state_dict().items():
                total[name] += value
        model.load_state_dict({name: value / work.drones for name, value in total.items()})
        if work.device == "cuda":
            torch.cuda.synchronize()
        round_ends_s.append(time.perf_counter())
    work.report(round_ends_s)


if __name__ == "__main__":
    main(Workload(sys.argv[1]))
