"""The rows of speed.py on the models of the UAI 2014 competition."""

import csv
import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from timing import Bench, row

TOULBAR2 = "toulbar2 {model} {evidence} -w={answer}"
TOULBAR2_LIMIT_SECONDS = 5
LEAST_PEER_SECONDS = 0.05


def table(path: Path) -> list[dict[str, str]]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def number(cell: str) -> float | None:
    """A recorded time, or None for `timeout`, `memory`, `wrong` and `none`."""
    return float(cell) if cell[:1].isdigit() else None


def model_path(bench: Bench, name: str) -> Path:
    return bench.shared / "uai2014" / f"{name}.uai.gz"


def unpacked(bench: Bench, name: str) -> Path:
    """A plain copy of a model with its evidence beside it, as the peers need."""
    plain = bench.directory / f"{name}.uai"
    plain.write_bytes(gzip.decompress(model_path(bench, name).read_bytes()))
    shutil.copyfile(bench.shared / "uai2014" / f"{name}.uai.evid", f"{plain}.evid")
    return plain


def baseline_seconds(bench: Bench, plans: list[dict[str, str]]) -> float:
    """The baseline's `solve_s` on the set: recorded, scaled by an even sample that is run here."""
    baseline = bench.directory / "baseline"
    subprocess.run(["g++", "-std=c++17", "-O3", "-march=native", "-o", baseline,
                    bench.shared / "peers" / "baseline.cpp"], check=True)
    count = min(bench.baseline_models, len(plans))
    here = recorded = 0.0
    for plan in (plans[(2 * i + 1) * len(plans) // (2 * count)] for i in range(count)):
        command = [str(baseline), str(unpacked(bench, plan["model"])), plan["search_s"]]
        result = json.loads(subprocess.check_output(command))
        if "solve_s" in result:
            here += result["solve_s"]
            recorded += float(plan["solve_s"])
    return sum(float(plan["solve_s"]) for plan in plans) * here / recorded


def batch(bench: Bench) -> None:
    plans = [plan for plan in table(bench.shared / "uai2014" / "plans.tsv") if plan["solve_s"]]
    models = [model_path(bench, plan["model"]) for plan in plans]
    one, two = (bench.best(*models, "-o", "out.h5", threads=n, runs=2) for n in (1, 2))
    theirs = baseline_seconds(bench, plans)
    row(f"`mar`, {len(plans)} models of UAI 2014, against the baseline's solving alone",
        f"{one:.1f} s against {theirs:.0f} s", theirs / one)
    row("The same, two threads against one", f"{two:.1f} s", one / two)


def threads(bench: Bench) -> None:
    for name in ("linkage_15", "ObjectDetection_13"):
        one, two = (bench.best(model_path(bench, name), "-o", "out.h5", threads=n, runs=5)
                    for n in (1, 2))
        row(f"{name}, two threads against one", f"{two:.2f} s against {one:.2f} s", one / two)


def recorded_scale(bench: Bench, recorded: list[dict[str, str]]) -> float:
    """How much longer pyAgrum takes here than where the peers' times were recorded."""
    if not bench.peer_python:
        return 1
    ratios = []
    for times in recorded:
        if seconds := number(times["pyagrum"]):
            model = unpacked(bench, times["model"])
            script = bench.shared / "peers" / "agrum_marginals.py"
            ratios.append(bench.peer(script, model, f"{model}.evid")["seconds"] / seconds)
    return geometric_mean(ratios)


def marginals(bench: Bench) -> None:
    recorded = table(bench.shared / "peers" / "recorded.tsv")
    scale = recorded_scale(bench, recorded)
    against_best = []
    for times in recorded:
        name = times["model"]
        ours = bench.best(model_path(bench, name), "-o", "out.h5")
        peers = [number(times[peer]) for peer in ("merlin", "libdai", "pyagrum")]
        if contraction := number(times["tensorinference_contract"]):
            peers.append(float(times["tensorinference_search"]) + contraction)
        best = scale * min((seconds for seconds in peers if seconds is not None), default=0)
        if best > LEAST_PEER_SECONDS:
            against_best.append(best / ours)
        print(f"{name}: {ours:.4f} s, best peer {best:.3f} s", file=sys.stderr)
    row(f"`mar` against each model's best peer, geometric mean of {len(against_best)}",
        f"recorded times scaled by {scale:.2f}", geometric_mean(against_best))


def maximum(bench: Bench) -> None:
    against_toulbar2, against_mar = [], {}
    for times in table(bench.shared / "peers" / "recorded.tsv"):
        name = times["model"]
        model = unpacked(bench, name)
        ours = bench.record_seconds(model, "-t", "map")
        against_mar[name] = ours / bench.record_seconds(model)
        theirs = bench.solver_seconds(model, "map", TOULBAR2, TOULBAR2_LIMIT_SECONDS)
        against_toulbar2.append(theirs / ours)
        print(f"{name}: {ours:.4f} s, {against_mar[name]:.2f} of mar, toulbar2 {theirs:.3f} s",
              file=sys.stderr)
    row(f"`map` against toulbar2, geometric mean of {len(against_toulbar2)}",
        f"toulbar2 stopped at {TOULBAR2_LIMIT_SECONDS} s", geometric_mean(against_toulbar2))
    worst = max(against_mar, key=lambda name: against_mar[name])
    row("Time of `map` over `mar`, worst model", worst, against_mar[worst])
