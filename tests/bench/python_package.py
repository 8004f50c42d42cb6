"""The installed Python package against pyAgrum for one query, and against the command for many.

Usage: python_package.py BUILD_DIR/src/pgm-batch NETWORK.bif[.gz]
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyagrum

import pgmbatch

N_ROWS = 100_000
N_SINGLE_QUERIES = 100
OBSERVED_SHARE = 0.3


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))


def time_single_queries(model: pgmbatch.Model, frame: pd.DataFrame, scratch: Path) -> None:
    cases = [row.dropna().to_dict() for _, row in frame.head(N_SINGLE_QUERIES).iterrows()]
    model.write(scratch / "network.bifxml")
    network = pyagrum.loadBN(str(scratch / "network.bifxml"))
    engine = pyagrum.LazyPropagation(network)
    engine.setNumberOfThreads(1)

    def ask_pyagrum(case: dict[str, str]) -> dict[str, Any]:
        engine.setEvidence(case)
        engine.makeInference()
        return {name: engine.posterior(name) for name in model.variables}

    for name, posterior in ask_pyagrum(cases[0]).items():
        assert np.allclose(posterior.toarray(), model.query(cases[0]).marginals[name], atol=1e-5)
    ours = seconds(lambda: [model.query(case, n_threads=1).marginals for case in cases])
    theirs = seconds(lambda: [ask_pyagrum(case) for case in cases])
    print(f"One query: {ours / len(cases) * 1e6:.0f} µs; "
          f"pyAgrum {theirs / len(cases) * 1e6:.0f} µs, {theirs / ours:.0f} times as long\n")


def time_tables(command: str, path: str, frame: pd.DataFrame, scratch: Path) -> None:
    model = pgmbatch.read(path)
    frame = frame.drop(columns=model.variables[0])
    frame.to_csv(scratch / "cases.csv", index=False)
    texts = pd.read_csv(scratch / "cases.csv", dtype=str)
    print("| Marginals of | Threads | Command, to CSV | To HDF5 | `predict`, categorical | Text |")
    print("|---|--:|--:|--:|--:|--:|")
    for query, n_threads in product([None, model.variables[0]], [1, 2]):
        run = [command, path, "--cases", "cases.csv", "-q", f"-j{n_threads}", "--force",
               *(["--query", query] if query else [])]
        times = [seconds(lambda: subprocess.check_call([*run, *output], cwd=scratch))
                 for output in (["--wide", "-o", "out.csv"], ["-o", "out.h5"])]
        times += [seconds(lambda: model.predict(table, query, n_threads=n_threads))
                  for table in (frame, texts)]
        cells = ["one variable" if query else "all", str(n_threads),
                 *(f"{time:.3f}" for time in times)]
        print("|", " | ".join(cells), "|")


def main() -> None:
    command, path = (str(Path(argument).resolve()) for argument in sys.argv[1:])
    model = pgmbatch.read(path)
    frame = model.sample(N_ROWS)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) > OBSERVED_SHARE)
    with tempfile.TemporaryDirectory() as scratch:
        time_single_queries(model, frame, Path(scratch))
        time_tables(command, path, frame, Path(scratch))


if __name__ == "__main__":
    main()
