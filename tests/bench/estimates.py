"""Measure the anytime engine's errors against its time, on wide models whose truth is known.

Prints Markdown, and draws the errors as SVG. Solving the models exactly takes some minutes, so
--keep names a directory in which models and results stay for the next run.
"""

import argparse
import json
import math
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from approximate import header, row
from diagnosis import write_diagnosis
from timing import Bench

Record = dict[str, Any]
TIMEOUTS = (0.1, 0.3, 1, 3, 10)
# The arguments of `generate`, which has no noisy-OR family.
FAMILIES = {
    "Spin glass": "grid -n 28 --coupling 3 --field 0.5 --seed 1",
    "Ferromagnet": "grid -n 28 --attractive --coupling 1.2 --field 0.05",
    "3D lattice": "grid -n 6x6x6 --coupling 1 --field 0.3",
    "Random regular": "regular -n 256 --potential ising --coupling 2 --field 0.3",
    "Potts": "grid -n 10 --states 8 --coupling 3 --field 0.5",
    "Noisy-OR": "",
    "Pedigree": "pedigree -n 44 --loci 14 --states 4 --cases 1 --observed 0.55",
}
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MEASURES = ("Mean Hellinger error", "Error of log Z")
LEAST_DRAWN, MOST_DRAWN = 1e-6, 10
PANEL_WIDTH, PANEL_HEIGHT, MARGIN = 300, 280, 55


@dataclass
class Outcome:
    errors: tuple[float, float]  # one for each of MEASURES
    record: Record


@dataclass
class Study:
    exact_work: float
    baseline: list[float]  # for each measure, the less of bp's and wmb's errors
    anytime: dict[float, Outcome]  # by timeout


def answer(bench: Bench, model: str, label: str, *options: object) -> Record:
    path = bench.directory / f"{model}.{label}.jsonl"
    if not path.exists():
        bench.best(model, *options, "-o", path.name, runs=1)
    return dict(json.loads(path.read_text()))


def judge(record: Record, truth: Record) -> Outcome:
    hellinger = statistics.mean(
        math.dist([math.sqrt(p) for p in got], [math.sqrt(p) for p in want]) / math.sqrt(2)
        for got, want in zip(record["marginals"], truth["marginals"])
    )
    return Outcome((hellinger, abs(record.get("log_z", math.inf) - truth["log_z"])), record)


def study(bench: Bench, family: str) -> Study:
    model = family.lower().replace(" ", "_") + ".uai"
    if not FAMILIES[family]:
        write_diagnosis(bench.directory / model, 70, 60, all_present=True)
    elif not (bench.directory / model).exists():
        bench.run("generate", *FAMILIES[family].split(), "-q", "-o", model)
    truth = answer(bench, model, "exact", "--memory", "4G")
    others = [judge(answer(bench, model, engine, "--engine", engine), truth).errors
              for engine in ("bp", "wmb")]
    anytime = {}
    for timeout in TIMEOUTS:
        record = answer(bench, model, str(timeout), "--engine", "anytime", "--timeout", timeout)
        lower = -math.inf if record["log_z_lower"] is None else record["log_z_lower"]
        assert lower <= truth["log_z"] <= record["log_z_upper"], family
        anytime[timeout] = judge(record, truth)
    return Study(truth["run"]["work"], [min(errors) for errors in zip(*others)], anytime)


def print_table(studies: dict[str, Study]) -> None:
    times = ("baseline", "1 s", "10 s")
    header("Model", "log2 work", *(f"Hellinger, {time}" for time in times),
           *(f"log Z, {time}" for time in times), "Standard error, 1 s", "Bounds' gap, 1 s")
    for family, s in studies.items():
        errors = [error for m in range(len(MEASURES))
                  for error in (s.baseline[m], s.anytime[1].errors[m], s.anytime[10].errors[m])]
        record = s.anytime[1].record
        row(family, f"{math.log2(s.exact_work):.0f}", *(f"{error:.2g}" for error in errors),
            f"{record.get('log_z_std_error', math.nan):.2g}",
            f"{record['log_z_upper'] - record['log_z_lower']:.0f}")
    for m, measure in enumerate(MEASURES):
        for timeout in (1, 10):
            ratios = [s.anytime[timeout].errors[m] / s.baseline[m] for s in studies.values()]
            print(f"\n{measure} at {timeout} s, of the baseline's: geometric mean "
                  f"{statistics.geometric_mean(ratios):.2g}, worst {max(ratios):.2g}.", end="")
    print()


