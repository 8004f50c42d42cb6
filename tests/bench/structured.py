"""Time and memory for one long clause and one wide noisy-OR, as they grow.

Usage: structured.py COMMAND

Each variable has a random weight or prior of its own. The figures are those of the whole process,
on one thread.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KIB_PER_MIB = 1024


def clause(n: int, draw: random.Random) -> str:
    weights = "".join(f"c p weight {v} {draw.uniform(0.001, 0.05)} 0\n" for v in range(1, n + 1))
    return f"p cnf {n} 1\n{weights}{' '.join(map(str, range(1, n + 1)))} 0\n"


def noisy_or(n: int, draw: random.Random) -> str:
    """Its child is observed to be on."""
    priors = [draw.uniform(0.001, 0.05) for _ in range(n)]
    effects = [draw.uniform(0.05, 0.95) for _ in range(n)]
    factors: list[object] = [{"variable": v, "table": [1 - p, p]} for v, p in enumerate(priors)]
    factors.append({"variable": n, "given": list(range(n)),
                    "noisy_max": [[[1, 0], [1 - p, p]] for p in effects]})
    return json.dumps({"variables": [2] * (n + 1), "factors": factors, "evidence": {n: 1}})


def cost(command: str, path: Path, tasks: str) -> str:
    peak = path.with_name("peak")
    started = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", peak, command, path, "-t", tasks, "-j", "1", "-q"],
                   stdout=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - started
    return f"{1000 * seconds:.0f} | {int(peak.read_text()) / KIB_PER_MIB:.0f}"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("| Factor | Variables | `mar`, ms | Peak, MiB | `map`, ms | Peak, MiB |")
    print("|---|" + "--:|" * 5)
    with tempfile.TemporaryDirectory() as scratch:
        for name, make, suffix, sizes in (("Clause", clause, "cnf", (1000, 10_000, 100_000)),
                                          ("Noisy-OR", noisy_or, "yaml", (200, 2000, 10_000))):
            for n in sizes:
                path = Path(scratch) / f"{n}.{suffix}"
                path.write_text(make(n, random.Random(0)))
                cells = [cost(sys.argv[1], path, tasks) for tasks in ("mar", "map")]
                print(f"| {name} | {n:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
