"""How fast Ergo, the one format that has no writer, is read.

Usage: read_only_formats.py COMMAND

It is read as one large chain and as a directory of small ones, on one thread. The time is the
`read_seconds` of `run`, and the best of a few runs counts.
"""

import random
import sys
import tempfile
from pathlib import Path
from typing import Callable

from formats import REPEATS, read_seconds

STATES = 8
LARGE_CHAIN = 40_000
SMALL_CHAIN = 20
SMALL_MODELS = 2_000


def ergo(length: int, draw: random.Random) -> str:
    lines = [str(length), f"{STATES} " * length, "0"]
    lines += [f"1 {v - 1}" for v in range(1, length)]
    lines.append("/* Probabilities */")
    for v in range(length):
        n_rows = STATES if v else 1
        lines.append(str(n_rows * STATES))
        for _ in range(n_rows):
            row = [draw.random() for _ in range(STATES)]
            total = sum(row)
            lines.append(" ".join(f"{weight / total:.6f}" for weight in row))
    lines += ["/* Names */", *(f"v{v}" for v in range(length)), "/* Labels */"]
    lines += [" ".join(f"s{s}" for s in range(STATES))] * length
    return "\n".join(lines) + "\n"


def measure(command: str, suffix: str, make: Callable[[int, random.Random], str],
            scratch: Path) -> None:
    draw = random.Random(0)
    large = scratch / f"large.{suffix}"
    large_megabytes = large.write_text(make(LARGE_CHAIN, draw)) / 1e6
    many = scratch / suffix
    many.mkdir()
    small = make(SMALL_CHAIN, draw)
    many_megabytes = sum((many / f"{number}.{suffix}").write_text(small)
                         for number in range(SMALL_MODELS)) / 1e6
    large_seconds = min(read_seconds(command, large) for _ in range(REPEATS))
    many_seconds = min(read_seconds(command, many) for _ in range(REPEATS))
    print(f"| {suffix} | {large_megabytes:.1f} | {large_megabytes / large_seconds:.0f} "
          f"| {many_megabytes / many_seconds:.0f} | {SMALL_MODELS / many_seconds:.0f} |")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("| Format | Large model, MB | Large model, MB/s | Small models, MB/s | Small models/s |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        measure(sys.argv[1], "erg", ergo, Path(scratch))


if __name__ == "__main__":
    main()
