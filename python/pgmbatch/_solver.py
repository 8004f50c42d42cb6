"""Asking the same of a model for one case after another, or for a table of them."""

from __future__ import annotations

import os
from array import array
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import (Evidence, Path, Tasks, Variable, Variables, remark, solver_options,
                         split_evidence, task_names, text_of, variable_indices)
from ._frames import (Rows, Samples, Table, column_options, frame_of_records, frame_of_states,
                      rows_of, states_of)
from ._records import FIELDS, Record
from ._result import Result

if TYPE_CHECKING:
    import pandas

    from ._model import Model

OUTCOME = {key: FIELDS[key] for key in ("status", "message")}
PREDICTED_TASKS = {"pr", "mar", "map", "mmap"}


class Skeleton(NamedTuple):
    """A clique tree of your own, without its tables, for the tasks cliques and maxcliques.

    Each clique lists its variables, and each edge the positions of two cliques. `factors` may list
    the positions of each clique's factors; any other goes to the first clique that covers it.
    """

    cliques: Sequence[Iterable[Variable]]
    edges: Iterable[Iterable[int]]
    factors: Sequence[Iterable[int]] | None = None


class Scores(NamedTuple):
    """How predictions fared. `confusion` has a row for each truth and a column for each guess."""

    accuracy: float
    log_loss: float
    brier: float
    n_scored: int
    n_without_truth: int
    n_unanswered: int
    confusion: pandas.DataFrame


def new_skeleton(model: _core.Handle, given: Skeleton | Path) -> _core.Handle:
    if isinstance(given, (str, os.PathLike)):
        return _core.read_skeleton(model, os.fsencode(given))
    factors = [()] * len(given.cliques) if given.factors is None else given.factors
    cliques = [(variable_indices(model, variables), array("I", list(own)))
               for variables, own in zip(given.cliques, factors, strict=True)]
    edges = array("I", chain.from_iterable((first, second) for first, second in given.edges))
    return _core.new_skeleton(model, cliques, edges)


