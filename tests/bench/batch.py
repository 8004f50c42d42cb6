"""What the batch runner costs: crash safety, memory as a batch grows, bench, and a tight --memory.

Usage: batch.py COMMAND [UAI2014_DIR]. It needs GNU time.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
LARGE_MODELS = ["linkage_15", "linkage_23", "DBN_16", "Grids_17", "ObjectDetection_14"]


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


class Bench:
    def __init__(self, command: Path, directory: Path) -> None:
        self.command = command
        self.directory = directory

    def run(self, *arguments: object, then_sync: bool = False) -> Cost:
        """Run the command with its standard output in a file, and sync that if asked to."""
        peak = self.directory / "peak"
        with open(self.directory / "stdout", "wb") as stdout:
            started = time.perf_counter()
            subprocess.run(["time", "-f", "%M", "-o", peak, self.command, *map(str, arguments)],
                           cwd=self.directory, stdout=stdout, check=True)
            if then_sync:
                os.fsync(stdout.fileno())
            seconds = time.perf_counter() - started
        return Cost(seconds, int(peak.read_text()) / 1024)

    def crash_safety(self) -> None:
        """Only a named output has a spool. Both sides end with their bytes on the disk."""
        self.run("generate", "tree", "--states", 5, "--count", 1000, "-o", "trees")
        print("| 1,000 trees, one thread | To stdout, s | With the spool, s | Cost |")
        print("|---|---:|---:|---:|")
        for name in ("jsonl", "jsonl.gz"):
            common = ["trees", "-q", "-j1", "--format", name]
            output = self.directory / f"out.{name}"
            plain, safe = [], []
            for _ in range(5):
                output.unlink(missing_ok=True)
                plain.append(self.run(*common, then_sync=True).seconds)
                safe.append(self.run(*common, "-o", output).seconds)
            print(f"| {name} | {min(plain):.3f} | {min(safe):.3f} "
                  f"| {min(safe) / min(plain) - 1:.1%} |")

    def growth(self) -> None:
        print("\n| To HDF5, one thread | Count | Microseconds each | Peak, MiB |")
        print("|---|---:|---:|---:|")
        chance = random.Random(0)
        for count in (10_000, 100_000):
            models = ["generate", "tree", "-n", 5, "--count", count, "-o"]
            self.run(*models, f"bundle{count}.h5")
            self.run("generate", "tree", "-n", 5, "-o", f"one{count}.uai")
            text = (self.directory / f"one{count}.uai").read_bytes()
            (self.directory / f"files{count}").mkdir()
            for index in range(count):
                (self.directory / f"files{count}" / f"{index}.uai").write_bytes(text)
            rows = (f"{i},{chance.choice(['yes', 'no', ''])}\n" for i in range(count))
            (self.directory / "cases.csv").write_text("id,wet\n" + "".join(rows))
            inputs: dict[str, list[object]] = {
                "Files of 5 variables": [f"files{count}"],
                "The like in a bundle": [f"bundle{count}.h5"],
                "Cases on 4 variables": [ROOT / "datasets" / "lawn.yaml", "--cases", "cases.csv"],
            }
            for label, arguments in inputs.items():
                cost = self.run(*arguments, "-q", "-j1", "-o", "out.h5")
                print(f"| {label} | {count:,} | {1e6 * cost.seconds / count:.1f} "
                      f"| {cost.peak_mib:.1f} |")

    def other_solvers(self) -> None:
        """The solver only prints an assignment. What bench adds is the whole time less its own."""
        print("\n| `bench -t map`, one thread | Count | Added to each, ms |")
        print("|---|---:|---:|")
        for side, count in ((10, 1000), (30, 200), (100, 20)):
            self.run("generate", "grid", "-n", side, "--count", count, "-o", f"grids{side}")
            (self.directory / "answer").write_text(f"MAP\n{side**2}{' 0' * side**2}\n")
            cost = self.run("bench", f"grids{side}", "-t", "map", "--solver", "cat answer", "-q",
                            "-j1", "-o", "out.jsonl")
            lines = (self.directory / "out.jsonl").read_text().splitlines()
            added = cost.seconds - sum(json.loads(line)["seconds"] for line in lines)
            print(f"| Grids of {side}x{side} | {count:,} | {1e3 * added / count:.2f} |")

    def tight_memory(self, uai2014: Path) -> None:
        models = [path for name in LARGE_MODELS for pattern in (f"{name}.uai", f"{name}.uai.gz")
                  for path in uai2014.rglob(pattern)]
        if not models:
            print(f"\nSkipped the large models: they are not in {uai2014}.")
            return
        print(f"\n| {', '.join(LARGE_MODELS)} | Seconds | Peak, MiB |")
        print("|---|---:|---:|")
        for option in ("", "--memory 256M"):
            cost = self.run(*models, "-q", "-o", "out.h5", *option.split())
            print(f"| {option or 'default'} | {cost.seconds:.1f} "
                  f"| {cost.peak_mib:.0f} |")


def main() -> None:
    uai2014 = Path(sys.argv[2]) if len(sys.argv) > 2 else ROOT.parent / "shared" / "uai2014"
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(Path(sys.argv[1]).resolve(), Path(directory))
        bench.crash_safety()
        bench.growth()
        bench.other_solvers()
        bench.tight_memory(uai2014.resolve())


if __name__ == "__main__":
    main()
