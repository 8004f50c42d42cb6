"""What the benchmarks share: running and timing commands, and printing a table's rows."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Bench:
    command: Path
    shared: Path
    peer_python: str | None
    directory: Path  # scratch
    baseline_models: int

    def run(self, *arguments: object) -> float:
        """Return the wall time of one run of pgm-batch, from start to exit."""
        started = time.perf_counter()
        subprocess.run([self.command, *map(str, arguments)], cwd=self.directory, check=True,
                       stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    def best(self, *arguments: object, threads: int = 1, runs: int = 3) -> float:
        """Return the least wall time of some runs of inference, each to a new file."""
        seconds = []
        for _ in range(runs):
            if "-o" in arguments:
                (self.directory / str(arguments[arguments.index("-o") + 1])).unlink(missing_ok=True)
            seconds.append(self.run(*arguments, "-q", "-j", threads))
        return min(seconds)

    def records(self, *arguments: object) -> list[dict[str, Any]]:
        self.best(*arguments, "-o", "records.jsonl", runs=1)
        lines = (self.directory / "records.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def record_seconds(self, *arguments: object) -> float:
        """Return a model's least `seconds`, which leave out starting the process."""
        return min(float(self.records(*arguments)[0]["seconds"]) for _ in range(5))

    def solver_seconds(self, model: Path, task: str, solver: str, limit: float) -> float:
        """Return another solver's wall time. One that is stopped at the limit counts as that."""
        words = [self.command, "bench", model, "-t", task, "--solver", solver, "--timeout", limit]
        done = subprocess.run([*map(str, words), "-q", "--format", "jsonl"], stdout=subprocess.PIPE)
        record = json.loads(done.stdout)
        if record["status"] == "error":
            raise RuntimeError(record["message"])
        return min(float(record["seconds"]), limit)

    def peer(self, script: Path, *arguments: object) -> Any:
        """Run a script under the Python that has pyAgrum, and return the JSON that it prints."""
        command = [str(part) for part in (self.peer_python, script, *arguments)]
        return json.loads(subprocess.check_output(command, cwd=self.directory))


def row(work: str, measured: str, ratio: float) -> None:
    decimals = 0 if ratio >= 10 else 2
    print(f"| {work} | {measured} | {ratio:,.{decimals}f}x |", flush=True)
