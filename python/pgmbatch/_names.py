"""What a model's variables and states are called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _core
from ._arguments import Variable, text_of

State = Any  # a name, or else an index


@dataclass(frozen=True)
class Names:
    """A file of results has no names, nor numbers of states, for a model that has no names."""

    variables: Sequence[Variable]
    states: Sequence[Sequence[State]] | None

    @staticmethod
    def of_model(model: _core.Handle, labels: Mapping[str, Variable]) -> Names:
        """`labels` has the objects that some names stand for."""
        listing = _core.variables(model)
        return Names(
            tuple(index if name is None else labels.get(name, name)
                  for index, (name, _) in enumerate(listing)),
            [range(states) if isinstance(states, int) else tuple(states) for _, states in listing])

    def state(self, variable: int, index: int) -> State:
        states = self.states[variable] if self.states else ()
        return states[index] if states else index

    def assignment(self, variables: Iterable[int], states: Iterable[int]) -> dict[Variable, State]:
        """It does without `state`, whose calls would take most of the time."""
        names, state_names = self.variables, self.states
        if not state_names:
            return {names[variable]: state for variable, state in zip(variables, states)}
        return {names[variable]: own[state] if (own := state_names[variable]) else state
                for variable, state in zip(variables, states)}

    def scope(self, variables: Iterable[int]) -> tuple[Variable, ...]:
        return tuple(self.variables[variable] for variable in variables)

    def shape(self, variables: Iterable[int]) -> tuple[int, ...]:
        """Flat where it is not known."""
        sizes = tuple(len(self.states[variable]) if self.states else 0 for variable in variables)
        return sizes if all(sizes) else (-1,)

    def headings(self, variable: int, n_states: int) -> list[str]:
        """Of the columns that hold its marginal, as in the command's wide tables."""
        name = text_of(self.variables[variable])
        return [f"{name}={self.state(variable, state)}" for state in range(n_states)]
