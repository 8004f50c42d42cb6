"""From the values that users pass to the texts, numbers and buffers that the library takes."""

from __future__ import annotations

import os
import sys
import warnings
from array import array
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

Path: TypeAlias = "str | os.PathLike[str]"
Reals: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
# A name or an index; or the object, such as a node of a graph, that a variable was made from.
Variable: TypeAlias = Any
Variables: TypeAlias = str | int | Iterable[Variable]
Evidence: TypeAlias = Mapping[Variable, Any]
Tasks: TypeAlias = str | Iterable[str]


class Remark(UserWarning):
    """Something that the command would say on its standard error."""


def remark(message: str) -> None:
    """Warns at the user's own line, unless the message is empty."""
    if not message:
        return
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, Remark, stacklevel=level)


def text_of(label: Any) -> str:
    """The name that stands for an object. The node (0, 1) is 0_1, as in node-link files."""
    return "_".join(map(text_of, label)) if isinstance(label, tuple) else str(label)


def listed(items: Variables) -> list[Any]:
    return [items] if isinstance(items, str) or not isinstance(items, Iterable) else list(items)


def joined(names: Variables | None) -> str | None:
    return None if names is None else ",".join(map(text_of, listed(names))) or None


def encoded(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def position_of(name: str, choices: list[str], kind: str) -> int:
    if name not in choices:
        raise _core.InputError(f"there is no {kind} {name!r} (choose from {', '.join(choices)})")
    return choices.index(name)


def task_names(tasks: Tasks) -> list[str]:
    names = tasks.split(",") if isinstance(tasks, str) else tasks
    return [str(name).strip() for name in names] or ["mar"]


def threads(n_threads: int | None) -> int:
    return _core.USABLE_THREADS if n_threads is None else n_threads


def reals(values: ArrayLike) -> Reals:
    return np.asarray(values, np.float64, order="C")


def variable_indices(model: _core.Handle, variables: Variables) -> array[int]:
    return array("I", [_core.variable_named(model, text_of(variable))[0]
                       for variable in listed(variables)])


# ---- Evidence ----

def is_missing(value: Any) -> bool:
    """Whether it is None, NaN or pandas.NA, of which only the first equals itself."""
    return value is None or isinstance(value, Hashable) and str(value == value) != "True"


def is_set_of_states(value: Any) -> bool:
    return isinstance(value, Set) or (isinstance(value, (list, tuple))
                                      and all(isinstance(member, str) for member in value))


def is_weights_by_state(value: Any) -> bool:
    """A dict, or a Series, whose order need not be that of the states."""
    return hasattr(value, "items")


def is_weights(value: Any) -> bool:
    return is_weights_by_state(value) or np.ndim(value) > 0


def items_of(evidence: Evidence | None) -> Iterable[tuple[Variable, Any]]:
    if evidence is None:
        return ()
    if not hasattr(evidence, "items"):
        raise TypeError(f"evidence must map variables to states, not be {evidence!r}")
    return evidence.items()


def evidence_text(value: Any) -> str:
    """A state or a likelihood, as it is written in a cell."""
    if isinstance(value, str):
        return value
    if is_set_of_states(value):
        return "|".join(map(text_of, value))
    if is_weights_by_state(value):
        raise TypeError("in a table or a batch, a likelihood is a list in the order of the states")
    if is_weights(value):
        return ":".join(map(repr, reals(value).tolist()))
    return text_of(value)


def settings(evidence: Evidence | None) -> list[str]:
    """As the command's -e and --do take them."""
    return [f"{text_of(variable)}={evidence_text(value)}"
            for variable, value in items_of(evidence) if not is_missing(value)]


def weights_of(model: _core.Handle, name: str, value: Any) -> tuple[int, Reals]:
    variable, cardinality = _core.variable_named(model, name)
    if is_set_of_states(value):
        weights = np.zeros(cardinality)
        weights[[_core.observe(model, name, text_of(member))[1] for member in value]] = 1
    elif is_weights_by_state(value):
        given = {_core.observe(model, name, text_of(state))[1]: weight
                 for state, weight in value.items()}
        if len(given) < cardinality:
            raise _core.InputError(f"a likelihood for variable {name!r} needs every state")
        weights = reals([given[state] for state in range(cardinality)])
    elif is_weights(value):
        weights = reals(value)
    else:
        weights = np.frombuffer(_core.weigh(model, name, text_of(value)))
    if weights.shape != (cardinality,):
        raise _core.InputError(f"a likelihood for variable {name!r} has the shape "
                               f"{(cardinality,)}, not {weights.shape}")
    return variable, weights


def split_evidence(model: _core.Handle,
                   evidence: Evidence | None) -> tuple[array[int], list[tuple[int, Reals]]]:
    """The observations, as pairs end to end, and the likelihoods."""
    observations: list[int] = []
    likelihoods = []
    for variable, value in items_of(evidence):
        name = variable if type(variable) is str else text_of(variable)
        if not isinstance(value, (str, int)):
            if is_set_of_states(value) or is_weights(value):
                likelihoods.append(weights_of(model, name, value))
                continue
            if is_missing(value):
                continue
        try:
            observations += _core.observe(model, name, str(value))
            continue
        except _core.InputError:
            pass  # It may be a likelihood. If not, the same error comes again.
        likelihoods.append(weights_of(model, name, value))
    return array("I", observations), likelihoods


def solver_options(
    *, tasks: Tasks = "mar", engine: str = "exact", fallback: str | None = None,
    do: Evidence | None = None, target: Variable | None = None, top: int | None = None,
    n_draws: int = 1, seed: int = 0, ibound: int | None = None, max_iterations: int | None = None,
    damping: float = 0, n_threads: int | None = None, memory_bytes: int | None = None,
    max_work: float | None = None, timeout_seconds: float | None = None,
) -> dict[str, Any]:
    """The options that solvers and batches share, as the library takes them."""
    return {
        "tasks": sum({1 << position_of(name, _core.TASKS, "task") for name in task_names(tasks)}),
        "engine": position_of(engine, _core.ENGINES, "engine"),
        "fallback": None if fallback is None else position_of(fallback, _core.ENGINES, "engine"),
        "interventions": settings(do), "target": None if target is None else text_of(target),
        "top": top, "n_draws": n_draws, "seed": seed, "ibound": ibound,
        "max_iterations": max_iterations, "damping": damping, "n_threads": threads(n_threads),
        "memory_bytes": memory_bytes, "max_work": max_work, "timeout_seconds": timeout_seconds,
    }
