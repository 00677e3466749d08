"""Flower's simulation on Ray. Arguments: all cores, the cores of a client, and the workload's folder."""

import os
import site
import sys
import time
from pathlib import Path

from workload import load_workload


def keep_local(folder: Path) -> None:
    """No telemetry, and loopback only. Without this file in its home, Ray asks which cloud it is on."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(
        PYTHONUSERBASE=site.getuserbase(),
        HOME=str(folder),
        FLWR_TELEMETRY_ENABLED="0",
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="nowhere",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    )


def main(folder: str, cores: int, client_cores: int) -> None:
    keep_local(Path(folder))  # before Flower and Ray are imported, which is when they read it
    from flwr.app import ArrayRecord, Context, Message, MetricRecord, RecordDict
    from flwr.clientapp import ClientApp
    from flwr.serverapp import Grid, ServerApp
    from flwr.serverapp.strategy import FedAvg
    from flwr.simulation import run_simulation

    client, server = ClientApp(), ServerApp()
    drones = load_workload(folder).drones

    @client.train()
    def train(message: Message, context: Context) -> Message:
        work = load_workload(folder)
        work.module.load_state_dict(message.content["arrays"].to_torch_state_dict())
        work.train(int(context.node_config["partition-id"]))
        metrics = MetricRecord({"num-examples": work.targets.shape[1]})
        reply = RecordDict({"arrays": ArrayRecord(work.module.state_dict()), "metrics": metrics})
        return Message(reply, reply_to=message)

    @server.main()
    def serve(grid: Grid, context: Context) -> None:
        work, ends_s = load_workload(folder), []
        strategy = FedAvg(fraction_evaluate=0, min_train_nodes=drones, min_available_nodes=drones)
        initial = ArrayRecord(work.module.state_dict())
        result = strategy.start(
            grid, initial, work.rounds, evaluate_fn=lambda *_: ends_s.append(time.perf_counter())
        )
        work.module.load_state_dict(result.arrays.to_torch_state_dict())
        work.report(ends_s[1:])  # Flower also evaluates before the first round

    resources = {
        "init_args": {"num_cpus": cores},
        "client_resources": {"num_cpus": client_cores, "num_gpus": 0},
    }
    run_simulation(server, client, drones, backend_config=resources)


if __name__ == "__main__":
    main(sys.argv[3], int(sys.argv[1]), int(sys.argv[2]))
