"""Simulates FOLDER/scenario.yaml, and writes each round's times after the first to FOLDER/result.json."""

import json
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from aerial_fl.learning.learner import Learner
from aerial_fl.protocol.sealing import Link
from aerial_fl.simulation import simulate


def main(folder: Path) -> None:
    spent_s: defaultdict[str, float] = defaultdict(float)
    rounds: list[dict[str, float]] = []

    def clock(owner: type, method: str, key: str) -> None:
        untimed = getattr(owner, method)

        def timed(*args: Any, **kwargs: Any) -> Any:
            start_s = time.perf_counter()
            result = untimed(*args, **kwargs)
            spent_s[key] += time.perf_counter() - start_s
            return result

        setattr(owner, method, timed)

    def on_round(record: dict[str, Any]) -> None:
        outcomes = Counter(drone["outcome"] for drone in record["drones"])
        if outcomes.keys() != {"aggregated"}:
            sys.exit(f"not every drone trained, so the time would flatter us: {dict(outcomes)}")
        rounds.append({"round_s": record["wall_s"], **spent_s})
        spent_s.clear()

    clock(Learner, "train", "training_s")
    clock(Link, "seal", "sealing_s")
    clock(Link, "open", "sealing_s")
    run = simulate(folder / "scenario.yaml", folder / "run", on_round=on_round)
    times = {key: [times[key] for times in rounds[1:]] for key in rounds[0]}
    # Unlike getrusage's, this peak owes nothing to the process that started this one.
    peak_kib = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    figures = {"accuracy": run.summary["test_accuracy"], "peak_gb": peak_kib * 1024 / 1e9}
    (folder / "result.json").write_text(json.dumps(times | figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
