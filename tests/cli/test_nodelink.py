"""NetworkX's node-link JSON."""

import json
import math
import unittest

from factor_formats import FactorFormatTest, assignments, weights

try:
    import networkx
except ImportError:
    networkx = None

WIDE = [[1, 2, 3], [4, 5, 6]]


def graph(first=0, second=1, ends=None, key="edges", **more):
    """Nodes of two and three states. The edge runs from the second; its rows are the first's."""
    source, target = ends or (second, first)
    edge = {"target": target, "binary_potential": WIDE, "source": source, "weight": math.nan}
    return {key: [edge],
            "nodes": [{"id": first, "unary_potential": [1, 0.5]},
                      {"id": second, "unary_potential": [7, 8, 9]}], **more}


def text(node='"unary_potential": [1, 2]', edge='"binary_potential": [[1, 2], [3, 4]]', top=""):
    """The node is on line 3, the edge on line 4, and the rest on line 5."""
    return ('{"nodes": [\n{"id": 0, "unary_potential": [1, 2]},\n'
            f'{{"id": 1, {node}}}],\n"edges": [{{"source": 0, "target": 1, {edge}}}]\n{top}}}')


class ReadingTest(FactorFormatTest):
    def load(self, document):
        return self.read("a.json", json.dumps(document))

    def test_rows_belong_to_the_first_node_whatever_the_ids_are(self):
        for first, second, names in [(0, 1, None), (5, 20, ["5", "20"]), ("z", "é😀", ["z", "é😀"]),
                                     ([0, 1], [0, "a"], ["0_1", "0_a"]), (9, "a", ["9", "a"])]:
            for key in "edges", "links":
                with self.subTest(first=first, key=key):
                    model = self.load(graph(first, second, key=key))
                    self.assertEqual(model.scopes, [(0,), (1,), (0, 1)])
                    self.assertEqual(model.tables, [[1, 0.5], [7, 8, 9], [1, 2, 3, 4, 5, 6]])
                    self.assertEqual(self.names("a.json")[0], names)

    def test_a_lower_number_owns_the_rows_even_if_it_is_listed_later(self):
        for ids in (2, 10), ("2", "10"):
            document = graph(*ids)
            document["nodes"].reverse()
            model = self.load(document)
            self.assertEqual((model.cardinalities, model.scopes[2]), ([3, 2], (1, 0)))

    def test_the_ends_of_old_links_are_positions(self):
        for first, second in ("a", "b"), (10, 20):
            self.assertEqual(self.load(graph(first, second, (0, 1), "links")).scopes[2], (0, 1))
        without_ids = graph(key="links")
        for node in without_ids["nodes"]:
            del node["id"]
        self.assertEqual(self.load(without_ids).scopes[2], (0, 1))

    def test_a_node_without_a_potential_takes_its_states_from_an_edge_or_from_k(self):
        document = {**graph(), "nodes": [{"id": 0}, {"id": 1}]}
        self.assertEqual(self.load(document).cardinalities, [2, 3])
        document = {"graph": {"K": 2}, "nodes": [{"unary_potential": [1, 2]}, {}], "edges": []}
        self.assertEqual(weights(self.load(document)), [1, 1, 2, 2])

    def test_an_assignment_is_a_sample_and_not_evidence(self):
        document = graph()
        document["nodes"][0].update(state_names=["no", "yes"], assignment="yes")
        document["nodes"][1].update(assignment=2.0)
        self.assertEqual(self.load(document).samples, [(1, 2)])
        self.assertFalse(self.records("a.json")[0].get("evidence"))

    def test_parallel_edges_of_a_multigraph_multiply(self):
        document = graph(multigraph=True)
        document["edges"] *= 2
        self.assertEqual(weights(self.load(document))[-1], 0.5 * 9 * 6 * 6)

    def test_other_json_is_skipped_in_a_directory_but_broken_json_is_not(self):
        self.write("d/model.json", text())
        mention = "unary_potential"
        others = [[1, "two"], {"nodes": 3, "edges": {mention: 1}},
                  {"nodes": [mention], "links": [[1, 1]]},
                  {"nodes": [{"id": mention, "assignment": "x"}], "graph": {"K": "many"}}]
        for number, other in enumerate(others):
            self.write(f"d/other{number}.json", json.dumps(other))
        self.assertEqual([r["model"] for r in self.records("d")], ["d/model.json"])
        self.write("d/broken.json", '{"a": [1,\n2')
        self.assertIn("broken.json:2: ", self.records("d", status=1)[0]["message"])

    def test_the_two_lists_of_edges_may_differ_in_white_space(self):
        links = '[{"source":0,\r\n"target":1,"binary_potential":[[1,2],[3,4]]}]'
        self.write("one.json", text())
        self.write("both.json", text(top=f', "links": {links}'))
        self.assertEqual(weights(self.model("both.json")), weights(self.model("one.json")))

    def test_faults_are_reported_with_their_line(self):
        square = '"binary_potential": [[1, 2], [3, 4]]'
        self.assertAllRefused("bad.json", [
            (text(node='"unary_potential": [1, -2]'), 3, "not negative"),
            (text(node='"unary_potential": [1, NaN]'), 3, "'NaN'"),
            (text(node='"unary_potential": [1, 1e-400]'), 3, "range of a double"),
            (text(node='"unary_potential": "[1. 2.]"'), 3, "tolist()"),
            (text(node='"unary potential": [1, 2]'), 3, "has 'unary potential', but no"),
            (text(node='"assignment": 2'), 3, "not a state from 0 to 1"),
            (text(node='"state_names": ["a"], "unary_potential": [1, 2]'), 3, "1 state_names"),
            (text(node='"id": 0'), 3, "two nodes have the id '0'"),
            (text(node='"a": 1}, {"id": 2'), 3, "how many states"),
            (text(edge='"weight": 1'), 4, "no binary_potential"),
            (text(edge='"binary_potential": [[1, 2], [3]]'), 4, "the first has 2"),
            (text(edge='"binary_potential": [[1, 2, 3, 4]]'), 4, "needs 2 rows"),
            (text(edge=f'{square}, "target": 2'), 4, "target '2' is not among the nodes"),
            (text(edge=f'{square}, "target": 0'), 4, "twice in its scope"),
            (text(edge=f'{square}}}, {{"source": 1, "target": 0, {square}'), 4, "no multigraph"),
            (text(top=', "links": []'), 5, "'edges' and 'links' differ"),
            (text(top=', "graph": {"K": 3}'), 2, "but K is 3"),
            (text(top=', "adjacency": []'), 5, "node_link_data"),
            (text(top='"graph": {}'), 5, "expected ',' or '}'"),
            (text(top=', "deep": ' + "[" * 100000), 5, "nested deeper"),
        ])


