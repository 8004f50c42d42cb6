"""Fitting tables to samples."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Path, reals, remark, threads
from ._frames import Samples, column_options, is_matrix, rows_of, states_of, states_of_rows
from ._model import Model


class Fit(NamedTuple):
    """A learned model. The method is counting, em or lbfgs; the likelihood is of all samples."""

    model: Model
    method: str
    iterations: int
    log_likelihood: float
    residual: float
    converged: bool


def learn(structure: Model | Path, samples: Samples | None = None, *,
          weights: str | ArrayLike | None = None, prior: float = 0, prior_weight: float = 0,
          l2: float = 0, tie: bool = False, warm_start: bool = False, tolerance: float = 1e-6,
          max_iterations: int = 10_000, seed: int = 0, n_threads: int | None = None,
          memory_bytes: int | None = None, max_work: float | None = None,
          timeout_seconds: float | None = None, **columns: Any) -> Fit:
    """Fits maximum-likelihood tables, in a new model, with the options of pgm-batch-learn(1).

    structure: a model, or a file, which may leave out its tables and its states.
    samples: as Model.add_samples takes them, with its options; by default the model's own.
    weights: how many times each sample counts, or the name of a column that says so.
    prior: for a Bayesian network, a count to add to every entry.
    prior_weight: the model's own tables count as so many samples.
    l2: for any other model, a penalty of l2 / 2 times the sum of the squared logs.
    tie: fit the factors that share a table as one.
    warm_start: start from the model's tables, and keep their zeros.
    """
    weight_column = weights if isinstance(weights, str) else None
    rows = None
    if samples is not None and not is_matrix(samples):
        rows = rows_of(samples, column_options(**columns) | {"weight_column": weight_column})
    elif columns or weight_column:
        raise TypeError(f"{next(iter(columns), 'a column of weights')} needs a table of samples")
    if not isinstance(structure, Model):
        reading = {"is_for_learning": not warm_start and not prior_weight,
                   "encoding": columns.get("encoding")}
        structure = Model._of(_core.read_model(os.fsencode(structure), reading,
                                               rows.handle if rows else None))

    options: dict[str, Any] = {
        "prior": prior, "prior_weight": prior_weight, "l2": l2, "tie": tie,
        "warm_start": warm_start, "tolerance": tolerance, "max_iterations": max_iterations,
        "seed": seed, "n_threads": threads(n_threads), "memory_bytes": memory_bytes,
        "max_work": max_work, "timeout_seconds": timeout_seconds,
    }
    model = structure._handle
    if samples is not None:
        states = states_of_rows(model, rows) if rows else states_of(model, samples, {}).copy()
        remark_on_hidden_variables(structure, states)
        options["samples"] = states
    if rows and weight_column:
        options["weights"] = np.frombuffer(_core.cases_to_weights(rows.handle))
    elif weights is not None:
        options["weights"] = reals(weights)
    learned, note, report = _core.learn(model, options)
    remark(note)
    return Fit(Model._of(learned, structure._labels), *report, converged=not note)


def remark_on_hidden_variables(model: Model, states: Any) -> None:
    """A column that was left out by mistake looks just like one."""
    if states.size == 0:
        return
    is_seen = (states.view(np.int32).reshape(-1, len(model.variables)) >= 0).any(axis=0)
    hidden = [repr(variable) for variable, seen in zip(model.variables, is_seen) if not seen]
    if hidden:
        remark(f"these variables are hidden, with no value in any sample: {', '.join(hidden)}")
