"""Stanford's CS228, assignment 4: does each part, and compares it with the course's results.

Usage: pa4.py PA4Sample.mat

MATLAB counts from 1, and a factor's first variable changes fastest. So variables keep their
numbers as names, and scopes are reversed.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.io

import pgmbatch


def scope(numbers: Any) -> list[int]:
    return [int(number) for number in np.atleast_1d(numbers)[::-1]]


def model_of(factors: Any) -> pgmbatch.Model:
    model = pgmbatch.Model()
    sizes = {name: size for f in factors for name, size in zip(scope(f["var"]), scope(f["card"]))}
    for name in sorted(sizes):
        model.add_variable(name, sizes[name])
    for factor in factors:
        model.add_factor(scope(factor["var"]), factor["val"])
    return model


def calibrate(tree: Any, task: str) -> pgmbatch.Result:
    """The tree's own potentials are the factors, one to a clique."""
    cliques = tree["cliqueList"]
    skeleton = pgmbatch.Skeleton([scope(clique["var"]) for clique in cliques],
                                 np.argwhere(np.triu(tree["edges"])),
                                 [[position] for position in range(len(cliques))])
    return model_of(cliques).query(tasks=task, skeleton=skeleton)


def values(factors: Any) -> list[Any]:
    return [factor["val"] for factor in factors]


def parts(sample: Any) -> Iterator[tuple[str, Any, Any]]:
    """The name of each part, our answer, and the course's."""
    given, wanted = sample["InitPotential"]["INPUT"], sample["InitPotential"]["RESULT"]
    skeleton = pgmbatch.Skeleton([scope(node) for node in given["nodes"]],
                                 np.argwhere(np.triu(given["edges"])))
    tree = model_of(given["factorList"]).query(tasks="cliques", skeleton=skeleton).clique_tree
    yield ("initial potentials", [np.exp(clique.log_potential) for clique in tree.cliques],
           values(wanted["cliqueList"]))

    part = sample["GetNextC"]
    sent = {(i, j) for i, row in enumerate(part["INPUT2"]) for j, message in enumerate(row)
            if np.size(message.var) > 0}
    tree = calibrate(part["INPUT1"], "cliques").clique_tree
    order = [(message.sender, message.receiver) for message in tree.messages]
    yield ("message order", [sorted(order[:len(sent)]), np.add(order[len(sent)], 1)],
           [sorted(sent), [part["RESULT1"], part["RESULT2"]]])

    # The course leaves its beliefs unnormalised.
    part = sample["SumProdCalibrate"]
    tree = calibrate(part["INPUT"], "cliques").clique_tree
    yield ("sum-product calibration", [clique.belief for clique in tree.cliques],
           [belief / belief.sum() for belief in values(part["RESULT"]["cliqueList"])])

    part = sample["ExactMarginal"]
    yield "marginals", model_of(part["INPUT"]).query().marginals.values(), values(part["RESULT"])

    part = sample["FactorMax"]
    kept = [name for name in scope(part["INPUT1"]["var"]) if name != part["INPUT2"]]
    result = model_of([part["INPUT1"]]).query(tasks="maxjoint", query=kept)
    yield "max-marginalisation", [np.exp(result.max_joint)], [part["RESULT"]["val"]]

    part = sample["MaxSumCalibrate"]
    tree = calibrate(part["INPUT"], "maxcliques").max_clique_tree
    yield ("max-sum calibration", [clique.belief for clique in tree.cliques],
           values(part["RESULT"]["cliqueList"]))

    part = sample["MaxMarginals"]
    result = model_of(part["INPUT"]).query(tasks=["maxmar", "map"])
    yield "max-marginals", result.max_marginals.values(), values(part["RESULT"])
    yield ("decoding", [state + 1 for state in result.map_assignment.values()],
           sample["MaxDecoded"]["RESULT"])


def main() -> int:
    n_wrong = 0
    for name, ours, theirs in parts(scipy.io.loadmat(sys.argv[1], simplify_cells=True)):
        agrees = all(np.allclose(np.ravel(a), np.ravel(b), rtol=1e-9, atol=1e-12)
                     for a, b in zip(ours, theirs, strict=True))
        print(f"{name}: {'agrees' if agrees else 'DIFFERS'}")
        n_wrong += not agrees
    return 1 if n_wrong else 0


if __name__ == "__main__":
    sys.exit(main())
