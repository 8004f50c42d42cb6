"""Models from NetworkX, pyAgrum and pgmpy, against those libraries' own answers."""

from typing import Any

import networkx as nx
import numpy as np
import pytest
from support import close

import pgmbatch

TABLE = np.array([[1, 2, 3], [4, 5, 7]])


@pytest.mark.parametrize("rows, columns", [(0, 1), (3, 10), (np.int64(0), np.int64(1))])
def test_the_lower_node_has_the_rows(rows: Any, columns: Any) -> None:
    graph = nx.Graph(drawing=object())
    graph.add_node(columns, unary_potential=np.array([1, 1, 2]), colour=object())
    graph.add_edge(columns, rows, binary_potential=TABLE)
    result = pgmbatch.Model.from_networkx(graph).query({rows: 1})
    close(result.marginals[columns], np.array([4, 5, 14]) / 23)


@pytest.mark.parametrize("rows, columns", [("b", "a"), ((1, 0), (0, 1))])
def test_otherwise_the_first_node_has_the_rows(rows: Any, columns: Any) -> None:
    graph = nx.Graph()
    graph.add_node(rows, state_names=["low", "high"])
    graph.add_edge(columns, rows, binary_potential=TABLE)
    result = pgmbatch.Model.from_networkx(graph).query(tasks="map")
    assert result.map_assignment == {rows: "high", columns: 2}


def test_a_fault_names_its_node_or_edge() -> None:
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, [1, 1], "unary_potential")
    nx.set_edge_attributes(graph, np.eye(2), "binary_potential")
    graph.edges[1, 2]["binary_potential"] = TABLE
    with pytest.raises(pgmbatch.InputError, match=r"^edge \(1, 2\): this binary_potential needs 2"):
        pgmbatch.Model.from_networkx(graph)
    graph.nodes[2]["unary_potential"] = [1, -1, 1]
    with pytest.raises(pgmbatch.InputError, match="^node 2: "):
        pgmbatch.Model.from_networkx(graph)


@pytest.mark.parametrize("is_bayesian", [True, False])
def test_pyagrum(is_bayesian: bool) -> None:
    gum = pytest.importorskip("pyagrum")
    if is_bayesian:
        network = gum.fastBN("d{x|y}<-a[3]->b[4]->c[2]<-d;a->c")
        inference = gum.LazyPropagation(network)
    else:
        network = gum.fastMRF("d{x|y}--a[3]--b[4];c[2]--b;c--d")
        inference = gum.ShaferShenoyMRFInference(network)
    inference.setEvidence({"c": 1})
    model = pgmbatch.Model.from_pyagrum(network)
    assert model.states("d") == ("x", "y")
    for name, found in model.query({"c": 1}).marginals.items():
        close(found, inference.posterior(name).toarray())


def test_pgmpy_bayesian_network() -> None:
    models = pytest.importorskip("pgmpy.models")
    from pgmpy.inference import VariableElimination

    network = models.DiscreteBayesianNetwork([("b", "c"), ("a", "c"), ("c", "d")])
    network.get_random_cpds(n_states={"a": 2, "b": 3, "c": 4, "d": 2}, inplace=True)
    result = pgmbatch.Model.from_pgmpy(network).query({"d": 1})
    for name in "abc":
        close(result.marginals[name], VariableElimination(network).query([name], {"d": 1}).values)


@pytest.mark.parametrize("kind", ["DiscreteMarkovNetwork", "FactorGraph"])
def test_pgmpy_factors_with_states_in_two_orders(kind: str) -> None:
    models = pytest.importorskip("pgmpy.models")
    from pgmpy.factors.discrete import DiscreteFactor

    pair = DiscreteFactor(["a", "b"], [2, 3], TABLE, {"a": ["x", "y"], "b": [0, 1, 2]})
    single = DiscreteFactor(["a"], [2], [10, 1], {"a": ["y", "x"]})
    if kind == "FactorGraph":
        network = models.FactorGraph([("a", pair), ("b", pair), ("a", single)])
    else:
        network = (getattr(models, kind, None) or models.MarkovNetwork)([("a", "b")])
    network.add_factors(pair, single)
    result = pgmbatch.Model.from_pgmpy(network).query(tasks="mar,map")
    close(result.marginals["a"], np.array([6, 160]) / 166)
    assert result.map_assignment == {"a": "y", "b": 2}
