"""A user's own clique tree, and max-marginals over several variables, against the textbook."""

import itertools
import json
import math
import random
import unittest

from harness import DATASETS, CommandTest
from reference import Model, uai

LAWN = DATASETS / "lawn.yaml"
CHAIN = uai([2] * 4, [([v, v + 1], [1, 2, 3, 4]) for v in range(3)])


def random_skeleton(rng):
    """Each clique takes some variables of an earlier one, and perhaps a new one."""
    cliques, edges, n_variables = [[0, 1]], [], 2
    for index in range(1, rng.randint(1, 7)):
        parent = rng.choice([0, rng.randrange(index)])
        kept = rng.sample(cliques[parent], rng.randint(0, min(2, len(cliques[parent]))))
        n_new = 1 if not kept else rng.randint(0, 1)
        cliques.append(kept + [n_variables] * n_new)
        n_variables += n_new
        edges.append([index, parent])
    place = rng.sample(range(len(cliques)), len(cliques))
    shuffled = [cliques[place.index(at)] for at in range(len(cliques))]
    return n_variables, shuffled, [[place[a], place[b]] for a, b in edges]


def random_model(rng, n_variables, cliques):
    cardinalities = [rng.randint(1, 3) for _ in range(n_variables)]
    scopes = [rng.sample(clique, rng.randint(0, len(clique))) for clique in cliques * 2]
    sizes = [math.prod(cardinalities[v] for v in scope) for scope in scopes]
    # The first entry is never zero, so that Z is not.
    tables = [[1] + [rng.choice([0, 1, 2, 3, 5, 7]) for _ in range(size - 1)] for size in sizes]
    return uai(cardinalities, list(zip(scopes, tables)))


def logs(table):
    return [math.log(value) if value else None for value in table]


class Textbook:
    """Calibration as the course teaches it: search for the first ready pair, and send."""

    def __init__(self, model, cliques, edges, evidence, combine):
        self.model, self.cliques, self.evidence, self.combine = model, cliques, evidence, combine
        self.arcs = sorted([(a, b) for a, b in edges] + [(b, a) for a, b in edges])
        self.homes = [next(c for c, clique in enumerate(cliques) if set(scope) <= set(clique))
                      for scope in model.scopes]
        self.messages = {}
        while len(self.messages) < len(self.arcs):
            sender, receiver = next(filter(self.is_ready, self.arcs))
            separator = [v for v in cliques[sender] if v in cliques[receiver]]
            incoming = [arc for arc in self.incoming(sender) if arc[0] != receiver]
            self.messages[sender, receiver] = separator, self.table(sender, incoming, separator)

    def incoming(self, clique):
        return [arc for arc in self.arcs if arc[1] == clique]

    def is_ready(self, arc):
        return arc not in self.messages and all(
            other in self.messages for other in self.incoming(arc[0]) if other[0] != arc[1])

    def table(self, clique, arcs, scope):
        model, variables = self.model, self.cliques[clique]
        factors = [pair for pair, home in zip(zip(model.scopes, model.tables), self.homes)
                   if home == clique] + [self.messages[arc] for arc in arcs]
        terms = [[0] for _ in range(math.prod(model.cardinalities[v] for v in scope))]
        for choice in itertools.product(*(range(model.cardinalities[v]) for v in variables)):
            states = dict(zip(variables, choice))
            if all(states.get(v, state) == state for v, state in self.evidence.items()):
                product = math.prod(table[model.entry(over, states)] for over, table in factors)
                terms[model.entry(scope, states)].append(product)
        return [self.combine(entry) for entry in terms]


def normalised(table):
    return [value / sum(table) for value in table]