def place(seconds: float, error: float) -> tuple[int, int]:
    across = math.log(seconds / TIMEOUTS[0]) / math.log(TIMEOUTS[-1] / TIMEOUTS[0])
    error = min(max(error, LEAST_DRAWN), MOST_DRAWN)
    down = math.log(error / MOST_DRAWN) / math.log(LEAST_DRAWN / MOST_DRAWN)
    return round(across * PANEL_WIDTH), round(down * PANEL_HEIGHT)


def text(x: float, y: float, words: object, anchor: str = "middle", colour: str = "#333") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def draw_panel(studies: dict[str, Study], m: int) -> list[str]:
    parts = [f'<g transform="translate({MARGIN + m * (PANEL_WIDTH + MARGIN)} 30)">',
             text(PANEL_WIDTH / 2, -12, MEASURES[m]),
             text(PANEL_WIDTH / 2, PANEL_HEIGHT + 36, "Timeout, seconds")]
    for power in range(round(math.log10(LEAST_DRAWN)), round(math.log10(MOST_DRAWN)) + 1):
        y = place(1, 10**power)[1]
        parts += [f'<path d="M0 {y}h{PANEL_WIDTH}" stroke="#ddd"/>',
                  text(-6, y + 4, f"1e{power}", "end")]
    parts += [text(place(timeout, 1)[0], PANEL_HEIGHT + 18, timeout) for timeout in TIMEOUTS]
    for s, colour in zip(studies.values(), COLOURS):
        points = " ".join("%d,%d" % place(t, s.anytime[t].errors[m]) for t in TIMEOUTS)
        x, y = place(1, s.baseline[m])
        parts += [f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>',
                  f'<circle cx="{x}" cy="{y}" r="4" fill="white" stroke="{colour}"/>']
    return [*parts, "</g>"]


def draw(studies: dict[str, Study], path: Path) -> None:
    legend = len(MEASURES) * (PANEL_WIDTH + MARGIN) + 20
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{legend + 110}" '
             f'height="{PANEL_HEIGHT + 76}" font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="white"/>']
    for m in range(len(MEASURES)):
        parts += draw_panel(studies, m)
    for i, (name, colour) in enumerate([*zip(studies, COLOURS), ("&#9675; bp or wmb", "#333")]):
        parts.append(text(legend, 40 + 20 * i, name, "start", colour))
    path.write_text("\n".join([*parts, "</svg>\n"]))


def compare_on_a_large_grid(bench: Bench) -> None:
    if not (bench.directory / "large.h5").exists():
        bench.run("generate", "grid", "-n", 1000, "-q", "-o", "large.h5")
    header("1000x1000 grid, `--timeout 10`", "Seconds", "log Z", "Lower bound", "Upper bound")
    for engine in ("bp", "anytime"):
        record = answer(bench, "large.h5", engine, "--engine", engine, "--timeout", 10)
        keys = ("seconds", "log_z", "log_z_lower", "log_z_upper")
        row(f"`{engine}`", *(f"{record[key]:.1f}" if key in record else "" for key in keys))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the path of pgm-batch")
    parser.add_argument("--keep", type=Path, help="a directory for the models and results")
    parser.add_argument("--only", choices=[*FAMILIES, "large"], action="append",
                        help="a family, or the large grid; may be repeated")
    parser.add_argument("--plot", type=Path, help="where to save error against time, as SVG")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        directory = args.keep or Path(scratch)
        directory.mkdir(exist_ok=True)
        bench = Bench(args.command.resolve(), directory, None, directory, baseline_models=0)
        studies = {family: study(bench, family) for family in FAMILIES
                   if not args.only or family in args.only}
        if studies:
            print_table(studies)
        if args.plot:
            draw(studies, args.plot)
        if not args.only or "large" in args.only:
            compare_on_a_large_grid(bench)


if __name__ == "__main__":
    main()
