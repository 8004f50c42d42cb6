"""Reads a UAI file and enumerates its assignments, independently of the command."""

import itertools
import math
from pathlib import Path


def uai(cardinalities, factors):
    """The text of a Markov network, from (scope, table) pairs."""
    rows = [["MARKOV"], [len(cardinalities)], cardinalities, [len(factors)]]
    rows += [[len(scope), *scope] for scope, _ in factors]
    rows += [[len(table), *table] for _, table in factors]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


class Model:
    def __init__(self, path):
        self.kind, *words = Path(path).read_text().split()
        tokens = iter(words)

        def take_list(kind):
            return [kind(next(tokens)) for _ in range(int(next(tokens)))]

        self.cardinalities = take_list(int)
        self.scopes = [tuple(take_list(int)) for _ in range(int(next(tokens)))]
        self.tables = [take_list(float) for _ in self.scopes]
        beside = Path(f"{path}.samples")
        lines = beside.read_text().splitlines() if beside.exists() else []
        self.samples = [tuple(int(s) if s.isdigit() else None for s in x.split()) for x in lines]

    def edges(self):
        return [scope for scope in self.scopes if len(scope) == 2]

    def entry(self, scope, states):
        index = 0
        for variable in scope:
            index = index * self.cardinalities[variable] + states[variable]
        return index

    def weights(self):
        """The product of the tables at every assignment."""
        factors = list(zip(self.scopes, self.tables))
        return {
            states: math.prod(table[self.entry(scope, states)] for scope, table in factors)
            for states in itertools.product(*map(range, self.cardinalities))
        }

    def distribution(self):
        """The probability of every assignment."""
        weights = self.weights()
        total = sum(weights.values())
        return {states: weight / total for states, weight in weights.items()}

    def marginal(self, scope, distribution=None):
        """A flat table over the scope, of the model's distribution or of another."""
        table = [0] * math.prod(self.cardinalities[variable] for variable in scope)
        for states, p in (distribution or self.distribution()).items():
            table[self.entry(scope, states)] += p
        return table
