"""The installed Python package against pyAgrum, for one query at a time.

Usage: agrum_queries.py NETWORK.bif[.gz]
"""

import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyagrum

import pgmbatch

N_QUERIES = 100
OBSERVED_SHARE = 0.3


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))


def time_single_queries(model: pgmbatch.Model, frame: pd.DataFrame, scratch: Path) -> None:
    cases = [row.dropna().to_dict() for _, row in frame.iterrows()]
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
          f"pyAgrum {theirs / len(cases) * 1e6:.0f} µs, {theirs / ours:.0f} times as long")


def main() -> None:
    model = pgmbatch.read(sys.argv[1])
    frame = model.sample(N_QUERIES)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) > OBSERVED_SHARE)
    with tempfile.TemporaryDirectory() as scratch:
        time_single_queries(model, frame, Path(scratch))


if __name__ == "__main__":
    main()
