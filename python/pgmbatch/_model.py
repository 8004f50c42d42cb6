"""A factor graph: building it, looking at it, saving it and asking it."""

from __future__ import annotations

import operator
import os
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _other_libraries
from ._arguments import (Evidence, Integers, Path, Reals, Tasks, Variable, Variables, listed, reals,
                         remark, split_evidence, text_of, variable_indices)
from ._frames import (Samples, Table, column_options, frame_of_states, states_of,
                      take_column_options)
from ._names import Names, State
from ._result import Result
from ._solver import Scores, Solver

if TYPE_CHECKING:
    import pandas


class Factor(NamedTuple):
    """A read-only view of a table, with an axis for each variable of the scope.

    A conditional table is for the last variable, given the others.
    """

    scope: tuple[Variable, ...]
    table: Reals
    conditional: bool
    log: bool


class Factors(Sequence[Factor]):
    """A model's factors. A sparse or noisy-max factor gets its full table when it is looked at."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __len__(self) -> int:
        return _core.describe(self._model._handle)[2]

    @overload
    def __getitem__(self, index: int) -> Factor: ...

    @overload
    def __getitem__(self, index: slice) -> list[Factor]: ...

    def __getitem__(self, index: int | slice) -> Factor | list[Factor]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        names = self._model._names
        scope, table, conditional, log = _core.factor(self._model._handle, range(len(self))[index])
        if table is None:
            raise _core.TooLargeError(f"the full table of factor {index} is too large to make")
        return Factor(names.scope(scope), np.frombuffer(table).reshape(names.shape(scope)),
                      conditional, log)

    def __repr__(self) -> str:
        return f"<{len(self)} factors>"


class Model:
    """Discrete variables and factors over them; perhaps also evidence cases and samples.

    Model() is empty. It can be pickled and copied, and threads may query it at once. Adding to it
    leaves alone the solvers, results and arrays that it gave before.
    """

    def __init__(self, name: str | None = None) -> None:
        self._adopt(_core.new_model(), {})
        self.name = name

    def _adopt(self, handle: _core.Handle, labels: Mapping[str, Variable]) -> None:
        self._handle = handle
        self._labels = dict(labels)  # the objects that some names stand for
        self._last_solver: tuple[Any, Solver] | None = None

    @classmethod
    def _of(cls, handle: _core.Handle, labels: Mapping[str, Variable] = {}) -> Model:
        model = cls.__new__(cls)
        model._adopt(handle, labels)
        return model

    def __getstate__(self) -> tuple[bytes, dict[str, Variable]]:
        return _core.to_bytes(self._handle, {})[0], self._labels

    def __setstate__(self, state: tuple[bytes, dict[str, Variable]]) -> None:
        self._adopt(_core.from_bytes(state[0], None, {}), state[1])

    def __repr__(self) -> str:
        name, *counts = _core.describe(self._handle)
        parts = [f"{count} {noun}{'' if count == 1 else 's'}"
                 for count, noun in zip(counts, ("variable", "factor", "case", "sample"))
                 if count > 0 or noun == "variable"]
        return f"<pgmbatch.Model{f' {name!r}' if name else ''}: {', '.join(parts)}>"

    # ---- From other libraries ----

    @classmethod
    def from_networkx(cls, graph: Any) -> Model:
        """From a graph with a unary_potential on its nodes and a binary_potential on its edges.

        The rows of the latter belong to the lower node, or unless both are numbers, to the one that
        was added first. A node may also have state_names, and an assignment as a sample. The nodes
        are the variables; the factors are the nodes' potentials, and then the edges'.
        """
        labels = {text_of(node): node for node in graph}
        return cls._of(_other_libraries.read_networkx(graph), labels)

    @classmethod
    def from_pyagrum(cls, network: Any) -> Model:
        """From a BayesNet or a MarkovRandomField."""
        return _other_libraries.add_pyagrum(cls(), network)

    @classmethod
    def from_pgmpy(cls, network: Any) -> Model:
        """From a discrete Bayesian network, Markov network or factor graph."""
        return _other_libraries.add_pgmpy(cls(), network)

    # ---- Files ----

    @classmethod
    def from_bytes(cls, data: bytes, format: str | None = None, *, encoding: str | None = None,
                   factors_multiply: bool = False) -> Model:
        """From the content of a file, with the options of read."""
        options = {"format": format, "encoding": encoding, "factors_multiply": factors_multiply}
        return cls._of(_core.from_bytes(bytes(data), None, options))

    def to_bytes(self, format: str = "hdf5", *, factors_multiply: bool = False) -> bytes:
        """The content of a file in a format of pgm-batch-formats(5), such as "bif" or "uai.gz"."""
        options = {"format": format, "factors_multiply": factors_multiply}
        data, note = _core.to_bytes(self._handle, options)
        remark(note)
        return data

    def write(self, path: Path, format: str | None = None, *, force: bool = False,
              factors_multiply: bool = False) -> None:
        """Saves it, by default in the format of the suffix. A Remark tells of names that are lost.

        Cases and samples that the format cannot hold go in files beside it. If such a file is there
        and says something else, only `force` changes it.
        """
        options = {"format": format, "force": force, "factors_multiply": factors_multiply}
        remark(_core.write_model(self._handle, os.fsencode(path), options))

    # ---- Looking ----

    @cached_property
    def _names(self) -> Names:
        return Names.of_model(self._handle, self._labels)

    @property
    def name(self) -> str | None:
        """What the model is called, in the formats that keep that."""
        return _core.describe(self._handle)[0]

    @name.setter
    def name(self, name: str | None) -> None:
        self._change(_core.set_name, name)

    @property
    def variables(self) -> Sequence[Variable]:
        """Their names, or else their indices."""
        return self._names.variables

    def states(self, variable: Variable) -> Sequence[State]:
        """Their names, or else their indices."""
        states = _core.states(self._handle, text_of(variable))
        return tuple(range(states) if isinstance(states, int) else states)

    @property
    def factors(self) -> Sequence[Factor]:
        """In the order in which they were added."""
        return Factors(self)

    @property
    def scopes(self) -> list[tuple[Variable, ...]]:
        """Of every factor, even one whose full table is too large to make."""
        return [self._names.scope(scope) for scope in _core.scopes(self._handle)]

    @property
    def cases(self) -> list[dict[Variable, Any]]:
        """The evidence that it holds, or that lay beside its file. No query applies it unasked."""
        names = self._names
        return [{names.variables[variable]:
                 np.frombuffer(value) if isinstance(value, bytes) else names.state(variable, value)
                 for variable, value in case} for case in _core.cases(self._handle)]

    @property
    def samples(self) -> Integers:
        """A row of state indices for each sample that it holds, with -1 for a missing one."""
        _, n_variables, _, _, count = _core.describe(self._handle)
        states = np.frombuffer(_core.samples(self._handle), np.int32)
        return states.astype(np.int64).reshape(count, n_variables)

    # ---- Building ----

    def _change(self, function: Callable[..., None], *arguments: Any) -> None:
        self._last_solver = None
        try:
            function(self._handle, *arguments)
        except BufferError:  # A solver or an array uses the model, and keeps the original.
            self._handle = _core.from_bytes(_core.to_bytes(self._handle, {})[0], None, {})
            function(self._handle, *arguments)

    def add_variable(self, name: Variable | None, states: int | Iterable[State]) -> None:
        """Appends a variable with these states, or with so many that have no names.

        Either every variable has a name, or each is given None and goes by its index.
        """
        text = None if name is None else text_of(name)
        if isinstance(states, str):
            raise TypeError(f"states must be a number or a list of names, not {states!r}")
        if isinstance(states, Iterable):
            self._change(_core.add_variable, text, [text_of(state) for state in states])
        else:
            self._change(_core.add_variable, text, max(operator.index(states), 0))
        if text is not None and not isinstance(name, str):
            self._labels[text] = name
        self.__dict__.pop("_names", None)

    def add_factor(self, scope: Variables, table: ArrayLike, *, conditional: bool = False,
                   log: bool = False) -> None:
        """Appends a copy of a table, which has an axis for each variable of the scope, or is flat.

        A conditional table is for the last variable, given the others, and must sum to within 1% of
        1 along its last axis. With `log`, the table holds logs.
        """
        found = [_core.variable_named(self._handle, text_of(name)) for name in listed(scope)]
        shape, entries = tuple(count for _, count in found), reals(table)
        if entries.ndim > 1 and entries.shape != shape:
            raise _core.InputError(f"the table has the shape {entries.shape}, "
                                   f"but its scope needs {shape}")
        indices = array("I", [index for index, _ in found])
        self._change(_core.add_factor, indices, entries, conditional, log)

    def share_factor(self, original: int, scope: Variables) -> None:
        """Appends a factor with the table of the one at that position. Learning can tie them."""
        position = range(len(self.factors))[original]
        self._change(_core.share_factor, position, variable_indices(self._handle, scope))

    def add_sparse_factor(self, scope: Variables, default: float,
                          entries: Mapping[tuple[State, ...], float], *, log: bool = False) -> None:
        """Appends a factor that is `default` but for these tuples of states, of any length."""
        variables = listed(scope)
        tuples = array("I", [_core.observe(self._handle, text_of(variable), text_of(state))[1]
                             for states in entries
                             for variable, state in zip(variables, states, strict=True)])
        self._change(_core.add_sparse_factor, variable_indices(self._handle, variables), default,
                     tuples, reals(list(entries.values())), log)

    def add_noisy_max(self, scope: Variables, effects: ArrayLike, *, minimum: bool = False) -> None:
        """Appends a noisy-max for the last variable of the scope, or a noisy-min.

        `effects` has a distribution of that variable for each state of each parent in turn, and
        then one for the leak.
        """
        self._change(_core.add_noisy_max, variable_indices(self._handle, scope), reals(effects),
                     minimum)

    def add_case(self, evidence: Evidence) -> None:
        """Appends evidence, as query takes it, to be saved with the model."""
        self._change(_core.add_case, *split_evidence(self._handle, evidence))

    def add_samples(self, samples: Samples, **columns: Any) -> None:
        """Appends samples, for grad and learn.

        They are a table as Solver.records takes it, with its options, or an array with a row of
        state indices for each, where -1 or NaN is a missing value.
        """
        self._change(_core.add_samples, states_of(self._handle, samples, column_options(**columns)))

    # ---- Asking ----

    def _solver(self, tasks: Tasks, query: Variables | None, options: dict[str, Any]) -> Solver:
        """Keeps the last, with its plans, unless one of its options is a value that can change."""
        arguments = listed(tasks), None if query is None else listed(query)
        last = self._last_solver
        is_plain = all(isinstance(value, (str, int, float)) for value in options.values())
        if is_plain and last and last[0] == (arguments, options):
            return last[1]
        solver = Solver(self, tasks if isinstance(tasks, str) else arguments[0], arguments[1],
                        **options)
        if is_plain and "skeleton" not in options and "samples" not in options:
            self._last_solver = (arguments, options), solver
        return solver

    def query(self, evidence: Evidence | None = None, tasks: Tasks = "mar",
              query: Variables | None = None, **options: Any) -> Result:
        """Answers one case. Solver lists the options, and Solver.query the kinds of evidence."""
        return self._solver(tasks, query, options).query(evidence)

    def plan(self, evidence: Evidence | None = None, tasks: Tasks = "mar",
             query: Variables | None = None, **options: Any) -> Result:
        """Predicts the status, width, work and memory_bytes of that query, and infers nothing."""
        return self._solver(tasks, query, options).plan(evidence)

    def predict(self, cases: Table, query: Variables | None = None, tasks: Tasks = "mar",
                **options: Any) -> pandas.DataFrame:
        """Gives each row's marginals, in columns such as "lung=yes". See Solver.predict."""
        columns = take_column_options(options)
        return self._solver(tasks, query, options).predict(cases, **columns)

    def score(self, cases: Table, target: Variable, **options: Any) -> Scores:
        """Predicts the target from the other columns, and scores that against its own."""
        columns = take_column_options(options)
        return Solver(self, target=target, **options).score(cases, **columns)

    def sample(self, n_draws: int, evidence: Evidence | None = None, *, seed: int = 0,
               **options: Any) -> pandas.DataFrame:
        """Draws from the posterior: a row each, and a categorical column for each variable."""
        if n_draws < 1:
            raise _core.InputError("n_draws must be at least 1")
        states = self.query(evidence, "sample", n_draws=n_draws, seed=seed, **options).samples
        return frame_of_states(self._names, range(len(self.variables)), states)


def read(path: Path, format: str | None = None, *, encoding: str | None = None,
         factors_multiply: bool = False, memory_bytes: int | None = None) -> Model:
    """Reads a model, with the cases and samples that it holds or that lie beside it.

    The format, any of pgm-batch-formats(5), is detected unless given. The file may be compressed,
    or inside an archive. factors_multiply says that an OpenGM file holds potentials, not energies.
    """
    options = {"format": format, "encoding": encoding, "factors_multiply": factors_multiply,
               "memory_bytes": memory_bytes}
    try:
        return Model._of(_core.read_model(os.fsencode(path), options))
    except _core.InputError:
        if _core.open_bundle(os.fsencode(path)) is None:
            raise
    raise _core.InputError(f"{os.fspath(path)}: this is a bundle of models; use read_bundle")
