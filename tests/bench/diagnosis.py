"""A two-layer noisy-OR network, which `generate` has no family for."""

import random
from pathlib import Path
from typing import Any


def write_diagnosis(path: Path, n_diseases: int, n_findings: int, all_present: bool) -> None:
    """The evidence is every finding: those of one patient, or all of them present."""
    chance = random.Random(1)
    priors = [chance.uniform(0.02, 0.2) for _ in range(n_diseases)]
    is_ill = [chance.random() < prior for prior in priors]
    factors = [([disease], [1 - prior, prior]) for disease, prior in enumerate(priors)]
    evidence = [n_findings]
    for finding in range(n_diseases, n_diseases + n_findings):
        causes = chance.sample(range(n_diseases), chance.randint(2, 8))
        misses = [1 - chance.uniform(0.2, 0.9) for _ in causes]
        absent = [1 - chance.uniform(0.005, 0.05)]
        true_row = 0
        for cause, miss in zip(causes, misses):
            absent = [earlier * factor for earlier in absent for factor in (1, miss)]
            true_row = 2 * true_row + is_ill[cause]
        factors.append(([*causes, finding], [p for none in absent for p in (none, 1 - none)]))
        evidence += [finding, int(chance.random() > absent[true_row] or all_present)]
    lines: list[list[Any]] = [["BAYES"], [len(factors)], [2] * len(factors), [len(factors)]]
    lines += [[len(scope), *scope] for scope, _ in factors]
    lines += [[len(table), *table] for _, table in factors]
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    Path(f"{path}.evid").write_text(" ".join(map(str, evidence)) + "\n")
