"""Each feature through the command, the C library and Python, on a small and a large input.

Usage: interfaces.py BUILD_DIR/src/pgm-batch [WORD...]

It needs the pgmbatch package and pandas. With words, it times only the features whose names have
one. A time is the least of three, on one thread, and includes reading the input. The command's
also includes starting, and writing and syncing a file, by default in HDF5.
"""

import contextlib
import csv
import gc
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import pgmbatch

HERE = Path(__file__).resolve().parent
N_RUNS = 3
SEED = 21
OBSERVED_SHARE = 0.3
CASES = "cases.csv"
# Python makes a field of a result when it is read.
ANSWERS = {"pr": "log_z", "mar": "marginals", "map": "map_assignment", "mmap": "mmap_assignment",
           "maxjoint": "max_joint"}

# ---- Inputs. Each function writes one of the given size, and returns its path. ----

Input = Callable[[int], str]


def saved(model: pgmbatch.Model, path: str = "model.h5") -> str:
    model.write(path)
    return path


def generated(family: str, path: str = "model.h5", **options: Any) -> Input:
    return lambda size: saved(pgmbatch.generate(family, size, seed=SEED, **options), path)


def network(**options: Any) -> pgmbatch.Model:
    """About as large as ALARM."""
    return pgmbatch.generate("bayes", 40, states=3, width=4, seed=SEED, **options)


def wide_network(size: int) -> str:
    """It is far too wide to sum, but for what its first variables depend on."""
    model = pgmbatch.generate("bayes", size, width=size // 2, parents=3, seed=SEED)
    model.add_case({variable: 0 for variable in range(20, 30)})
    return saved(model)


def rare_causes(size: int, random: np.random.Generator) -> pgmbatch.Model:
    model = pgmbatch.Model()
    for variable, prior in enumerate(random.uniform(0.001, 0.05, size)):
        model.add_variable(None, 2)
        model.add_factor([variable], [1 - prior, prior], conditional=True)
    return model


def clause(size: int) -> str:
    model = rare_causes(size, np.random.default_rng(SEED))
    model.add_sparse_factor(range(size), 1, {(0,) * size: 0})
    return saved(model)


def noisy_or(size: int, n_findings: int = 1, share_of_causes: float = 1) -> str:
    """Each finding is observed, and has no leak."""
    random = np.random.default_rng(SEED)
    model = rare_causes(size, random)
    for finding in range(size, size + n_findings):
        causes = np.flatnonzero(random.random(size) < share_of_causes)
        effects = [[1, 0, 1 - effect, effect] for effect in random.uniform(0.05, 0.95, len(causes))]
        model.add_variable(None, 2)
        model.add_noisy_max([*causes, finding], np.append(effects, [1, 0]))
    model.add_case(dict.fromkeys(range(size, size + n_findings), 1))
    return saved(model)


def queens(size: int) -> str:
    """The placements of so many queens that attack no other, as a formula."""
    squares = list(enumerate(np.ndindex(size, size), 1))
    clauses = [[number for number, (row, _) in squares if row == own] for own in range(size)]
    clauses += [[-a, -b] for a, (y, x) in squares for b, (v, u) in squares[a:]
                if y == v or x == u or abs(y - v) == abs(x - u)]
    lines = [" ".join(map(str, [*literals, 0])) for literals in clauses]
    Path("model.cnf").write_text("\n".join([f"p cnf {len(squares)} {len(lines)}", *lines, ""]))
    return "model.cnf"


def spreadsheet(size: int, cell: Callable[[int], str] = str) -> str:
    """The cases go in their own file, which leaves out variable 0."""
    model = network()
    frame = model.sample(size, seed=SEED).drop(columns=0).apply(lambda column: column.map(cell))
    is_hidden = np.random.default_rng(SEED).random(frame.shape) > OBSERVED_SHARE
    frame.mask(is_hidden).to_csv(CASES, index=False, quoting=csv.QUOTE_ALL)
    return saved(model)


def likelihoods(size: int) -> str:
    return spreadsheet(size, ["0.8:0.1:0.1", "0|1", "!0"].__getitem__)


def results(size: int) -> str:
    pgmbatch.run(spreadsheet(size), cases_path=CASES, output="results.h5")
    return "results.h5"


def directory(size: int, suffix: str = "uai", format: str | None = None) -> str:
    os.mkdir("models")
    for index in range(size):
        model = pgmbatch.generate("tree", 50, states=3, seed=SEED, index=index)
        model.write(f"models/{index}.{suffix}", format)
    return "models"


def archive(size: int) -> str:
    with tarfile.open("models.tar.gz", "w:gz") as file:
        file.add(directory(size))
    return "models.tar.gz"


class Feature(NamedTuple):
    """`job` is a subcommand, or "query" for a run whose answers a program keeps in memory."""

    name: str
    make: Input
    sizes: tuple[int, int]
    options: dict[str, Any] = {}
    job: str = "query"


ROWS = (2_000, 100_000)
FEATURES = [
    Feature("A wide, mostly barren network, `pr`", wide_network, (1_000, 100_000), {"task": "pr"}),
    Feature("A clause, `mar`", clause, (1_000, 100_000)),
    Feature("A noisy-OR, `mar`", noisy_or, (1_000, 30_000)),
    Feature("A noisy-OR, `map`", noisy_or, (1_000, 30_000), {"task": "map"}),
    Feature("Six noisy-ORs, `map`", lambda size: noisy_or(size, 6, 0.15), (300, 3_000),
            {"task": "map"}),
    Feature("`map` by search, a grid's side", generated("grid"), (40, 150), {"task": "map"}),
    Feature("A tree, `--top 100`", generated("tree"), (200, 5_000), {"task": "map", "top": 100}),
    Feature("`mmap`, a grid's side", generated("grid"), (5, 16),
            {"task": "mmap", "query": "0,3,6,9,12,15,18,21,24"}),
    Feature("`maxjoint`, a grid's side", generated("grid"), (5, 16),
            {"task": "maxjoint", "query": "0,12,24"}),
    Feature("Counting, queens", queens, (5, 10), {"task": "pr"}),
    Feature("`anytime`, a grid's side", generated("grid"), (40, 150),
            {"engine": "anytime", "max-work": 2**34}),
    Feature("Cases, all marginals", spreadsheet, ROWS, {"cases": CASES}),
    Feature("Cases, `--query` of one", spreadsheet, ROWS, {"cases": CASES, "query": "0"}),
    Feature("Cases, likelihoods", likelihoods, ROWS, {"cases": CASES}),
    Feature("Cases, `--do`", spreadsheet, ROWS, {"cases": CASES, "do": "0=1"}),
    Feature("Cases, `--target`", spreadsheet, ROWS, {"cases": CASES, "target": "20"}),
    Feature("Cases, to CSV", spreadsheet, (2_000, 20_000),
            {"cases": CASES, "output": "out.csv"}, "run"),
    Feature("Cases, a call for each", lambda size: saved(network(n_cases=size)), (200, 5_000)),
    Feature("Cases of a tiny model, a call for each",
            lambda size: saved(pgmbatch.generate("chain", 4, n_cases=size)), (1_000, 30_000)),
    Feature("`learn` by EM, samples", lambda size: saved(network(n_samples=size, missing=0.2)),
            (200, 2_000), job="learn"),
    Feature("BIF to XDSL, variables", generated("bayes", "model.bif", states=3, names=True),
            (200, 20_000), {"output": "out.xdsl"}, "convert"),
    Feature("UAI files", directory, (20, 1_000), job="run"),
    Feature("UAI files in a tar.gz", archive, (20, 1_000), job="run"),
    Feature("OpenGM files", lambda size: directory(size, "h5", "opengm"), (20, 300), job="run"),
    # It comes last because the heap that it leaves would slow the forks for OpenGM files.
    Feature("Reading records", results, ROWS, job="merge"),
]

# ---- The interfaces ----


def flags(feature: Feature) -> list[str]:
    return [f"--{name}={value}" for name, value in ({"output": "out.h5"} | feature.options).items()]


def keywords(feature: Feature) -> dict[str, Any]:
    names = {"task": "tasks", "max-work": "max_work", "cases": "cases_path"}
    options = {names.get(name, name): value for name, value in feature.options.items()}
    if "query" in options:
        options["query"] = options["query"].split(",")
    if "do" in options:
        options["do"] = dict([options["do"].split("=")])
    return options | {"n_threads": 1}


def query_in_python(path: str, cases_path: str | None = None, **options: Any) -> object:
    model = pgmbatch.read(path)
    solver = pgmbatch.Solver(model, **options)
    if cases_path:
        return solver.predict(cases_path)
    answer = ANSWERS[options.get("tasks", "mar")]
    return [solver.query(case)[answer] for case in model.cases or [{}]]


IN_PYTHON: dict[str, Callable[..., object]] = {
    "query": query_in_python,
    "run": lambda path, **options: pgmbatch.run(path, **{"output": "out.h5"} | options),
    "merge": lambda path, **_: pgmbatch.read_results(path),
    "convert": lambda path, output, **_: pgmbatch.read(path).write(output),
    "learn": lambda path, **options: pgmbatch.learn(pgmbatch.read(path), **options),
}


def least_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, setup=gc.enable, number=1, repeat=N_RUNS))


