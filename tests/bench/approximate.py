"""Time the approximate engines on one thread, and measure their errors.

Prints Markdown in three parts: how an iteration of belief propagation scales on grids; belief
propagation against pyAgrum's on the bnlearn networks; and each engine's error against its time on
the UAI 2014 models.
"""

import argparse
import csv
import gzip
import json
import shutil
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import Bench

Record = dict[str, Any]
HERE = Path(__file__).resolve().parent
PARTS = ("grids", "networks", "errors")
ENGINES = ("exact", "bp", "wmb", "anytime --timeout 10")
RUNS = 10
OBSERVE_EVERY = 10

NETWORKS_METHOD = f"""
Belief propagation against pyAgrum's, each with its default stopping rule. Both times are of setting
up and propagating on a network that is already read; only ours includes the marginals and log Z.
Each side repeats that in one process, up to {RUNS} times: the times are the least, and "first run"
compares the first of each, with cold caches and fresh pages. Evidence is every {OBSERVE_EVERY}th
variable, from the last, of one sample of the network. * marks a run that stopped before it met its
tolerance. An error is the mean over the variables of the largest error of a probability."""


@dataclass
class Propagation:
    times: list[float]
    iterations: int
    converged: bool
    marginals: dict[str, list[float]]

    def cells(self, exact: Record) -> list[str]:
        errors = [
            max(abs(got - want) for got, want in zip(self.marginals[name], truth))
            for name, truth in zip(exact["variable_names"], exact["marginals"])
        ]
        iterations = f"{self.iterations}{'' if self.converged else '*'}"
        return [f"{min(self.times) * 1e3:.4g}", iterations, f"{statistics.mean(errors):.1e}"]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row("---", *["--:"] * (len(cells) - 1))


def inference_seconds(record: Record) -> float:
    return float(record["run"].get("plan_seconds", 0) + record["run"]["solve_seconds"])


def write_cases(bench: Bench, evidence: dict[str, str]) -> None:
    """The same case RUNS times."""
    with open(bench.directory / "cases.csv", "w", newline="") as file:
        csv.writer(file).writerows([["id", *evidence], *[["run", *evidence.values()]] * RUNS])


def time_grids(bench: Bench) -> None:
    print("\nAn iteration is a tenth of the gap between runs of 11 and of 1, each the best of 3.")
    header("`bp` on a binary grid", "ms an iteration", "ns a variable")
    for side in (100, 316, 1000):
        bench.run("generate", "grid", "--size", side, "-o", "grid.h5")
        arguments = ("grid.h5", "-t", "pr", "--engine", "bp", "--iterations")
        few, many = (
            min(inference_seconds(bench.records(*arguments, n)[0]) for _ in range(3))
            for n in (1, 11)
        )
        seconds = (many - few) / 10
        row(f"{side}x{side}", f"{seconds * 1e3:.3g}", f"{seconds * 1e9 / side**2:.0f}")


def compare_propagation(bench: Bench, network: str, has_evidence: bool) -> float | None:
    """Print a row and return the speed-up, or None if pyAgrum fails."""
    (drawn,) = bench.records(network, "-t", "sample")
    names, states = drawn["variable_names"], drawn["samples"][0]
    observed = range(len(names))[::-OBSERVE_EVERY] if has_evidence else range(0)
    evidence = {names[v]: drawn["state_names"][v][states[v]] for v in observed}
    (exact,) = bench.records(network, *(f"-e{name}={state}" for name, state in evidence.items()))
    write_cases(bench, evidence)
    runs = bench.records(network, "--cases", "cases.csv", "--engine", "bp")
    ours = Propagation([inference_seconds(run) for run in runs], runs[0]["run"]["iterations"],
                       runs[0]["converged"], dict(zip(names, runs[0]["marginals"])))
    indices = json.dumps({names[v]: states[v] for v in observed})
    try:
        theirs = Propagation(**bench.peer(HERE / "agrum_loopy.py", network, indices))
    except subprocess.CalledProcessError:
        row(Path(network).stem, *ours.cells(exact), *["-"] * 5)
        return None
    speed_up = min(theirs.times) / min(ours.times)
    row(Path(network).stem, *ours.cells(exact), *theirs.cells(exact), f"{speed_up:.0f}x",
        f"{theirs.times[0] / ours.times[0]:.0f}x")
    return speed_up