class Calibration(CommandTest):
    def check_tree(self, tree, book, show):
        self.assertEqual(tree["messages"], [list(arc) for arc in book.messages])
        self.assertEqual(tree["message_scopes"], [scope for scope, _ in book.messages.values()])
        self.assertClose(tree["message_tables"], [show(t) for _, t in book.messages.values()])
        self.assertEqual([clique["scope"] for clique in tree["cliques"]], book.cliques)
        for c, (clique, scope) in enumerate(zip(tree["cliques"], book.cliques)):
            self.assertEqual(clique["factors"], [f for f, h in enumerate(book.homes) if h == c])
            self.assertClose(clique["log_potential"], logs(book.table(c, [], scope)))
            self.assertClose(clique["belief"], show(book.table(c, book.incoming(c), scope)))

    def test_random_trees_agree_with_the_textbook(self):
        for seed in range(60):
            rng = random.Random(seed)
            n_variables, cliques, edges = random_skeleton(rng)
            path = self.write("model.uai", random_model(rng, n_variables, cliques))
            self.write("tree.yaml", json.dumps({"cliques": cliques, "edges": edges}))
            observed = rng.randrange(n_variables)
            engine = ["exact", "brute"][seed % 2]
            (record,) = self.records(path, "-t", "cliques,maxcliques", "--clique-tree", "tree.yaml",
                                     "-e", f"{observed}=0", "--engine", engine)
            with self.subTest(seed=seed):
                problem = Model(path), cliques, edges, {observed: 0}
                self.check_tree(record["clique_tree"], Textbook(*problem, sum), normalised)
                self.check_tree(record["max_clique_tree"], Textbook(*problem, max), logs)

    def test_names_and_chosen_factors(self):
        self.write("tree.yaml", "cliques: [[wet, Rain, sprinkler], [rain, sprinkler, cloudy], "
                   "[cloudy]]\nedges: [[0, 1], [1, 0], [2, 1]]\nfactors: [[], [], [0]]\n")
        (record,) = self.records(LAWN, "-t", "cliques", "--clique-tree", "tree.yaml")
        cliques = record["clique_tree"]["cliques"]
        self.assertEqual([clique["factors"] for clique in cliques], [[3], [1, 2], [0]])
        self.assertEqual(cliques[0]["scope"], [3, 2, 1])

    def test_a_large_star_whose_products_leave_the_range_of_a_double(self):
        size = 5000
        model = uai([2] * (size + 1), [([0, v], [1, 1, 1, 3]) for v in range(1, size + 1)])
        tree = {"cliques": [[0]] + [[0, v] for v in range(1, size + 1)],
                "edges": [[0, c] for c in range(1, size + 1)]}
        self.write("tree.yaml", json.dumps(tree))
        (record,) = self.records(self.write("star.uai", model), "-t", "cliques,maxcliques",
                                 "--clique-tree", "tree.yaml")
        self.assertClose(record["clique_tree"]["message_tables"][-2], [0, 1])
        self.assertClose(record["max_clique_tree"]["message_tables"][-2],
                         [0, (size - 1) * math.log(3)])

    def test_another_tree_is_not_resumed(self):
        for cliques in [[0, 1, 2], [2, 3]], [[0, 1], [1, 2, 3]]:
            self.write("tree.yaml", json.dumps({"cliques": cliques, "edges": [[0, 1]]}))
            self.command(self.write("chain.uai", CHAIN), "-t", "cliques", "--clique-tree",
                         "tree.yaml", "-o", "out.jsonl", "--resume")
            tree = json.loads((self.dir / "out.jsonl").read_text())["clique_tree"]
            self.assertEqual([clique["scope"] for clique in tree["cliques"]], cliques)


class Refusals(CommandTest):
    def test_each_fault_is_named(self):
        pairs = "cliques: [[0, 1], [1, 2], [2, 3]]\n"
        path = pairs + "edges: [[0, 1], [1, 2]]\n"
        for text, cause in [
            (pairs + "edges: [[0, 2], [2, 1]]",
             "running intersection.*variable 1 is in cliques 0 and 1, but not in clique 2"),
            (pairs + "edges: [[0, 1]]", "variable 2 is in cliques 1 and 2, which no path joins"),
            (pairs + "edges: [[0, 1], [1, 2], [2, 0]]", "closes a cycle"),
            (pairs + "edges: [[1, 2], [2, 3]]", "cliques 2 and 3, but they count from 0 to 2"),
            (pairs + "edges: [[1, 1]]", "clique 1 to itself"),
            (pairs + "edges: [[0, 1, 0]]", ":2: expected an edge"),
            ("cliques: [[0, 1], [2, 3]]\nedges: [[0, 1]]", "factor 1, over 1, 2, is covered by no"),
            ("cliques: [[0, 1, 2, 3], []]", "no path joins cliques 0 and 1"),
            ("cliques: [[0, 1, 2, 3, 1]]", "lists variable 1 twice"),
            ("cliques: [[0, 1, 2, 4]]", ":1: the model has no variable '4'"),
            (path + "factors: [[1], [], []]", "factor 1, .* clique 0, which lacks variable 2"),
            (path + "factors: [[0, 0], [], []]", "factor 0 is given to clique 0 and again"),
            (path + "factors: [[3], [], []]", "has factor 3, but the model has 3"),
            (path + "factors: [[0]]", ":3: expected a list of factors for each clique"),
            ("nodes: [[0]]", ":1: unknown key 'nodes'"),
            ("cliques: []", "from 1 to"),
            ("", "empty"),
        ]:
            self.write("tree.yaml", text)
            (record,) = self.records(self.write("chain.uai", CHAIN), "-t", "cliques",
                                     "--clique-tree", "tree.yaml", status=1)
            self.assertRegex(record["message"], "^tree.yaml.*" + cause)

    def test_it_needs_a_task_with_cliques(self):
        done = self.command(LAWN, "--clique-tree", DATASETS / "lawn_cliques.yaml", status=2)
        self.assertIn("cliques and maxcliques", done.stderr)


class MaxJoint(CommandTest):
    def test_random_models_agree_with_enumeration(self):
        for seed in range(30):
            rng = random.Random(seed)
            n_variables, cliques, _ = random_skeleton(rng)
            path = self.write("model.uai", random_model(rng, n_variables, cliques))
            model = Model(path)
            query = rng.sample(range(n_variables), rng.randint(1, min(3, n_variables)))
            observed = rng.randrange(n_variables)
            best = [0] * math.prod(model.cardinalities[v] for v in query)
            for states, weight in model.weights().items():
                entry = model.entry(query, states)
                best[entry] = max(best[entry], weight * (states[observed] == 0))
            for engine in "exact", "brute":
                (record,) = self.records(path, "-t", "maxjoint", "-e", f"{observed}=0", "--query",
                                         ",".join(map(str, query)), "--engine", engine)
                self.assertClose(record["max_joint"], logs(best))
                self.assertEqual(record["joint_shape"], [model.cardinalities[v] for v in query])


if __name__ == "__main__":
    unittest.main()
