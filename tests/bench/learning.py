"""The speed of learn and generate.

Usage: learning.py BUILD_DIR/src/pgm-batch
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LEARNED = [
    "bayes --size 100 --states 3 --samples 100000",
    "bayes --size 50 --width 6 --samples 5000 --missing 0.2",
    "tree --size 200 --states 5 --samples 10000",
    "grid --size 10 --samples 10000",
    "grid --size 5 --samples 2000 --missing 0.2",
]
GENERATED = [
    "tree --size 200 --states 5 --count 1000 --to uai",
    "chain --size 1000000 --to uai",
    "grid --size 1000 --to hdf5",
]


def run(*command: str | Path) -> tuple[float, str]:
    """The seconds that the command took, and all that it printed."""
    start = time.perf_counter()
    done = subprocess.run(command, check=True, text=True, capture_output=True)
    return time.perf_counter() - start, done.stdout + done.stderr


def time_learning(command: Path, scratch: Path) -> None:
    model = scratch / "sampled.uai"
    print("| `learn` on | Outcome | Seconds |\n|---|---|--:|")
    for options in LEARNED:
        run(command, "generate", *options.split(), "-o", model)
        seconds, said = run(command, "learn", model, "-j", "1", "-o", scratch / "learned.uai")
        outcome = re.split(r": | on \d| \d+ samples", said)[1]
        print(f"| `{options}` | {outcome} | {seconds:.2f} |")


def time_generating(command: Path, scratch: Path) -> None:
    print("\n| `generate` | Seconds |\n|---|--:|")
    for options in GENERATED:
        seconds, _ = run(command, "generate", *options.split(), "-j", "1", "-o", scratch / "made")
        print(f"| `{options}` | {seconds:.2f} |")


def main() -> None:
    command = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        for benchmark in (time_learning, time_generating):
            benchmark(command, Path(scratch))


if __name__ == "__main__":
    main()