class WritingTest(FactorFormatTest):
    def test_random_pairwise_models_keep_their_weights(self):
        for seed in range(12):
            model = self.write_random_uai("a.uai", seed, most_arity=2)
            self.command("convert", "a.uai", "a.json")
            self.assertClose(weights(self.model("a.json")), weights(model), 1e-14)

    def test_ids_names_samples_and_bits_survive(self):
        for first, second in (0, 1), ("0", "1"), (20, 3), ('a"\\\n', "é"):
            nodes = [{"id": first, "state_names": ["no", "sí"], "unary_potential": [5e-324, 1e308],
                      "assignment": [1, None]},
                     {"id": second, "unary_potential": [0.1, 1 / 3], "assignment": [0, 1]}]
            source, target = (second, first) if first == 20 else (first, second)
            edges = [{"source": source, "target": target, "binary_potential": [[1, 2], [3, 4]]}]
            document = {"directed": False, "multigraph": False, "graph": {"name": "g", "K": 2},
                        "nodes": nodes, "edges": edges, "links": edges}
            self.write("a.json", json.dumps(document))
            self.command("convert", "a.json", "b.json")
            self.assertEqual(json.loads((self.dir / "b.json").read_text()), document)

    def test_what_a_graph_cannot_hold_is_refused(self):
        for model, cause in [("3\n1 1 1\n1\n3 0 1 2\n1\n1\n", "factor 0 has 3 variables"),
                             ("1\n1\n2\n1 0\n1 0\n1\n1e-200\n1\n1e-200\n", "range of a double")]:
            self.write("a.uai", "MARKOV\n" + model)
            self.assertIn(cause, self.command("convert", "a.uai", "a.json", status=1).stderr)
            self.assertFalse((self.dir / "a.json").exists())

    @unittest.skipUnless(networkx, "needs networkx")
    def test_networkx_means_the_same_and_saves_what_we_read(self):
        for seed in range(6):
            model = self.write_random_uai("a.uai", seed, most_arity=2)
            done = self.command("convert", "a.uai", "-", "--to", "nodelink")
            loaded = networkx.node_link_graph(json.loads(done.stdout))
            self.assertClose([
                math.prod(table[s[v]] for v, table in loaded.nodes(data="unary_potential"))
                * math.prod(table[s[min(u, v)]][s[max(u, v)]]
                            for u, v, table in loaded.edges(data="binary_potential"))
                for s in assignments(model.cardinalities)], weights(model), 1e-14)
            saved = self.read("b.json", json.dumps(networkx.node_link_data(loaded)))
            self.assertClose(weights(saved), weights(model), 1e-14)


if __name__ == "__main__":
    unittest.main()
