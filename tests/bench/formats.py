"""MB/s of every model format's reader and writer, on one large model and on many small ones.

Usage: formats.py COMMAND [FORMAT...]

All is on one thread, and the best of a few runs counts. Reading is the `read_seconds` of `run`.
Writing is the CPU time of a whole `convert` from a bundle, so it includes starting up and loading,
but not waiting for the disk. Sizes are those of the format's own files, before compression.
"""

import json
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

REPEATS = 2
SMALL_MODELS = 300
COMPRESSED = {f"uai.{suffix}": True for suffix in ["gz", "zst", "xz", "bz2"]}
# A format that refuses the Markov networks gets the Bayesian ones, or else random 3-SAT.
FAMILIES = {"tree": ["--states", "5"], "bayes": ["--states", "4", "--parents", "2", "--names"]}
SIZES = {"large": ["--size", "20000"], "small": ["--size", "20", "--count", str(SMALL_MODELS)]}
CLAUSES = {"large": (1, 500_000), "small": (SMALL_MODELS, 500)}  # files, and clauses in each


def write_formulas(directory: Path, n_files: int, n_clauses: int) -> None:
    draw, n = random.Random(0), n_clauses // 4
    directory.mkdir()
    for number in range(n_files):
        clauses = (" ".join(str(draw.choice([v, -v])) for v in draw.sample(range(1, n + 1), 3))
                   for _ in range(n_clauses))
        (directory / f"{number}.cnf").write_text(
            f"p cnf {n} {n_clauses}\n" + "".join(f"{clause} 0\n" for clause in clauses))


def output_of(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return done.stdout


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def write_seconds(command: str, source: Path, target: Path, name: str) -> float:
    if not target.suffix:
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir()
    start = cpu_seconds()
    output_of(command, "convert", source, target, "--to", name, "-j", 1)
    return cpu_seconds() - start


def read_seconds(command: str, path: Path) -> float:
    """Evidence on an unknown variable ends each record before any inference."""
    done = subprocess.run([command, path, "-e", "unknown=0", "--format", "jsonl", "-j", "1"],
                          capture_output=True, text=True)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    if not records or not all("'unknown'" in record["message"] for record in records):
        raise SystemExit(done.stderr)
    return float(sum(record["run"]["read_seconds"] for record in records))


def megabytes(path: Path) -> float:
    files = list(path.iterdir()) if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files) / 1e6


def writable_formats(command: str) -> dict[str, bool]:
    """Each one's name, and whether it can be read too."""
    listing = output_of(command, "convert", "--help").partition("Model formats:\n")[2]
    rows = re.findall(r"^  (\S+) +(.*)$", listing, re.M)
    return {name: "(write only)" not in rest for name, rest in rows if "(read only)" not in rest}


def read_rate(command: str, path: Path, size: float, is_readable: bool) -> str:
    if not is_readable:
        return "-"
    return f"{size / min(read_seconds(command, path) for _ in range(REPEATS)):.0f}"


def rates(command: str, source: Path, target: Path, name: str,
          is_readable: bool) -> tuple[str, str, str]:
    """The size, and the rates of reading and of writing."""
    write_seconds(command, source, target, name.partition(".")[0])
    size = megabytes(target)
    writing = min(write_seconds(command, source, target, name) for _ in range(REPEATS))
    return f"{size:.1f}", read_rate(command, target, size, is_readable), f"{size / writing:.0f}"


def row(command: str, work: Path, name: str, is_readable: bool, target: str = "out") -> list[str]:
    """Writing small models is left out, since its time is that of creating files."""
    for family in [*FAMILIES, "3-sat"]:
        try:
            large, small = (rates(command, work / f"{family}-{size}.h5", work / target, name,
                                  is_readable) for size in SIZES)
            return [family, *large, *small[:2]]
        except subprocess.CalledProcessError as failure:
            if "can hold it" not in failure.stderr:
                raise
    raise SystemExit(f"{name} holds none of the models")


def main() -> None:
    command, *chosen = sys.argv[1:]
    print(f"| Format | Models | One large: MB | read MB/s | write MB/s "
          f"| {SMALL_MODELS} small: MB | read MB/s |")
    print("|---|---|" + "--:|" * 5)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for family, options in FAMILIES.items():
            for size, counts in SIZES.items():
                bundle = work / f"{family}-{size}.h5"
                output_of(command, "generate", family, *options, *counts, "-o", bundle)
        for size, (n_files, n_clauses) in CLAUSES.items():
            write_formulas(work / size, n_files, n_clauses)
            output_of(command, "convert", work / size, work / f"3-sat-{size}.h5")
        for name, is_readable in {**writable_formats(command), **COMPRESSED}.items():
            if name in chosen or not chosen:
                print("|", " | ".join([name, *row(command, work, name, is_readable)]), "|")
        if not chosen:
            print("|", " | ".join(["hdf5 bundle", *row(command, work, "hdf5", True, "out.h5")]),
                  "|")


if __name__ == "__main__":
    main()
