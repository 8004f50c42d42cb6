"""MAP, marginal MAP and the best K past the treewidth, through the command."""

import itertools
import math
import random
import unittest

from harness import TWO_NODES, CommandTest
from reference import uai

BRIEFLY = ("--engine", "anytime", "--max-work", "2^33")


def planted_torus(side, seed, tip=1.01):
    """A frustrated model whose best value is known: the unary tables tip each plaquette's tie."""
    rng = random.Random(seed)
    truth = [rng.randrange(2) for _ in range(side * side)]
    factors = [([v], [tip, 1] if state == 0 else [1, tip]) for v, state in enumerate(truth)]
    for row, column in itertools.product(range(side), repeat=2):
        ring = [(row + down) % side * side + (column + right) % side
                for down, right in [(0, 0), (0, 1), (1, 1), (1, 0)]]
        weight, denied = rng.uniform(2, 9), rng.randrange(4)
        for i in range(4):  # No assignment satisfies all four, and the truth satisfies three.
            a, b = ring[i], ring[(i + 1) % 4]
            is_equal = (truth[a] == truth[b]) != (i == denied)
            factors.append(([a, b], [weight, 1, 1, weight] if is_equal else [1, weight, weight, 1]))
    return factors, truth


def dense(size, states, seed):
    rng = random.Random(seed)
    return [(list(pair), [rng.uniform(1, 9) for _ in range(states**2)])
            for pair in itertools.combinations(range(size), 2)]


def log_value(factors, states, assignment):
    def entry(scope):
        return sum(assignment[v] * states**i for i, v in enumerate(reversed(scope)))
    return math.fsum(math.log(table[entry(scope)]) for scope, table in factors)


class Maxima(CommandTest):
    def answer(self, model, *arguments, status=0):
        (record,) = self.records(self.write("model.uai", model), *arguments, status=status)
        return record

    def test_a_wide_frustrated_model_is_proven(self):
        factors, truth = planted_torus(30, 1)
        for engine in ["exact", "anytime"]:
            record = self.answer(uai([2] * 900, factors), "-t", "map", "--engine", engine)
            self.assertEqual((record["status"], record["map_assignment"]), ("ok", truth))
            self.assertClose(record["map_log_value"], log_value(factors, 2, truth))

    def test_what_cannot_be_proven_gets_a_value_a_bound_and_a_trace(self):
        factors = dense(40, 6, 2)
        record = self.answer(uai([6] * 40, factors), "-t", "map", "-e", "3=5", *BRIEFLY)
        self.assertEqual((record["status"], record["map_assignment"][3]), ("approximate", 5))
        self.assertClose(record["map_log_value"], log_value(factors, 6, record["map_assignment"]))
        self.assertGreater(record["map_log_upper"], record["map_log_value"])
        seconds, values, _, uppers = zip(*record["run"]["trace"])
        self.assertEqual(list(seconds), sorted(seconds))
        self.assertEqual([values[-1], uppers[-1]],
                         [record["map_log_value"], record["map_log_upper"]])

    def test_a_refusal_names_anytime_which_then_answers(self):
        model = uai([6] * 40, dense(40, 6, 2))
        limit = ("-t", "map", "--max-work", "2^33")
        self.assertIn("--fallback anytime", self.answer(model, *limit, status=1)["message"])
        record = self.answer(model, *limit, "--fallback", "anytime")
        self.assertEqual((record["status"], record["run"]["engine"]), ("approximate", "anytime"))

    def test_the_marginal_map_value_is_that_of_its_assignment(self):
        factors = dense(30, 3, 3)
        query = ",".join(map(str, range(27)))
        record = self.answer(uai([3] * 30, factors), "-t", "mmap", "--query", query, *BRIEFLY)
        terms = [math.exp(log_value(factors, 3, record["mmap_assignment"] + list(hidden)) - 700)
                 for hidden in itertools.product(range(3), repeat=3)]
        self.assertClose(record["mmap_log_value"], 700 + math.log(sum(terms)))
        self.assertGreaterEqual(record["mmap_log_upper"], record["mmap_log_value"])

    def test_a_value_that_cannot_be_summed_is_absent(self):
        record = self.answer(uai([6] * 40, dense(40, 6, 2)), "-t", "mmap", "--query", "0", *BRIEFLY)
        self.assertEqual((record["status"], len(record["mmap_assignment"])), ("approximate", 1))
        self.assertNotIn("mmap_log_value", record)
        self.assertIn("has no value", record["message"])

    def test_top_lists_the_best_first(self):
        factors = dense(6, 3, 4)
        ranked = sorted(itertools.product(range(3), repeat=6),
                        key=lambda states: -log_value(factors, 3, states))[:7]
        record = self.answer(uai([3] * 6, factors), "-t", "map", "--top", "7")
        self.assertEqual(record["top_assignments"], list(map(list, ranked)))
        self.assertClose(record["top_log_values"], [log_value(factors, 3, row) for row in ranked])
        self.assertEqual(record["map_assignment"], record["top_assignments"][0])

    def test_top_of_a_wide_model(self):
        factors, truth = planted_torus(24, 5, tip=2)
        record = self.answer(uai([2] * 576, factors), "-t", "map", "--top", "4")
        self.assertEqual(record["top_assignments"][0], truth)
        self.assertEqual(len(set(map(tuple, record["top_assignments"]))), 4)
        flips = [log_value(factors, 2, truth[:v] + [1 - truth[v]] + truth[v + 1:])
                 for v in range(0, 576, 7)]
        self.assertGreaterEqual(record["top_log_values"][3], sorted(flips)[-3] - 1e-6)

    def test_top_stops_at_the_last_possible_assignment(self):
        record = self.answer(TWO_NODES, "-t", "map", "--top", "9", "-e", "0=1")
        self.assertEqual(record["top_assignments"], [[1, 1], [1, 0]])

    def test_resuming_with_a_longer_top_solves_again(self):
        path = self.write("model.uai", TWO_NODES)
        for count in [1, 3]:
            self.command(path, "-t", "map", "--top", str(count), "--resume", "-o", "top.jsonl")
            table = self.command("merge", "top.jsonl", "--format", "csv").stdout
            self.assertEqual(table.count("top_log_value"), count)

    def test_a_wide_table_has_columns_for_each_rank(self):
        path = self.write("model.uai", TWO_NODES)
        table = self.command(path, "-t", "map", "--top", "2", "-e", "0=1", "--wide",
                             "--format", "csv").stdout
        row = dict(zip(*(line.split(",") for line in table.splitlines())))
        self.assertEqual([row[f"top_assignment:{rank}:1"] for rank in range(2)], ["1", "0"])
        self.assertEqual(row["top_log_value:0"], row["map_log_value"])

    def test_top_needs_an_exact_map(self):
        path = self.write("model.uai", TWO_NODES)
        for arguments in [("-t", "mar"), ("-t", "map", "--engine", "anytime")]:
            self.assertIn("--top", self.command(path, "--top", "2", *arguments, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
