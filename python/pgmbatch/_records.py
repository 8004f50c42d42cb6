"""The fields of records, as Python values that use the model's names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Reals, Variable
from ._names import Names, State

FIELDS = {f"{owner}.{key}" if owner else key: number
          for number, (owner, key, _) in enumerate(_core.FIELDS)}
DTYPES = {field: np.dtype(np.float64 if holds_reals else np.uint32)
          for field, (_, _, holds_reals) in zip(FIELDS, _core.FIELDS)}
# Other fields are joined with these.
JOINED = {"variable_names", "state_names", "joint_shape"}


class Clique(NamedTuple):
    """Its tables have an axis for each variable of the scope."""

    scope: tuple[Variable, ...]
    factors: tuple[int, ...]
    log_potential: Reals
    belief: Reals


class Message(NamedTuple):
    """From one clique to another, by their positions. It has a table only with a Skeleton."""

    sender: int
    receiver: int
    scope: tuple[Variable, ...] | None = None
    table: Reals | None = None


class CliqueTree(NamedTuple):
    """A calibrated tree, and its messages in the order in which they were sent."""

    cliques: list[Clique]
    messages: list[Message]


@dataclass
class Record:
    """One row of the columns that _core.columns gives."""

    columns: dict[str, list[Any]]
    row: int
    names: Names
    factor_shapes: Sequence[tuple[int, ...]] | None = None

    def raw(self, field: str) -> Any:
        column = self.columns.get(field)
        return None if column is None else column[self.row]

    def keys(self) -> list[str]:
        present = (key_of(field) for field in self.columns if self.raw(field) is not None)
        return [key for key in dict.fromkeys(present) if key not in JOINED]

    def value(self, key: str) -> Any:
        """None if the record lacks it."""
        if self.raw(f"{key}.scope" if key in TREES else key) is None:
            return None
        return READERS.get(key, plain)(self, key)

    def flat(self, field: str) -> NDArray[Any]:
        raw = self.raw(field)
        return np.frombuffer(raw[0] if isinstance(raw, tuple) else raw, DTYPES[field])

    def spans(self, field: str) -> Iterator[tuple[int, int]]:
        raw = self.raw(field)
        return pairwise(() if raw is None else memoryview(raw[1]).cast("N").tolist())

    def rows(self, field: str) -> list[NDArray[Any]]:
        if self.raw(field) is None:
            return []
        flat = self.flat(field)
        return [flat[start:end] for start, end in self.spans(field)]

    def everything(self) -> Sequence[int]:
        return range(len(self.names.variables))

    def query(self) -> Sequence[int]:
        return list(self.flat("query").tolist()) if self.raw("query") else self.everything()


def key_of(field: str) -> str:
    owner = field.partition(".")[0]
    return owner if owner in TREES else field


def stored_names(record: Record) -> Names:
    """Those that the record itself holds."""
    variables = record.raw("variable_names") or range(record.raw("variables") or 0)
    states = record.raw("state_names")
    if states is None:
        return Names(variables, None)
    return Names(variables, [states[0][start:end] for start, end in record.spans("state_names")])


# ---- A reader for each kind of field ----

def plain(record: Record, key: str) -> Any:
    raw = record.raw(key)
    if isinstance(raw, tuple):
        return record.rows(key)
    return record.flat(key) if isinstance(raw, bytearray) else raw


def per_variable(record: Record, key: str) -> dict[Variable, Reals]:
    names = record.names
    variables = names.scope(record.query()) if record.raw("query") else names.variables
    return dict(zip(variables, record.rows(key)))


def observations(record: Record, key: str) -> dict[Variable, State]:
    pairs = record.flat(key).tolist()
    return record.names.assignment(pairs[::2], pairs[1::2])


def likelihoods(record: Record, key: str) -> dict[Variable, Reals]:
    found: dict[Variable, Reals] = {}
    for row in record.rows(key):
        variable = record.names.variables[int(row[0])]
        found[variable] = row[1:] * found.get(variable, 1.0)
    return found


def assignment(record: Record, key: str) -> dict[Variable, State]:
    return record.names.assignment(record.everything(), record.flat(key).tolist())


def query_assignment(record: Record, key: str) -> dict[Variable, State]:
    return record.names.assignment(record.query(), record.flat(key).tolist())


def assignments(record: Record, key: str) -> list[dict[Variable, State]]:
    return [record.names.assignment(record.everything(), row.tolist()) for row in record.rows(key)]


def matrix(record: Record, key: str) -> NDArray[Any]:
    start, end = next(record.spans(key), (0, 0))
    flat = record.flat(key)
    return flat.reshape(-1, end - start) if end > start else flat.reshape(0, 0)


def query_table(record: Record, key: str) -> Reals:
    return record.flat(key).reshape(record.flat("joint_shape"))


def gradients(record: Record, key: str) -> list[Reals]:
    if record.factor_shapes is None:
        return record.rows(key)
    # The table that an intervention puts in has no parents.
    return [row.reshape(shape) if row.size == prod(shape) else row
            for row, shape in zip(record.rows(key), record.factor_shapes)]


def target_state(record: Record, key: str) -> State:
    return record.names.state(int(record.raw("target")), int(record.raw(key)))


def clique_tree(record: Record, key: str) -> CliqueTree:
    def rows(*fields: str) -> Iterator[tuple[NDArray[Any], ...]]:
        return zip(*(record.rows(f"{key}.{field}") for field in fields))

    names = record.names
    cliques = [Clique(names.scope(scope), tuple(factors.tolist()),
                      potential.reshape(names.shape(scope)), belief.reshape(names.shape(scope)))
               for scope, factors, potential, belief
               in rows("scope", "factors", "log_potential", "belief")]
    messages = [Message(*ends.tolist()) for ends, in rows("messages")]
    for i, (scope, table) in enumerate(rows("message_scopes", "message_tables")):
        messages[i] = messages[i]._replace(scope=names.scope(scope),
                                           table=table.reshape(names.shape(scope)))
    return CliqueTree(cliques, messages)


TREES = {"clique_tree", "max_clique_tree"}
READERS: dict[str, Callable[[Record, str], Any]] = {
    "evidence": observations,
    "interventions": observations,
    "likelihoods": likelihoods,
    "kept_columns": lambda record, key: dict(zip(record.raw(key)[::2], record.raw(key)[1::2])),
    "query": lambda record, key: record.names.scope(record.query()),
    "target": lambda record, key: record.names.variables[int(record.raw(key))],
    "prediction": target_state,
    "truth": target_state,
    "converged": lambda record, key: bool(record.raw(key)),
    "marginals": per_variable,
    "max_marginals": per_variable,
    "map_assignment": assignment,
    "mmap_assignment": query_assignment,
    "top_assignments": assignments,
    "joint": query_table,
    "max_joint": query_table,
    "gradients": gradients,
    "samples": lambda record, key: matrix(record, key).astype(np.int64),
    "clique_tree": clique_tree,
    "max_clique_tree": clique_tree,
    "run.bayesian": lambda record, key: bool(record.raw(key)),
    "run.trace": matrix,
}
