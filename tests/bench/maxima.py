"""MAP and marginal MAP past the treewidth, against toulbar2, process against process.

Usage: maxima.py PGM_BATCH HARD_DIR [--only toulbar2|values]

HARD_DIR has map/, wcsp/ and answers.tsv, which gives the best known values and the models that
toulbar2 proves in 10 s. Both programs read the same uncompressed files, on one thread.
"""

import argparse
import csv
import gzip
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

PEER_LIMIT_SECONDS = 10
SLACK = 1e-4  # of a log value that counts as the best known
RUNS = [("map", "map", 1), ("map", "map", 5), ("wcsp", "map", 10), ("map", "mmap", 5)]


def unpack(source: Path, target: Path) -> None:
    target.mkdir()
    for path in source.iterdir():
        data = path.read_bytes()
        if path.suffix == ".gz":
            data = gzip.decompress(data)
        (target / path.name.removesuffix(".gz")).write_bytes(data)


def timed(command: list[Any], directory: Path) -> tuple[float, str]:
    """Return the least wall time of a few runs, and the output; or the limit, and none."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1:
        started = time.perf_counter()
        try:
            done = subprocess.run(command, cwd=directory, capture_output=True, text=True,
                                  timeout=PEER_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            return PEER_LIMIT_SECONDS, ""
        times.append(time.perf_counter() - started)
    return min(times), done.stdout


def race(command: Path, directory: Path, folder: str, rows: list[dict[str, str]]) -> None:
    ratios = {}
    for row in rows:
        suffix = ".uai" if folder == "map" else ".wcsp"
        found = list((directory / folder).glob(row["model"] + suffix))
        if not found or not row["peer_seconds"] or row["task"] != "map":
            continue
        ours, output = timed([command, found[0], "-t", "map", "-j", "1", "--format", "jsonl"],
                             directory)
        if json.loads(output)["status"] != "ok":
            raise RuntimeError(f"{row['model']} was not proven")
        theirs, output = timed(["toulbar2", found[0]], directory)
        ratios[row["model"]] = theirs / ours
        note = "" if "Optimum" in output else " (not proven)"
        print(f"{row['model']}: {ours:.3f} s, toulbar2 {theirs:.3f} s{note}", flush=True)
    worst = min(ratios, key=lambda name: ratios[name])
    print(f"{folder}/: {statistics.geometric_mean(ratios.values()):.1f} times as fast on "
          f"{len(ratios)} models; least on {worst}, {ratios[worst]:.2f}", flush=True)


def count_values(command: Path, directory: Path, rows: list[dict[str, str]]) -> None:
    known = {(row["model"], row["task"]): float(row["value"]) for row in rows}
    print("| Models | Task | Timeout, s | Best known value | Proven | Longest, s |")
    print("|---|---|--:|--:|--:|--:|")
    for folder, task, seconds in RUNS:
        words = [command, directory / folder, "-t", task, "--engine", "anytime", "--timeout",
                 seconds, "-j", 1, "-q", "--format", "jsonl"]
        records = list(map(json.loads, subprocess.check_output(list(map(str, words))).splitlines()))
        reached = sum((value := record.get(task + "_log_value")) is not None
                      and value >= known[Path(record["model"]).stem, task] - SLACK
                      for record in records)
        proven = sum(record["status"] == "ok" for record in records)
        longest = max(record["seconds"] for record in records)
        print(f"| {len(records)} in `{folder}/` | `{task}` | {seconds} | {reached} | {proven} | "
              f"{longest:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=lambda text: Path(text).resolve())
    parser.add_argument("hard", type=Path)
    parser.add_argument("--only", choices=["toulbar2", "values"])
    options = parser.parse_args()
    lines = (options.hard / "answers.tsv").read_text().splitlines()
    rows = list(csv.DictReader(lines, delimiter="\t"))
    with tempfile.TemporaryDirectory() as name:
        for folder in ["map", "wcsp"]:
            unpack(options.hard / folder, Path(name) / folder)
            if options.only != "values" and shutil.which("toulbar2"):
                race(options.command, Path(name), folder, rows)
        if options.only != "toulbar2":
            count_values(options.command, Path(name), rows)


if __name__ == "__main__":
    main()
