"""From DataFrames to rows of cases, and from records to DataFrames."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Path, Variables, evidence_text, is_missing, joined, remark, text_of
from ._names import Names
from ._records import FIELDS, JOINED, READERS, Record, key_of, stored_names

if TYPE_CHECKING:
    import pandas

# A DataFrame, a mapping of columns, a list of rows, or the path of a spreadsheet.
Table: TypeAlias = "pandas.DataFrame | Mapping[Any, Any] | Sequence[Mapping[Any, Any]] | Path"
Samples: TypeAlias = "Table | NDArray[Any] | Sequence[Sequence[int]]"


@dataclass(frozen=True)
class Rows:
    """Cases in the library's keeping."""

    handle: _core.Handle
    count: int
    index: Any = None  # of their DataFrame
    headings: Sequence[str] = ()

    def remark_on_unknown_columns(self, model: _core.Handle) -> None:
        remark(_core.unknown_columns(self.handle, model))


def column_options(*, id_column: str | None = None, ignore_columns: Variables | None = None,
                   ignore_unknown_columns: bool = False, keep_columns: Variables | None = None,
                   missing: Variables | None = None, encoding: str | None = None) -> dict[str, Any]:
    return {"id_column": id_column, "ignore_columns": joined(ignore_columns),
            "ignore_unknown_columns": ignore_unknown_columns, "keep_columns": joined(keep_columns),
            "missing": joined(missing), "encoding": encoding}


def take_column_options(options: dict[str, Any]) -> dict[str, Any]:
    """Moves them out of a function's other options."""
    return {name: options.pop(name) for name in column_options() if name in options}


def coded(column: pandas.Series) -> tuple[list[str], NDArray[np.int32]]:
    """Its distinct cells, and a code for each row, which is negative where a value is missing."""
    import pandas

    if isinstance(column.dtype, pandas.CategoricalDtype):
        codes, cells = column.cat.codes, column.cat.categories
    elif column.dtype == object or getattr(column.dtype, "storage", None) == "python":
        codes = np.empty(len(column), np.int32)
        cells = _core.factorize(np.ascontiguousarray(column.array, object), codes)
    else:
        codes, cells = pandas.factorize(column)
    texts = ["" if is_missing(cell) else evidence_text(cell) for cell in cells]
    return texts, np.asarray(codes, np.int32, order="C")


def rows_of(table: Table, options: dict[str, Any]) -> Rows:
    if isinstance(table, (str, os.PathLike)):
        return Rows(*_core.read_cases(os.fsencode(table), options))
    import pandas

    frame = table if isinstance(table, pandas.DataFrame) else pandas.DataFrame(table)
    columns = [(text_of(heading), *coded(column)) for heading, column in frame.items()]
    return Rows(*_core.new_cases(columns, len(frame), options), frame.index,
                [heading for heading, _, _ in columns])


def is_matrix(samples: Samples) -> bool:
    if isinstance(samples, (list, tuple)):
        return not (samples and isinstance(samples[0], Mapping))
    return isinstance(samples, np.ndarray)


def states_of_rows(model: _core.Handle, rows: Rows) -> NDArray[np.uint32]:
    rows.remark_on_unknown_columns(model)
    return np.frombuffer(_core.cases_to_samples(rows.handle, model), np.uint32)


def states_of(model: _core.Handle, samples: Samples, options: dict[str, Any]) -> NDArray[np.uint32]:
    """A row of state indices for each sample, with the library's mark for a missing one."""
    if not is_matrix(samples):
        return states_of_rows(model, rows_of(samples, options))
    given = np.atleast_2d(np.asarray(samples))
    if given.dtype.kind not in "iu":
        given = np.nan_to_num(given.astype(np.float64), nan=-1)
    n_variables = _core.describe(model)[1]
    states: NDArray[np.int32] = given.astype(np.int32, order="C", copy=False)
    if given.shape[1:] != (n_variables,) or (states != given).any() or (states < -1).any():
        raise _core.InputError(f"an array of samples has rows of {n_variables} state indices, "
                               "with -1 or NaN for a missing one")
    return states.view(np.uint32)


def frame_of_states(names: Names, variables: Sequence[int], states: NDArray[Any],
                    index: Any = None) -> pandas.DataFrame:
    """A categorical column for each variable, from indices that are -1 where missing."""
    import pandas

    assert names.states is not None
    columns = [pandas.Categorical.from_codes(codes, names.states[variable])
               for variable, codes in zip(variables, states.T)]
    headings = pandas.Index(list(names.scope(variables)), tupleize_cols=False)
    return pandas.DataFrame(dict(enumerate(columns)), index).set_axis(headings, axis="columns")


# ---- Records ----

def stored_records(columns: dict[str, list[Any]]) -> Iterator[Record]:
    """The records of one model share one copy of its names."""
    known: dict[tuple[Any, ...], Names] = {}
    count = len(columns.get("status", ()))
    sizes, variables, states = (columns.get(field, [None] * count)
                                for field in ("variables", "variable_names", "state_names"))
    for row, key in enumerate(zip(sizes, map(id, variables), map(id, states))):
        if key not in known:
            known[key] = stored_names(Record(columns, row, Names((), None)))
        yield Record(columns, row, known[key])


def stacked_marginals(group: Sequence[Record]) -> pandas.DataFrame:
    """Of records that have the same columns."""
    import pandas

    first = group[0]
    headings = [heading for variable, (start, end) in zip(first.query(), first.spans("marginals"))
                for heading in first.names.headings(variable, end - start)]
    numbers = np.frombuffer(bytearray().join([record.raw("marginals")[0] for record in group]))
    return pandas.DataFrame(numbers.reshape(len(group), len(headings)),
                            [record.row for record in group], headings, copy=False)


def wide_marginals(records: Sequence[Record]) -> pandas.DataFrame:
    """A column for each state."""
    import pandas

    groups: dict[tuple[Any, ...], list[Record]] = {}
    for record in records:
        if marginals := record.raw("marginals"):
            key = id(record.names), bytes(record.raw("query") or b""), marginals[1]
            groups.setdefault(key, []).append(record)
    blocks = [stacked_marginals(group) for group in groups.values()]
    if len(blocks[0]) == len(records):
        return blocks[0]
    return pandas.concat(blocks).reindex(range(len(records)))


def frame_of_records(columns: dict[str, list[Any]], records: Sequence[Record],
                     wide: bool) -> pandas.DataFrame:
    import pandas

    parts = []
    for key in dict.fromkeys(map(key_of, columns)):
        if key in JOINED:
            continue
        if key == "marginals" and wide:
            parts.append(wide_marginals(records))
        elif key == "kept_columns":
            parts.append(pandas.DataFrame([record.value(key) or {} for record in records]))
        else:
            first = next((cell for cell in columns.get(key, ()) if cell is not None), None)
            is_plain = key not in READERS and isinstance(first, (str, int, float))
            cells = columns[key] if is_plain else [record.value(key) for record in records]
            parts.append(pandas.Series(cells, name=key))
    if not parts:
        return pandas.DataFrame(columns=["model", "case", "status"])
    return pandas.concat(parts, axis="columns")


def frame_of_result(result: _core.Handle, wide: bool) -> pandas.DataFrame:
    columns = _core.columns(result, FIELDS)
    del result  # Unless the caller keeps it, its memory is free for the frame.
    return frame_of_records(columns, list(stored_records(columns)), wide)
