"""Models from the objects of NetworkX, pyAgrum and pgmpy, none of which is imported."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arguments import text_of

if TYPE_CHECKING:
    from ._model import Model


# ---- NetworkX ----

def json_of(attributes: Mapping[Any, Any], wanted: str, **more: Any) -> str:
    """Other attributes may hold any object. Misspelt potentials go along, to be refused."""
    kept = {key: value for key, value in attributes.items() if re.search(wanted, str(key), re.I)}
    return json.dumps(kept | more, default=lambda value: np.asarray(value).tolist())


def read_networkx(graph: Any) -> _core.Handle:
    """Through node-link JSON, so that a graph means just what its file would.

    Each node and edge has a line of its own, and so a message's line number tells which it is.
    """
    ids = {node: int(node) if isinstance(node, Integral) else text_of(node) for node in graph}
    nodes = [json_of(attributes, "potential|^assignment$|^state_names$", id=ids[node])
             for node, attributes in graph.nodes(data=True)]
    edges = [json_of(attributes, "potential", source=ids[source], target=ids[target])
             for source, target, attributes in graph.edges(data=True)]
    kind = f'"directed": {json.dumps(graph.is_directed())}, ' \
           f'"multigraph": {json.dumps(graph.is_multigraph())}'
    text = "".join(["{", kind, ', "graph": ', json_of(graph.graph, "^K$|^name$"),
                    ', "nodes": [\n', ",\n".join(nodes),
                    '], "edges": [\n', ",\n".join(edges), "]}"])
    try:
        return _core.from_bytes(text.encode(), "graph", {"format": "nodelink"})
    except _core.InputError as error:
        places = ["graph", *(f"node {node!r}" for node in graph),
                  *(f"edge {edge!r}" for edge in graph.edges())]
        message = re.sub(r"^graph:(\d+)", lambda line: places[min(int(line[1]), len(places)) - 1],
                         str(error))
        raise _core.InputError(message) from None


# ---- pyAgrum ----

def add_pyagrum(model: Model, network: Any) -> Model:
    is_bayesian = hasattr(network, "cpt") and not hasattr(network, "utility")
    if not is_bayesian and not hasattr(network, "factors"):
        raise TypeError(f"expected a BayesNet or a MarkovRandomField, not {type(network).__name__}")
    nodes = sorted(network.nodes())
    for node in nodes:
        variable = network.variable(node)
        model.add_variable(variable.name(), variable.labels())
    for table in map(network.cpt if is_bayesian else network.factor,
                     nodes if is_bayesian else network.factors()):
        # The first variable, which is a conditional table's child, has the last axis.
        scope = [table.variable(axis).name() for axis in reversed(range(table.nbrDim()))]
        model.add_factor(scope, table.toarray(), conditional=is_bayesian)
    return model


# ---- pgmpy ----

def add_pgmpy(model: Model, network: Any) -> Model:
    is_bayesian = hasattr(network, "get_cpds")
    factors = network.get_cpds() if is_bayesian else getattr(network, "factors", None)
    if factors is None or not all(hasattr(factor, "cardinality") for factor in factors):
        raise TypeError("expected a discrete Bayesian network, Markov network or factor graph, "
                        f"not {type(network).__name__}")
    # A variable's own conditional table has the last word on the order of its states.
    states = {variable: list(factor.state_names[variable])
              for factor in reversed(factors) for variable in factor.variables}
    if is_bayesian:
        states = {factor.variable: list(factor.state_names[factor.variable]) for factor in factors}
    # The nodes of a factor graph include its factors.
    for variable in (node for node in network.nodes() if not hasattr(node, "cardinality")):
        if variable not in states:
            raise _core.InputError(f"variable {variable!r} has no table")
        names = states[variable]
        model.add_variable(variable, len(names) if names == list(range(len(names))) else names)
    for factor in factors:
        table = in_order_of(states, factor)
        if is_bayesian:
            model.add_factor([*factor.variables[1:], factor.variable], np.moveaxis(table, 0, -1),
                             conditional=True)
        else:
            model.add_factor(factor.variables, table)
    return model


def in_order_of(states: Mapping[Any, list[Any]], factor: Any) -> Any:
    """Its table. Each of pgmpy's factors may list a variable's states in an order of its own."""
    table = np.asarray(factor.values)
    for axis, variable in enumerate(factor.variables):
        own, wanted = list(factor.state_names[variable]), states[variable]
        if own == wanted or own == list(range(len(wanted))):
            continue
        if set(own) != set(wanted):
            raise _core.InputError(f"variable {variable!r} has the states {wanted} in one table, "
                                   f"and {own} in another")
        table = table.take([own.index(state) for state in wanted], axis)
    return table