def time_command(command: Path, feature: Feature, path: str) -> float:
    words = [str(command), "run" if feature.job == "query" else feature.job, path, "--force"]
    if feature.job == "convert":
        words += [feature.options["output"], "-j1"]
    else:
        words += flags(feature) + ([] if feature.job == "merge" else ["-j1"])
    return least_seconds(lambda: subprocess.run(words, check=True, capture_output=True))


def time_library(program: Path, feature: Feature, path: str) -> float:
    return float(subprocess.check_output([program, feature.job, path, *flags(feature)]))


def time_python(feature: Feature, path: str) -> float:
    return least_seconds(lambda: IN_PYTHON[feature.job](path, **keywords(feature)))


def build_program(command: Path, program: Path) -> None:
    libraries = command.parents[1] / ".libs"
    subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-O2", HERE / "library.c",
                    "-o", program, f"-I{HERE.parents[1] / 'src'}", f"-L{libraries}",
                    f"-Wl,-rpath,{libraries}", "-lpgmbatch", "-lm"], check=True)


def cells(command: Path, program: Path, feature: Feature, size: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        path = feature.make(size)
        times = (time_command(command, feature, path), time_library(program, feature, path),
                 time_python(feature, path))
    return [f"{size:,}", *(f"{1000 * time:,.{int(time < 0.01)}f}" for time in times)]


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    command, words = Path(sys.argv[1]).resolve(), sys.argv[2:] or [""]
    print("| Milliseconds for |" + " Size | Command | C | Python |" * 2)
    print("|---|" + "--:|" * 8)
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "library"
        build_program(command, program)
        for feature in FEATURES:
            if any(word in feature.name for word in words):
                small, large = (cells(command, program, feature, size) for size in feature.sizes)
                print("|", " | ".join([feature.name, *small, *large]), "|", flush=True)


if __name__ == "__main__":
    main()
