"""Princeton's COS 529, assignment 1: marginals, MAP and gradients of a tree MRF in NetworkX.

Usage: tree_mrf.py GRAPH.pickle...

Each node has a unary_potential and an assignment, and each edge a binary_potential.
Loading a pickle runs code from it, so give only files that you trust.
"""

import pickle
import sys

import networkx as nx

import pgmbatch


def solve(graph: nx.Graph) -> None:
    """Puts the answers on the graph's nodes and edges."""
    result = pgmbatch.Model.from_networkx(graph).query(tasks=["mar", "map", "grad"])
    gradients = iter(result.gradients)  # those of the nodes, and then those of the edges
    for node, attributes in graph.nodes.items():
        attributes["marginal_prob"] = result.marginals[node]
        attributes["map_state"] = result.map_assignment[node]
        attributes["gradient_unary_potential"] = next(gradients)
    for attributes in graph.edges.values():
        attributes["gradient_binary_potential"] = next(gradients)


def main() -> None:
    for path in sys.argv[1:]:
        with open(path, "rb") as file:
            graph = pickle.load(file)
        solve(graph)
        print(path)
        for node, found in graph.nodes.items():
            print(f"node {node}: marginal {found['marginal_prob']}, MAP {found['map_state']}, "
                  f"gradient {found['gradient_unary_potential']}")
        for edge, found in graph.edges.items():
            print(f"edge {edge}: gradient {found['gradient_binary_potential'].tolist()}")


if __name__ == "__main__":
    main()