class Solver:
    """A model as it is now, what to ask of it, and the plans found so far. Threads may share it.

    tasks: any of pr, mar, map, maxmar, joint, maxjoint, mmap, sample, grad, cliques and maxcliques,
        as in pgm-batch-tasks(5).
    query: the variables of marginals, joints and mmap; by default all.
    samples: for grad, as Model.add_samples takes them; by default the model's own.
    skeleton: for cliques and maxcliques, a Skeleton or the path of one in YAML.

    The other options are those of pgm-batch-run(1):
    engine, fallback: exact, brute, bp, wmb or anytime; the second is for what is too large.
    do: a state to set, by intervention, for each of some variables of a Bayesian network.
    target: a variable whose value in a case is the truth to predict, and no evidence.
    top: with map, how many of the best assignments to list.
    n_draws, seed: of sample. The same seed draws the same samples.
    ibound, max_iterations, damping: of wmb and bp.
    n_threads, memory_bytes, max_work, timeout_seconds: by default every CPU, three quarters of the
        memory, 2**40 multiply-adds, and no limit of time.
    """

    def __init__(self, model: Model, tasks: Tasks = "mar", query: Variables | None = None, *,
                 samples: Samples | None = None, skeleton: Skeleton | Path | None = None,
                 **options: Any) -> None:
        self._model, self._names = model._handle, model._names
        self._tasks = task_names(tasks)
        self._target = options.get("target")
        self._query = variable_indices(self._model, () if query is None else query)
        settings = solver_options(tasks=self._tasks, **options)
        settings["query"] = self._query or None
        if samples is not None:
            # The library borrows them, and the user's own array could change.
            settings["samples"] = states_of(self._model, samples, {}).copy()
        if skeleton is not None:
            settings["skeleton"] = new_skeleton(self._model, skeleton)
        self._handle = _core.new_solver(self._model, settings)
        self._factor_shapes = None
        if "grad" in self._tasks:
            self._factor_shapes = [self._names.shape(scope) for scope in _core.scopes(self._model)]

    def __repr__(self) -> str:
        return f"<pgmbatch.Solver of {', '.join(self._tasks)}>"

    def _ask(self, evidence: Evidence | None, only_plans: bool) -> Result:
        observations, likelihoods = split_evidence(self._model, evidence)
        answer, _ = _core.query(self._handle, self._model, observations, likelihoods, only_plans)
        return Result(Record(_core.columns(answer, FIELDS), 0, self._names, self._factor_shapes))

    def query(self, evidence: Evidence | None = None) -> Result:
        """Answers one case, or raises the Error that says why it has no answer.

        The evidence gives each of some variables a state; a set of states; a list, array or dict
        with a likelihood for each state; a text such as "a|b", "!a" or "0.8:0.2"; or None or NaN
        for nothing.
        """
        return self._ask(evidence, only_plans=False)

    def plan(self, evidence: Evidence | None = None) -> Result:
        """Predicts the status, width, work and memory_bytes of a query, and infers nothing."""
        return self._ask(evidence, only_plans=True)

    # ---- Tables of cases ----

    def _ask_rows(self, cases: Table, options: dict[str, Any]) -> tuple[Rows, _core.Handle, str]:
        rows = rows_of(cases, column_options(**options))
        answers, status = _core.query_rows(self._handle, rows.handle)
        rows.remark_on_unknown_columns(self._model)
        return rows, answers, status

    def records(self, cases: Table, *, wide: bool = False, **columns: Any) -> pandas.DataFrame:
        """Answers each row, and gives all of its record, as read_results would.

        The cases are a DataFrame, a mapping of columns or the path of a spreadsheet, with a column
        for each observed variable. A cell is any evidence that query takes. The options for other
        columns are id_column, ignore_columns, ignore_unknown_columns, keep_columns, missing and
        encoding, as in pgm-batch-run(1).
        """
        rows, answers, _ = self._ask_rows(cases, columns)
        fields = _core.columns(answers, FIELDS)
        records = [Record(fields, row, self._names, self._factor_shapes)
                   for row in range(rows.count)]
        frame = frame_of_records(fields, records, wide)
        return frame if rows.index is None else frame.set_axis(rows.index)

    def predict(self, cases: Table, **columns: Any) -> pandas.DataFrame:
        """Answers each row, with the arguments of records, and gives a DataFrame with their index.

        The task mar gives a column such as "lung=yes" for each state of the query; map or mmap a
        categorical column for each variable; and pr the column log_z. A row without an answer gets
        NaN, and a Remark says why.
        """
        import pandas

        if not PREDICTED_TASKS.issuperset(self._tasks) or {"map", "mmap"}.issubset(self._tasks):
            raise _core.InputError("predict takes the tasks pr, mar and either map or mmap; "
                                   "records takes any")
        if "keep_columns" in columns:
            raise _core.InputError("predict keeps the index, so join its frame to yours; "
                                   "records takes keep_columns")
        rows, answers, status = self._ask_rows(cases, columns)
        self._remark_on_observed_query(rows)
        remark_on_failures(rows, answers, status)
        parts = [self._prediction(task, rows, answers) for task in dict.fromkeys(self._tasks)]
        return parts[0] if len(parts) == 1 else pandas.concat(parts, axis="columns")

    def _queried(self) -> Sequence[int]:
        if self._target is None:
            return self._query or range(len(self._names.variables))
        target = variable_indices(self._model, [self._target])
        return self._query if target[0] in self._query else self._query + target

    def _prediction(self, task: str, rows: Rows, answers: _core.Handle) -> pandas.DataFrame:
        import pandas

        def lines(quantity: int, dtype: type, length: int) -> NDArray[Any]:
            content = _core.lines(answers, quantity, dtype is np.float64)
            if content:
                return np.frombuffer(content, dtype).reshape(rows.count, length)
            return np.full((rows.count, length), np.nan if dtype is np.float64 else -1, dtype)

        names, queried = self._names, self._queried()
        if task == "pr":
            return pandas.DataFrame(lines(_core.PGMB_LOG_Z, np.float64, 1), rows.index, ["log_z"])
        if task == "mar":
            headings = [heading for variable in queried
                        for heading in names.headings(variable, *names.shape([variable]))]
            marginals = lines(_core.PGMB_MARGINALS, np.float64, len(headings))
            return pandas.DataFrame(marginals, rows.index, headings, copy=False)
        if task == "map":
            states = lines(_core.PGMB_MAP_ASSIGNMENT, np.int32, len(names.variables))[:, queried]
        else:
            states = lines(_core.PGMB_MMAP_ASSIGNMENT, np.int32, len(queried))
        return frame_of_states(names, queried, states, rows.index)

    def _remark_on_observed_query(self, rows: Rows) -> None:
        headings = {heading.strip().lower() for heading in rows.headings}
        target = text_of(self._target).lower()
        for name in map(text_of, self._names.scope(self._query)):
            if name.lower() in headings - {target}:
                remark(f"{name!r} is queried, but its column is evidence, which gives the answer "
                       "away; to predict it, use target")

    def score(self, cases: Table, **columns: Any) -> Scores:
        """Predicts the target in each row, and scores that against the target's own column."""
        import pandas

        if self._target is None:
            raise _core.InputError("scores need a target")
        rows, answers, status = self._ask_rows(cases, columns)
        remark_on_failures(rows, answers, status)
        variable, n_states = _core.variable_named(self._model, text_of(self._target))
        means, counts = _core.scores(answers, n_states)
        states = [self._names.state(variable, state) for state in range(n_states)]
        confusion = np.frombuffer(counts, np.intp).reshape(n_states, n_states)
        return Scores(*means, pandas.DataFrame(confusion, pandas.Index(states, name="truth"),
                                               pandas.Index(states, name="prediction")))


def remark_on_failures(rows: Rows, answers: _core.Handle, status: str) -> None:
    if status == "ok":
        return
    outcomes = _core.columns(answers, OUTCOME)
    statuses = outcomes["status"]
    if "approximate" in statuses:
        remark(f"{statuses.count('approximate')} of {rows.count} rows have approximate answers")
    failed = [row for row, status in enumerate(statuses) if status not in ("ok", "approximate")]
    if failed:
        first = failed[0]
        cause = outcomes["message"][first] if "message" in outcomes else None
        remark(f"{len(failed)} of {rows.count} rows have no answer; the first is "
               f"{first if rows.index is None else rows.index[first]}: {cause or statuses[first]}")