def time_networks(bench: Bench) -> None:
    paths = sorted((bench.shared / "cases" / "bnlearn").glob("*.bif.gz"))
    for path in paths:
        (bench.directory / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    print(NETWORKS_METHOD)
    for has_evidence in (False, True):
        header("With evidence" if has_evidence else "Without evidence", "`bp` ms", "iterations",
               "error", "pyAgrum ms", "iterations", "error", "Speed-up", "First run")
        found = [compare_propagation(bench, path.stem, has_evidence) for path in paths]
        speed_ups = [speed_up for speed_up in found if speed_up]
        print(f"\nSpeed-up on {len(speed_ups)} networks: least {min(speed_ups):.0f}x, "
              f"geometric mean {statistics.geometric_mean(speed_ups):.0f}x.")


def errors_of(bench: Bench, results: str) -> list[dict[str, str]]:
    """A row per model that the exact engine solved. `compare` fails if any is inexact."""
    words = [str(bench.command), "compare", results, "reference.h5", "--format", "csv"]
    table = subprocess.run(words, cwd=bench.directory, capture_output=True, text=True).stdout
    return [model for model in csv.DictReader(table.splitlines()) if model["max_error"]]


def measure_errors(bench: Bench, every: int) -> None:
    answers = sorted((bench.shared / "uai2014").glob("*.expected.json.gz"))[::every]
    models = [path.with_name(path.name.split(".")[0] + ".uai.gz") for path in answers]
    print(f"\nMarginals of the {len(models)} UAI 2014 models that can be solved exactly. Seconds"
          "\nare of the whole process, and errors are by `compare` against the exact engine.")
    header("Engine", "Seconds", "Proven exact", "Mean error of a marginal",
           "Median of a model's largest", "Median error of log Z")
    outputs = [f"run{i}.h5" for i in range(len(ENGINES))]
    for engine, output in zip(ENGINES, outputs):
        options = ("--engine", *engine.split(), "--label", engine, "-o", output)
        seconds = bench.best(*models, *options, runs=1)
        if engine == "exact":
            shutil.copy(bench.directory / output, bench.directory / "reference.h5")
        bench.run("merge", output, "-o", "run.jsonl")
        lines = (bench.directory / "run.jsonl").read_text().splitlines()
        errors = errors_of(bench, output)
        row(
            f"`{engine}`",
            f"{seconds:.2f}",
            sum(json.loads(line)["status"] == "ok" for line in lines),
            f"{statistics.mean(float(model['mean_error']) for model in errors):.2g}",
            f"{statistics.median(float(model['max_error']) for model in errors):.2g}",
            f"{statistics.median(abs(float(model['log_z_error'])) for model in errors):.2g}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the path of pgm-batch")
    parser.add_argument("--shared", type=Path, default=HERE.parents[2] / "shared",
                        help="the directory that holds uai2014 and cases/bnlearn")
    parser.add_argument("--peer-python", help="a Python that has pyAgrum, for the networks")
    parser.add_argument("--only", choices=PARTS, action="append", help="a part; may be repeated")
    parser.add_argument("--every", type=int, default=1, help="take every Nth UAI 2014 model")
    args = parser.parse_args()

    parts = args.only or PARTS
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(args.command.resolve(), args.shared.resolve(), args.peer_python,
                      Path(directory), baseline_models=0)
        if "grids" in parts:
            time_grids(bench)
        if "networks" in parts and args.peer_python:
            time_networks(bench)
        if "errors" in parts:
            measure_errors(bench, args.every)


if __name__ == "__main__":
    main()
