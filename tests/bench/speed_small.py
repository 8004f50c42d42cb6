"""The rows of speed.py on trees, Bayesian networks and many cases."""

import csv
import gzip
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

from timing import Bench, row

AGRUM_NETWORKS = Path(__file__).resolve().with_name("agrum_networks.py")
N_TREES = 1000
N_CASES = 100_000
OBSERVED_SHARE = 0.3
# pyAgrum's parser rejects `child`, and its junction trees for the others take gigabytes.
NOT_FOR_PYAGRUM = ("child", "link", "munin1")


def trees(bench: Bench) -> None:
    family = ["generate", "tree", "-n", 200, "--states", 5, "--count", N_TREES]
    bench.run(*family, "-o", "trees")
    bench.run(*family, "-o", "trees.h5")
    text = bench.best("trees", "-o", "out.h5", runs=15)
    bundle = bench.best("trees.h5", "-o", "out.h5", runs=15)
    zipped = bench.best("trees", "-o", "out.jsonl.gz", runs=15)
    two = bench.best("trees", "-o", "out.h5", threads=2, runs=15)
    if bench.peer_python:
        script = bench.shared / "peers" / "agrum_marginals.py"
        sample = sorted((bench.directory / "trees").glob("*.uai"))[:5]
        theirs = N_TREES * min(bench.peer(script, model)["seconds"] for model in sample)
        row("1,000 trees of 200 nodes and 5 states, UAI to HDF5, against pyAgrum's inference",
            f"{text:.3f} s against {theirs:.1f} s", theirs / text)
    row("The same from an HDF5 bundle, against UAI", f"{bundle:.3f} s", text / bundle)
    row("Time to `.jsonl.gz` over HDF5", f"{zipped:.3f} s", zipped / text)
    row("The trees, two threads against one", f"{two:.3f} s", text / two)


def unpacked_network(bench: Bench, packed: Path) -> Path:
    plain = bench.directory / packed.stem
    plain.write_bytes(gzip.decompress(packed.read_bytes()))
    return plain


def as_state(states: list[str], state: int) -> str:
    return states[state]


def as_likelihood(states: list[str], state: int) -> str:
    return ":".join(f"{random.uniform(0.6, 1) if other == state else random.uniform(0.01, 0.4):.2f}"
                    for other in range(len(states)))


def as_negation(states: list[str], state: int) -> str:
    return "!" + states[state - 1]


def write_cases(bench: Bench, network: Path,
                cell: Callable[[list[str], int], str] = as_state) -> None:
    """Cases are samples of the network with most values hidden, so that all are possible."""
    record = bench.records(network, "-t", "sample", "--count", N_CASES)[0]
    chance = random.Random(0)
    with open(bench.directory / "cases.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(record["variable_names"])
        for sample in record["samples"]:
            writer.writerow(cell(states, state) if chance.random() < OBSERVED_SHARE else ""
                            for states, state in zip(record["state_names"], sample))


def cases(bench: Bench) -> None:
    for name in ("alarm", "hepar2", "win95pts") if bench.peer_python else ():
        network = unpacked_network(bench, bench.shared / "cases" / "bnlearn" / f"{name}.bif.gz")
        write_cases(bench, network)
        ours = N_CASES / bench.best(network, "--cases", "cases.csv", "-o", "out.h5")
        theirs = 1 / bench.peer(AGRUM_NETWORKS, network, "cases.csv")
        row(f"100,000 cases on {name}, CSV to HDF5, against pyAgrum",
            f"{ours:,.0f} against {theirs:,.0f} a second", ours / theirs)


def likelihoods(bench: Bench) -> None:
    network = unpacked_network(bench, bench.shared / "cases" / "bnlearn" / "alarm.bif.gz")
    random.seed(0)
    seconds = []
    for cell in (as_state, as_likelihood, as_negation):
        write_cases(bench, network, cell)
        seconds.append(bench.best(network, "--cases", "cases.csv", "-o", "out.h5", runs=5))
    for kind, soft in zip(("likelihoods of two decimals", "negations"), seconds[1:]):
        row(f"Time of 100,000 cases on alarm with {kind}, over states",
            f"{soft:.2f} s against {seconds[0]:.2f} s", soft / seconds[0])


def networks(bench: Bench) -> None:
    """Both sides are timed without starting and without reading."""
    if not bench.peer_python:
        return
    times: dict[str, tuple[float, float]] = {}
    for packed in sorted((bench.shared / "cases" / "bnlearn").glob("*.bif.gz")):
        network = unpacked_network(bench, packed)
        if network.stem in NOT_FOR_PYAGRUM:
            continue
        runs = [bench.records(network)[0]["run"] for _ in range(5)]
        ours = min(run["plan_seconds"] + run["solve_seconds"] for run in runs)
        times[network.stem] = ours, bench.peer(AGRUM_NETWORKS, network)
    ratios = {name: theirs / ours for name, (ours, theirs) in times.items()}
    for name in sorted(ratios, key=lambda name: ratios[name]):
        ours, theirs = times[name]
        row(f"`mar` on {name}, against pyAgrum",
            f"{1000 * ours:.3g} ms against {1000 * theirs:.3g} ms", ratios[name])
    row(f"The geometric mean of those {len(ratios)}", "", geometric_mean(ratios.values()))


def seconds_and_peak(bench: Bench, model: str, task: str) -> tuple[float, int]:
    arguments = [model, "-t", task, "-o", "out.h5"]
    subprocess.run(["time", "-f", "%M", "-o", "peak", bench.command, *arguments, "-q", "-j1"],
                   cwd=bench.directory, check=True)
    return bench.best(*arguments, runs=5), int((bench.directory / "peak").read_text())


def scaling(bench: Bench) -> None:
    for family in ("chain", "star", "tree"):
        for model, size in (("small.uai", 100_000), ("large.uai", 1_000_000)):
            bench.run("generate", family, "-n", size, "--samples", 1, "-o", model)
        growths = []
        for task in ("mar", "map", "grad"):
            small, large = (seconds_and_peak(bench, m, task) for m in ("small.uai", "large.uai"))
            growths += [(large[0] / small[0], f"time of `{task}`, {large[0]:.2f} s"),
                        (large[1] / small[1], f"memory of `{task}`, {large[1] // 1024} MiB")]
        print(family, growths, file=sys.stderr)
        growth, what = max(growths)
        row(f"A {family} of 1,000,000 variables over 100,000, worst growth", what, growth)
