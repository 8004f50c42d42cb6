"""Time the exact engine on steep models and on large plans, beside other builds if given."""

import argparse
import math
import random
import tempfile
from pathlib import Path

from diagnosis import write_diagnosis
from families import TASKS
from timing import Bench

LOG_RANGES = (1, 30, 150, 1000)
LARGE = (
    "grid --size 29",
    "grid --size 6x6x6",
    "grid --size 12x13 --states 6",
    "regular --size 150 --degree 4",
)
N_CAUSES = 62


def write_steep_grid(path: Path, rows: int, columns: int, log_range: float) -> None:
    """`generate` makes no logs this steep."""
    draw = random.Random(1)
    count = rows * columns
    scopes: list[tuple[int, ...]] = [(v,) for v in range(count)]
    scopes += [(v, v + 1) for v in range(count) if (v + 1) % columns]
    scopes += [(v, v + columns) for v in range(count - columns)]
    with path.open("w") as file:
        print("MARKOV", count, *[2] * count, len(scopes), file=file)
        for scope in scopes:
            print(len(scope), *scope, file=file)
        for scope in scopes:
            logs = [draw.uniform(-log_range, log_range) for _ in range(2 ** len(scope))]
            print(len(logs), *logs, file=file)


def steep_row(bench: Bench, work: str, rows: int, columns: int, *options: object) -> None:
    seconds = []
    for log_range in LOG_RANGES:
        write_steep_grid(bench.directory / "grid.LG", rows, columns, log_range)
        seconds.append(bench.best("grid.LG", *options, "-o", "out.h5"))
    ratios = " | ".join(f"{steep / seconds[0]:.1f}" for steep in seconds[1:])
    print(f"| {work} | {1000 * seconds[0]:.0f} | {ratios} |", flush=True)


def steep_table(bench: Bench) -> None:
    print("| Work | ±1, ms | ±30 | ±150 | ±1000 |\n|---|--:|--:|--:|--:|")
    bench.run("generate", "grid", "--size", "20x21", "--samples", 1, "-o", "one.uai")
    for task, options in TASKS.items():
        samples = ("--samples", "one.uai.samples") if task == "grad" else ()
        steep_row(bench, f"`{task}`", 20, 21, "-t", task, *options, *samples)
    bench.run("generate", "grid", "--size", 8, "--cases", 10000, "-o", "many.uai")
    for task in ("pr", "mar", "map", "maxmar"):
        steep_row(bench, f"`{task}`, many cases", 8, 8, "-t", task, "--evidence", "many.uai.evid")


def large_row(benches: list[Bench], name: str, model: str, seed: int) -> None:
    cells = []
    for bench in benches:
        (record,) = bench.records(model, "--seed", seed)
        run = record["run"]
        cells += [f"{math.log2(run['work']):.1f}", f"{run['memory_bytes'] / 2**20:.0f}",
                  f"{record['seconds']:.3g}"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def large_table(benches: list[Bench], seed: int) -> None:
    print("| Model |" + " log2 work | MiB | Seconds |" * len(benches))
    print("|---|" + "--:|" * 3 * len(benches))
    for family in LARGE:
        benches[0].run("generate", *family.split(), "-o", "large.uai")
        large_row(benches, f"`{family}`", "large.uai", seed)
    for all_present, findings in (False, "of one patient"), (True, "all present"):
        write_diagnosis(benches[0].directory / "noisy.uai", N_CAUSES, N_CAUSES, all_present)
        large_row(benches, f"Noisy-OR, findings {findings}", "noisy.uai", seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("steep", "large"))
    parser.add_argument("commands", type=Path, nargs="+", help="src/pgm-batch in build trees")
    parser.add_argument("--seed", type=int, default=0, help="of the search for large plans")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        benches = [Bench(command.resolve(), Path(), None, Path(directory), 0)
                   for command in arguments.commands]
        if arguments.table == "large":
            large_table(benches, arguments.seed)
        else:
            for bench in benches:
                steep_table(bench)


if __name__ == "__main__":
    main()
