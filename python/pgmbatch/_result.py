"""The answer to one query."""

from __future__ import annotations

from itertools import islice
from typing import Any, Generic, TypeVar

import numpy as np

from ._arguments import Integers, Reals, Variable
from ._names import State
from ._records import CliqueTree, Record

T = TypeVar("T")
MOST_SHOWN = 12  # variables, of each field


class Field(Generic[T]):
    """An attribute of a Result, made when it is first read."""

    def __init__(self, doc: str, key: str = "") -> None:
        self.__doc__ = doc
        self.key = key

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.key = self.key or name

    def __get__(self, result: Result, owner: type | None = None) -> T:
        value: Any = self if result is None else result.get(self.key)
        if value is None:
            raise AttributeError(f"this result has no {self.name}. {self.__doc__}")
        if result is not None:
            result.__dict__[self.name] = value
        found: T = value
        return found


class Result:
    """One record of pgm-batch-results(5), with variables and states by name.

    An attribute that the tasks did not give raises AttributeError. Every field can also be read by
    its key, as in result["run.width"] or result.get("log_z_upper"); dict(result) has them all.
    """

    status = Field[str]("It is 'ok' if proven exact, and otherwise 'approximate'.")
    log_z = Field[float]("Tasks pr and mar give the log of the sum that agrees with the evidence.")
    log_z_lower = Field[float]("Some approximate engines prove a lower bound.")
    log_z_upper = Field[float]("Some approximate engines prove an upper bound.")
    marginals = Field[dict[Variable, Reals]]("Task mar gives each queried variable's posterior.")
    map_assignment = Field[dict[Variable, State]]("Task map gives the best assignment.")
    map_log_value = Field[float]("Task map gives the log of its assignment's value.")
    map_log_upper = Field[float]("Some approximate engines prove a bound on the best value.")
    top_assignments = Field[list[dict[Variable, State]]]("Task map with top=K lists the K best.")
    top_log_values = Field[Reals]("Task map with top=K gives the logs of their values.")
    max_marginals = Field[dict[Variable, Reals]]("Task maxmar gives each state's best log value.")
    joint = Field[Reals]("Task joint gives the posterior, with an axis for each queried variable.")
    max_joint = Field[Reals]("Task maxjoint gives the log max-marginal over the query.")
    mmap_assignment = Field[dict[Variable, State]]("Task mmap gives the query's best states.")
    mmap_log_value = Field[float]("Task mmap gives the log of the sum with its states.")
    mmap_log_upper = Field[float]("Some approximate engines prove a bound on that sum.")
    samples = Field[Integers]("Task sample gives a row of state indices for each of n_draws.")
    log_likelihood = Field[float]("Task grad gives it, summed over the samples.")
    gradients = Field[list[Reals]]("Task grad gives one in the shape of each factor's table.")
    clique_tree = Field[CliqueTree]("Task cliques calibrates it by sum-product.")
    max_clique_tree = Field[CliqueTree]("Task maxcliques calibrates it by max-sum.")
    converged = Field[bool]("The engine bp says whether its beliefs settled.")
    trace = Field[Reals]("The engine anytime gives rows of (seconds, value, lower, upper).",
                         "run.trace")
    width = Field[int]("An exact plan has a width.", "run.width")
    work = Field[float]("A plan counts its multiply-adds.", "run.work")
    memory_bytes = Field[float]("A plan counts the bytes of its tables.", "run.memory_bytes")

    def __init__(self, record: Record) -> None:
        self._record = record

    @property
    def message(self) -> str:
        """The cause of the status, a remark, or the empty string."""
        return self.get("message") or ""

    def keys(self) -> list[str]:
        """The fields that it has."""
        return self._record.keys()

    def get(self, key: str) -> Any:
        """A field, or None if it has no such field."""
        return self._record.value(key)

    def __getitem__(self, key: str) -> Any:
        value = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def __repr__(self) -> str:
        hidden = ("run.", "case", "status", "variables", "factors", "seconds", "query")
        lines = [f"  {key}: {shown(self[key])}" for key in self.keys()
                 if not key.startswith(hidden)]
        return "\n".join([f"<pgmbatch.Result {self.status}", *lines]) + ">"


def shown(value: Any) -> str:
    """Short enough for a screen."""
    if isinstance(value, dict):
        has_arrays = isinstance(next(iter(value.values()), None), np.ndarray)
        form = "\n    {}: {}" if has_arrays else "{}={}"
        items = [form.format(key, shown(item)) for key, item in islice(value.items(), MOST_SHOWN)]
        if len(value) > MOST_SHOWN:
            items.append(f"... of {len(value)}")
        return ("" if has_arrays else " ").join(items)
    if isinstance(value, np.ndarray):
        if value.ndim > 1:
            return f"an array of shape {value.shape}"
        return np.array2string(value, precision=4, threshold=MOST_SHOWN, max_line_width=200)
    if isinstance(value, CliqueTree):
        return f"{len(value.cliques)} cliques"
    return f"a list of {len(value)}" if isinstance(value, list) else str(value)
