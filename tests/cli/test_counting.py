"""Models that are too wide to contract, and whose zeros let a search count them."""

import itertools
import math
import unittest

from harness import CommandTest


def uai(cardinalities, factors):
    lines = [["MARKOV"], [len(cardinalities)], cardinalities, [len(factors)]]
    lines += [[len(scope), *scope] for scope, _ in factors]
    lines += [[len(table), *table] for _, table in factors]
    return "".join(" ".join(map(str, line)) + "\n" for line in lines)


def different(a, b, n_states):
    return [a, b], [int(i != j) for i in range(n_states) for j in range(n_states)]


def latin_squares(n):
    cells = itertools.combinations(range(n * n), 2)
    pairs = [(a, b) for a, b in cells if a // n == b // n or a % n == b % n]
    return uai([n] * (n * n), [different(a, b, n) for a, b in pairs])


def at_most_one(weights):
    """At most one of the variables is 1, by a table for each pair."""
    pairs = itertools.combinations(range(len(weights)), 2)
    factors = [(pair, [1, 1, 1, 0]) for pair in pairs]
    factors += [([v], [1, w]) for v, w in enumerate(weights)]
    return uai([2] * len(weights), factors)


def grid(n, corner):
    pairs = [(v, v + 1) for v in range(n * n) if (v + 1) % n]
    pairs += [(v, v + n) for v in range(n * n - n)]
    factors = [(pair, [2, 1, 1, corner if pair == (0, 1) else 3]) for pair in pairs]
    return uai([2] * (n * n), factors)


class Counting(CommandTest):
    def test_latin_squares(self):
        """There are 161,280 of order 5, and the marginals follow by symmetry."""
        self.write("a.uai", latin_squares(5))
        (record,) = self.records("a.uai", "-t", "pr,mar", "-e", "0=2", "--memory", "32M")
        self.assertEqual(record["status"], "ok")
        self.assertClose(record["log_z"], math.log(161280 / 5))
        self.assertClose(record["marginals"][1], [0.25, 0.25, 0, 0.25, 0.25])
        self.assertClose(record["marginals"][6][2], 0.25)

    def test_a_record_has_the_work_of_its_search(self):
        """A count has to read each of the four entries of each table, at the least."""
        self.write("a.uai", at_most_one([1] * 120))
        for engine in "exact", "anytime":
            (record,) = self.records("a.uai", "-t", "pr", "--engine", engine)
            self.assertEqual(record["status"], "ok")
            self.assertGreater(record["run"]["work"], 4 * math.comb(120, 2))
            self.assertIsNone(record["run"].get("width"))

    def test_weights_of_any_size_on_a_clique(self):
        weights = [1e300 * (v + 1) for v in range(120)]
        self.write("a.uai", at_most_one(weights))
        (record,) = self.records("a.uai", "-t", "pr")
        self.assertClose(record["log_z"], math.log(1e300) + math.log(7260))
        (record,) = self.records("a.uai", "-t", "mar", "--query", "119,0")
        self.assertClose(record["marginals"], [[1 - p, p] for p in (120 / 7260, 1 / 7260)])

    def test_a_contradiction_that_takes_search_is_impossible(self):
        """Five pigeons have four holes, beside a clique that no contraction can take."""
        pigeons = [different(a, b, 4) for a, b in itertools.combinations(range(5), 2)]
        clique = [(pair, [1, 1, 1, 0]) for pair in itertools.combinations(range(5, 105), 2)]
        self.write("a.uai", uai([4] * 5 + [2] * 100, pigeons + clique))
        (record,) = self.records("a.uai", "-t", "pr")
        self.assertEqual(record["status"], "impossible")

    def test_threads_change_no_digit(self):
        self.write("a.uai", latin_squares(5))
        one, two = (self.records("a.uai", "-e", "0=2,7=1,13=0", "-j", n)[0] for n in ("1", "2"))
        self.assertEqual((one["log_z"], one["marginals"]), (two["log_z"], two["marginals"]))

    def test_a_refusal_says_whether_a_search_was_tried(self):
        for corner in (0, 3):
            self.write("a.uai", grid(40, corner))
            (record,) = self.records("a.uai", "-t", "pr", "--max-work", "2^31", status=1)
            self.assertEqual(record["status"], "too_large")
            self.assertEqual("a search did not finish" in record["message"], corner == 0)

    def test_a_search_obeys_the_timeout(self):
        self.write("a.uai", latin_squares(9))
        limits = ["--timeout", "0.05", "--max-work", "2^60"]
        (record,) = self.records("a.uai", "-t", "pr", *limits, status=1)
        self.assertEqual(record["status"], "timeout")


if __name__ == "__main__":
    unittest.main()
