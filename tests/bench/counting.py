"""Time the exact engine's counting on CNF formulas, and check its marginals by conditioning.

    counting.py COMMAND DIR [--conditions N]

DIR holds the formulas in count/, and answers.tsv with each one's log Z and a peer's time.
"""

import argparse
import csv
import json
import math
import random
import statistics
import subprocess
from pathlib import Path
from typing import Any

TIMED_FROM_SECONDS = 0.02  # Below this, a peer's time is mostly its start-up.


def solve(command: str, model: Path, *options: str) -> Any:
    done = subprocess.run([command, "run", model, "-j1", "--format", "jsonl", *options],
                          capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def conditioning_error(command: str, model: Path, record: Any, count: int) -> float:
    """The largest gap between a marginal and Z(x) / Z, over some variables that are not certain."""
    uncertain = [v for v, row in enumerate(record["marginals"]) if max(row) < 1]
    gaps = [0.0]
    for variable in random.Random(0).sample(uncertain, count):
        log_z = solve(command, model, "-t", "pr", "-e", f"{variable}=1")["log_z"]
        gaps.append(abs(math.exp(log_z - record["log_z"]) - record["marginals"][variable][1]))
    return max(gaps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("directory", type=Path)
    parser.add_argument("--conditions", type=int, default=0, help="variables to check in each")
    options = parser.parse_args()
    speedups, ratios = [], []
    print("| Formula | Peer, s | `pr`, s | `mar`, s |\n|---|--:|--:|--:|")
    lines = (options.directory / "answers.tsv").read_text().splitlines()
    for row in csv.DictReader(lines, delimiter="\t"):
        model = options.directory / "count" / f"{row['model']}.uai.gz"
        if not model.exists():
            continue
        pr, mar = (solve(options.command, model, "-t", task) for task in ("pr", "mar"))
        assert all(abs(record["log_z"] - float(row["value"])) < 1e-8 for record in (pr, mar)), model
        assert conditioning_error(options.command, model, mar, options.conditions) < 1e-9, model
        peer = float(row["peer_seconds"])
        name = row["model"].removesuffix(".cnf")
        print(f"| {name} | {peer:.3f} | {pr['seconds']:.3f} | {mar['seconds']:.3f} |")
        ratios.append(mar["seconds"] / pr["seconds"])
        if peer >= TIMED_FROM_SECONDS:
            speedups.append(peer / pr["seconds"])
    print(f"pr: {statistics.geometric_mean(speedups):.2f}x the peer's speed on {len(speedups)}; "
          f"mar: {statistics.geometric_mean(ratios):.2f}x the time of pr")


if __name__ == "__main__":
    main()
