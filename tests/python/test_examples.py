"""The examples, the README and the guide run as printed."""

import doctest
import json
import pickle
import re
import runpy
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from support import DATASETS, SHARED, TOP, close

needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="there is no ../shared")


def run_example(name: str, path: Path) -> str:
    return subprocess.check_output([sys.executable, "-B", TOP / "examples" / name, path], text=True)


def test_the_tree_of_two_nodes(tmp_path: Path) -> None:
    graph = nx.Graph(K=2)
    graph.add_node(0, unary_potential=np.array([2, 2]), assignment=0)
    graph.add_node(1, unary_potential=np.array([1, 5]), assignment=1)
    graph.add_edge(0, 1, binary_potential=np.array([[4, 1], [1, 3]]))
    (tmp_path / "graph.pickle").write_bytes(pickle.dumps(graph))
    printed = run_example("tree_mrf.py", tmp_path / "graph.pickle")
    assert "node 0: marginal [0.36 0.64], MAP 1, gradient [ 0.32 -0.32]" in printed


@needs_shared
def test_a_tree_of_the_course() -> None:
    stem = SHARED / "cases/cos529/test_graph_01.nodelink"
    data = json.loads(Path(f"{stem}.json").read_text())
    expected = json.loads(Path(f"{stem}.expected.json").read_text())
    graph = nx.node_link_graph(data | {"links": data["edges"]})
    runpy.run_path(str(TOP / "examples/tree_mrf.py"))["solve"](graph)
    nodes, edges = graph.nodes.values(), graph.edges.values()
    close([node["marginal_prob"] for node in nodes], expected["marginals"])
    assert [node["map_state"] for node in nodes] == expected["map_assignment"]
    close([node["gradient_unary_potential"] for node in nodes], expected["gradients"][:len(nodes)])
    close([edge["gradient_binary_potential"].ravel() for edge in edges],
          expected["gradients"][len(nodes):])


@needs_shared
def test_pa4() -> None:
    printed = run_example("pa4.py", SHARED / "cases/pa4/PA4Sample.mat")
    assert printed.count(": agrees\n") == 8


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_a_page(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "datasets").symlink_to(DATASETS)
    monkeypatch.chdir(tmp_path)
    text = "\n".join(re.findall(r"^```pycon\n(.*?)^```", (TOP / page).read_text(), re.M | re.S))
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    outcome = runner.run(examples)
    assert outcome.attempted > 0 and outcome.failed == 0
