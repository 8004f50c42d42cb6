"""Time every exact task on generated graphs of many shapes, none of which is in a competition."""

import argparse
import math
import tempfile
from pathlib import Path

from timing import Bench

FAMILIES = (
    "grid --size 22",
    "grid --size 14x300",
    "grid --size 9 --states 5",
    "grid --size 5x5x6",
    "grid --size 2x15 --states 300",
    "chain --size 5 --states 1000",
    "regular --size 160",
    "regular --size 40 --degree 5 --states 3",
    "ktree --size 100 --width 5 --states 11",
    "bayes --size 200 --width 24 --states 3 --deterministic 0.8",
    "pedigree --size 24 --loci 10 --states 3",
    "tree --size 100000 --states 4",
)
TASKS = {
    "pr": (),
    "mar": (),
    "map": (),
    "maxmar": (),
    "grad": (),
    "joint": ("--query", "0,1"),
    "mmap": ("--query", "0,1"),
    "sample": ("--count", 100),
}


def family_row(bench: Bench, family: str) -> str:
    bench.run("generate", *family.split(), "--samples", 1, "-o", "model.h5")
    cells = []
    for task, options in TASKS.items():
        seconds = bench.record_seconds("model.h5", "-t", task, *options)
        cells.append(f"{1000 * seconds:.0f}")
    work = bench.records("model.h5")[0]["run"]["work"]
    return f"| `{family}` | {math.log2(work):.1f} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="src/pgm-batch in a build tree")
    command = parser.parse_args().command.resolve()
    print(f"| `generate` | log2 work | {' | '.join(f'`{task}`' for task in TASKS)} |")
    print("|---" + "|--:" * (1 + len(TASKS)) + "|")
    with tempfile.TemporaryDirectory() as directory:
        for family in FAMILIES:
            print(family_row(Bench(command, Path(), None, Path(directory), 0), family), flush=True)


if __name__ == "__main__":
    main()
