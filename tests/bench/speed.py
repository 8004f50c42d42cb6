"""Print the speed table: pgm-batch beside its peers, with details on standard error."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import speed_small
import speed_uai
from timing import Bench, row


def kernels(bench: Bench) -> None:
    build = bench.command.parents[1]
    subprocess.run(["make", "-s", "-C", build, "tests/bench/kernels"], check=True,
                   stdout=subprocess.DEVNULL)
    for line in subprocess.check_output([build / "tests/bench/kernels"], text=True).splitlines():
        work, measured, share = line.split("\t")
        row(work, measured, float(share))


PARTS = {
    "marginals": speed_uai.marginals,
    "batch": speed_uai.batch,
    "threads": speed_uai.threads,
    "kernels": kernels,
    "map": speed_uai.maximum,
    "trees": speed_small.trees,
    "cases": speed_small.cases,
    "likelihoods": speed_small.likelihoods,
    "scaling": speed_small.scaling,
    "networks": speed_small.networks,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="src/pgm-batch in a build tree")
    parser.add_argument("--shared", type=Path, default=Path("../shared"),
                        help="holds uai2014/, cases/ and peers/ (default: ../shared)")
    parser.add_argument("--peer-python", default=os.environ.get("PGMB_PEER_PYTHON"),
                        help="a Python with pyAgrum; without one, its rows are left out")
    parser.add_argument("--baseline-models", type=int, default=10, metavar="N",
                        help="how many models to run the baseline on (default: 10)")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    print("| Work | Measured | Ratio |\n|---|---|---:|")
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(options.command.resolve(), options.shared.resolve(), options.peer_python,
                      Path(directory), options.baseline_models)
        for part in options.only:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
