"""Where things are, and answers by enumeration."""

import os
from pathlib import Path
from typing import Any

import numpy as np

import pgmbatch

TOP = Path(__file__).resolve().parents[2]
DATASETS = TOP / "datasets"
SHARED = TOP.parent / "shared"
COMMAND = Path(os.environ.get("PGMB_BUILD_DIR", TOP)) / "src/pgm-batch"

# The joint distribution of datasets/lawn.yaml over cloudy, sprinkler, rain and wet.
LAWN_TABLES: list[Any] = [[0.4, 0.6], [[0.1, 0.9], [0.6, 0.4]], [[0.7, 0.3], [0.05, 0.95]],
                          [[[0.98, 0.02], [0.85, 0.15]], [[0.9, 0.1], [0, 1]]]]
LAWN = np.einsum("c,cs,cr,srw->csrw", *LAWN_TABLES)


def lawn() -> pgmbatch.Model:
    return pgmbatch.read(DATASETS / "lawn.yaml")


def marginal(table: Any, *axes: int) -> Any:
    kept = np.einsum(table, list(range(table.ndim)), list(axes))
    return kept / kept.sum()


def close(actual: Any, expected: Any, tolerance: float = 1e-9) -> None:
    """The default is what the status ok promises."""
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def random_model(seed: int) -> tuple[pgmbatch.Model, Any]:
    """A model with a loop over a, b, c and d, of unequal sizes; and the product of its tables."""
    random = np.random.default_rng(seed)
    sizes = {"a": 2, "b": 3, "c": 4, "d": 2}
    model = pgmbatch.Model("random")
    for name, size in sizes.items():
        model.add_variable(name, [f"{name}{state}" for state in range(size)])
    scopes = ["ba", "bc", "dca"]
    tables = [random.uniform(0.1, 2, [sizes[name] for name in scope]) for scope in scopes]
    for scope, table in zip(scopes, tables):
        model.add_factor(list(scope), table)
    return model, np.einsum(",".join(scopes) + "->abcd", *tables)
