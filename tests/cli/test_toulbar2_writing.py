"""The files of costs that we write, and arithmetic cost functions, as toulbar2 solves them."""

import json
import math
import re
import shutil
import subprocess
import unittest

from factor_formats import FORBIDDEN, FactorFormatTest, assignments, weights

# Each keyword, its parameters, and the cost of (x, y) by toulbar2's manual; None is forbidden.
ARITHMETIC = [
    (">=", [1, 2], lambda x, y: max(y + 1 - x, 0) if y + 1 - x <= 2 else None),
    (">", [-1, 1], lambda x, y: max(y - x, 0) if y - x <= 1 else None),
    ("<=", [-1, 2], lambda x, y: max(x + 1 - y, 0) if x + 1 - y <= 2 else None),
    ("<", [1, 0], lambda x, y: 0 if x <= y else None),
    ("=", [1, 1], lambda x, y: abs(y + 1 - x) if abs(y + 1 - x) <= 1 else None),
    ("disj", [1, 2, 7], lambda x, y: 0 if x >= y + 2 or y >= x + 1 else 7),
    ("sdisj", [1, 2, 2, 3, 5, 6], lambda x, y: None if x > 2 or y > 3 or (
        x < 2 and y < 3 and not (x >= y + 2 or y >= x + 1)) else 5 * (x == 2) + 6 * (y == 3)),
]

SHARED = """variables: [2, 3, 2, 3]
factors:
  - {scope: [0, 1], log_table: &t [-1.5, 2.25, -.inf, 0, -3, 0.5]}
  - {scope: [2, 3], log_table: *t}
  - {scope: [0, 1, 2, 3], log_default: 0, tuples: [[0, 1, 0, 1, -4], [1, 2, 0, 1, 0.25]]}
  - {scope: [], log_table: -1}
"""
SHARED_BEST = 0.5 + 2.25 + 0.25 - 1


def arithmetic_wcsp(keyword, parameters):
    return f"p 2 5 1 100\n4 5\n2 0 1 -1 {keyword} {' '.join(map(str, parameters))}\n"


class CostTest(FactorFormatTest):
    def test_arithmetic_functions_in_both_formats(self):
        for keyword, parameters, cost in ARITHMETIC:
            wanted = [FORBIDDEN if cost(*s) is None else -cost(*s) for s in assignments([4, 5])]
            cfn = json.dumps({"problem": {"name": "p", "mustbe": "<100"}, "variables": [4, 5],
                              "functions": {"f": {"scope": [0, 1], "type": keyword,
                                                  "params": parameters}}})
            for name, text in ("a.wcsp", arithmetic_wcsp(keyword, parameters)), ("a.cfn", cfn):
                with self.subTest(keyword + name):
                    self.assertEqual(self.read(name, text, logs=True).tables, [wanted])

    def test_malformed_arithmetic_functions(self):
        self.assertAllRefused("bad.wcsp", [
            (arithmetic_wcsp(">=", [1, 0.5]), 3, "a whole number"),
            (arithmetic_wcsp("disj", [1, 1, -1]), 3, "not negative"),
            ("p 1 2 1 9\n2\n1 0 -1 >= 1 1\n", 3, "needs 2 variables")])

    def test_whole_costs_and_their_bound_are_kept_without_a_note(self):
        self.write("a.wcsp", "p 2 2 2 5\n2 2\n1 0 3 1\n1 4\n1 1 1 1\n1 2\n")
        for name in "b.wcsp", "b.cfn":
            self.assertEqual(self.command("convert", "a.wcsp", name).stderr, "")
            self.assertEqual(self.records(name, "-t", "map")[0]["map_log_value"], -4)
            self.assertEqual(self.records(name, "-t", "map", "-e", "1=1")[0]["status"],
                             "impossible")


@unittest.skipUnless(shutil.which("toulbar2"), "needs toulbar2")
class PeerTest(FactorFormatTest):
    def optimum(self, name):
        """The least cost by toulbar2, or None."""
        done = subprocess.run(["toulbar2", name], cwd=self.dir, check=True, capture_output=True,
                              text=True)
        found = re.search(r"^Optimum: (\S+)", done.stdout, re.M)
        return found and float(found[1])

    def best_log(self, source, name):
        """toulbar2's optimum, read as the note of the conversion says."""
        note = self.command("convert", source, name).stderr
        found = re.search(r"log value is (\S+) - cost / (\w+)", note)
        offset, scale = map(float, found.groups()) if found else (0, 1)
        return offset - self.optimum(name) / scale

    def test_random_models(self):
        for seed in range(10):
            model = self.write_random_uai("a.uai", seed, most_arity=4)
            for name in "a.wcsp", "a.cfn":
                with self.subTest(f"{seed} {name}"):
                    # Seven tables, each rounded to nine decimals.
                    self.assertClose(self.best_log("a.uai", name), math.log(max(weights(model))),
                                     4e-9)

    def test_shared_sparse_and_constant_tables(self):
        self.write("a.yaml", SHARED)
        for name in "a.wcsp", "a.cfn":
            self.assertClose(self.best_log("a.yaml", name), SHARED_BEST)

    def test_names_that_toulbar2_would_split(self):
        self.write("a.yaml", 'variables: {"a b": ["<5", "5-12", "x/y"]}\n'
                   'factors: [{scope: ["a b"], table: [1, 3, 2]}]')
        self.assertClose(self.best_log("a.yaml", "a.cfn"), math.log(3))

    def test_maxsat(self):
        self.write("a.uai", "MARKOV 3 2 2 2 2 2 0 1 2 1 2 4 0.5 3 0 1 4 2 1 0.25 0.5")
        self.assertClose(self.best_log("a.uai", "a.wcnf"), math.log(1.5))

    def test_it_gives_each_arithmetic_function_the_same_costs(self):
        for keyword, parameters, cost in ARITHMETIC:
            for x, y in (0, 0), (1, 3), (2, 1), (3, 1):
                text = arithmetic_wcsp(keyword, parameters).replace("5 1 100", "5 3 100")
                self.write("a.wcsp", f"{text}1 0 100 1\n{x} 0\n1 1 100 1\n{y} 0\n")
                self.assertEqual(self.optimum("a.wcsp"), cost(x, y), (keyword, x, y))


if __name__ == "__main__":
    unittest.main()
