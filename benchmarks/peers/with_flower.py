"""Flower's simulation on Ray. Arguments: all cores, the cores of a client, and the workload's folder."""

import sys
import time

from flwr.app import ArrayRecord, Context, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import FedAvg
from flwr.simulation import run_simulation
from workload import load_workload


def main(folder: str, cores: int, client_cores: int) -> None:
    client, server = ClientApp(), ServerApp()
    drones = load_workload(folder).drones

    @client.train()
    def train(message: Message, context: Context) -> Message:
        import workload  # by name, so that Ray's worker keeps it from one client to the next

        work = workload.load_workload(folder)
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
