"""toulbar2's .wcsp and .cfn files, and what toulbar2 itself makes of the files that we write."""

import json
import math
import random
import shutil
import subprocess
import unittest

from factor_formats import FORBIDDEN, FactorFormatTest, assignments, weights

WCSP = """plan#1 3 3 4 10
2 3 2
0 4 0
-2 0 1 1 3
0 2 0
1 0 10
1 1 9
2 2 1 7 -1
1 1 0 1
2 99
"""

CFN = {
    "problem": {"name": "meals", "mustbe": "<20.0"},
    "variables": {"soup": ["none", "clear", "crème"], "bread": 2, "cake": 2},
    "functions": {
        "early": {"scope": ["soup", "cake"], "costs": "pair"},
        "pair": {"scope": [0, "bread"], "costs": [0, 1.5, 20, "inf", "2", 3]},
        "rare": {"scope": ["cake", "soup"], "defaultcost": 0.5, "costs": [1, "crème", 4, 0, 1, 0]},
        "flat": {"scope": [], "costs": [7]},
    },
}
CFN_SCOPES = [(0, 2), (0, 1), (2, 0), ()]
PAIR = [0, -1.5, FORBIDDEN, FORBIDDEN, -2, -3]
CFN_TABLES = [PAIR, PAIR, [-0.5, 0, -0.5, -0.5, -0.5, -4], [-7]]


def cfn(functions, variables="a 2 b 3", bound="<10"):
    """The functions are on line 3."""
    return (f"{{problem {{name p mustbe {bound}}}\nvariables {{{variables}}}\n"
            f"functions {{{functions}}}}}\n")


class WcspTest(FactorFormatTest):
    def test_costs_become_logs_and_a_shared_table_brings_its_default(self):
        model = self.read("problem", WCSP, logs=True)
        shared = [-1, -1, 0, FORBIDDEN, -9, -1]
        self.assertEqual(model.scopes, [(), (0, 1), (2, 1), (1,)])
        self.assertEqual(model.tables, [[-4], shared, shared, [0, 0, FORBIDDEN]])

    def test_the_bound_is_compared_exactly(self):
        bound = 2**60
        model = self.read("a.wcsp", f"big 1 2 1 {bound}\n2\n1 0 {bound} 1\n0 {bound - 1}\n",
                          logs=True)
        self.assertEqual(model.tables, [[-float(bound), FORBIDDEN]])

    def test_faults_are_reported_with_their_line(self):
        head = "p 2 3 2 9\n2 3\n"
        wide = "p 40 2 1 9\n" + "2 " * 40 + "\n40 " + " ".join(map(str, range(40)))
        self.assertAllRefused("bad.wcsp", [
            (head + "1 0 0 0\n", 3, "the file ends"),
            (head + "2 0 1 -1 salldiff var 1\n", 3, "'salldiff' is not supported"),
            (wide + " -1 wsum hard 9 == 4\n", 3, "'wsum' is not supported"),
            ("p 2 3 0 9\n2 -3\n", 2, "interval variables"),
            (head + "1 2 0 0\n", 3, "variable 2"),
            (head + "1 0 0 1\n2 1\n", 4, "a state of at most 1"),
            (head + "1 0 0 1\n1 0.5\n", 4, "a whole number"),
            (head + "1 0 0 2\n1 3\n1 4\n", 5, "listed before"),
            (head + "1 0 0 -1\n", 3, "no shared table 1"),
            (head + "-2 0 1 0 0\n2 1 0 0 -1\n", 4, "other domain sizes"),
            (head + "0 0 0\n0 0 0\n0 0 0\n", 5, "the end of the file"),
        ])

    def test_a_table_beyond_the_memory_limit_is_too_large(self):
        self.write("a.wcsp", "p 2 5000 1 9\n5000 5000\n2 0 1 0 0\n")
        record = self.records("a.wcsp", "-t", "cliques", "--memory", "128M", status=1)[0]
        self.assertEqual(record["status"], "too_large")
        self.assertIn("more than the memory limit", record["message"])


class CfnTest(FactorFormatTest):
    def test_json_has_dense_sparse_shared_and_constant_tables(self):
        model = self.read("a.json", json.dumps(CFN), logs=True)
        self.assertEqual((model.scopes, model.tables), (CFN_SCOPES, CFN_TABLES))
        variables, states = self.names("a.json")
        self.assertEqual(variables, ["soup", "bread", "cake"])
        self.assertEqual(states[0], ["none", "clear", "crème"])

    def test_tags_names_and_punctuation_may_be_left_out(self):
        model = self.read("terse", """# a comment
            [[meals <20.0] [[none clear thick] 2 2]
             [[[0 x2] pair] pair [{0 1} {0 1.5 20 inf 2 3}] [[2 0] 0.5 [v1 thick 4 0 1 0]]
              [[] [7]]]]""", logs=True)
        self.assertEqual((model.scopes, model.tables), (CFN_SCOPES, CFN_TABLES))

    def test_an_unnamed_variable_among_named_ones_is_called_as_in_toulbar2(self):
        self.write("a.cfn", cfn("", variables="2 b 3"))
        self.assertEqual(self.names("a.cfn")[0], ["x0", "b"])

    def test_maximising_reverses_the_sign_but_inf_still_forbids(self):
        model = self.read("a.cfn", cfn("f {scope [b] costs [2 -5 inf]}", bound=">-5"), logs=True)
        self.assertEqual(model.tables, [[2, FORBIDDEN, FORBIDDEN]])

    def test_a_cost_that_negative_costs_can_make_up_for_is_allowed(self):
        functions = "f {scope [a] costs [-10 0]} g {scope [b] costs [0 6 7]}"
        model = self.read("a.cfn", cfn(functions, bound="<-3"), logs=True)
        self.assertEqual(model.tables, [[10, FORBIDDEN], [0, -6, FORBIDDEN]])

    def test_faults_are_reported_with_their_line(self):
        unary = "f {scope [a] costs [0 0]} "
        self.assertAllRefused("bad.cfn", [
            (cfn("", bound="10"), 1, "a bound such as"),
            (cfn("", variables="a -5"), 2, "interval variables"),
            (cfn("", variables="a 2 a 2"), 2, "declared twice"),
            (cfn("", variables='"1": 2'), 2, "'1' starts with a digit"),
            (cfn("f {scope [a b] type salldiff params {}}"), 3, "'salldiff' is not supported"),
            ("{{p <9} [2 2]\n[[[0 1] wsum [1 3]]]}", 2, "'wsum' is not supported"),
            (cfn("f {costs [0 0] scope [a]}"), 3, "the order of fields is fixed"),
            (cfn("f {scope [c] costs [0]}"), 3, "no variable 'c'"),
            (cfn("f {scope [a] costs [0 0 0]}"), 3, "3 costs, but its scope needs 2"),
            (cfn("f {scope [a] costs [0 nan]}"), 3, "finite or inf"),
            (cfn("f {scope [a] costs [0 -inf]}"), 3, "found '-inf'"),
            (cfn("f {scope [a] defaultcost 0 costs [2 1]}"), 3, "'a' has no state '2'"),
            (cfn("f {scope [a] defaultcost 0 costs [0]}"), 3, "expected a cost"),
            (cfn("f {scope [a] defaultcost 0 costs [0 1 0 2]}"), 3, "listed before"),
            (cfn("f {scope [a] costs f}"), 3, "no function with a table"),
            (cfn("g {scope [a] costs f} " + unary * 2), 3, "more than one function"),
            (cfn("g {scope [b] costs f} " + unary), 3, "other domain sizes"),
            (cfn("g {scope [a] defaultcost 1 costs f} " + unary), 3, "cannot have a default"),
            (cfn(unary)[:-3], 3, "the file ends"),
            (cfn("f {scope [a b] costs []}", "a 9999 b 9999"), 3, "of this size"),
        ])


@unittest.skipUnless(shutil.which("toulbar2"), "needs toulbar2")
class PeerTest(FactorFormatTest):
    def solve(self, name):
        """toulbar2's best assignment."""
        solution = self.dir / f"{name}.best"
        subprocess.run(["toulbar2", name, f"-w={solution.name}"], cwd=self.dir, check=True,
                       capture_output=True)
        return tuple(map(int, solution.read_text().split()))

    def test_toulbar2_finds_the_best_assignment_of_the_uai_and_lg_that_we_write(self):
        for seed in range(12):
            model = self.write_random_uai("a.uai", seed, most_arity=4)
            weight_of = dict(zip(assignments(model.cardinalities), weights(model)))
            for name in f"{seed}.uai", f"{seed}.LG":
                with self.subTest(name):
                    self.command("convert", "a.uai", name)
                    self.assertClose(weight_of[self.solve(name)], max(weight_of.values()))

    def test_we_agree_with_toulbar2_on_the_optimum_of_a_cfn(self):
        draw = random.Random(1)
        sizes = [2, 3, 4, 2]
        for number, bound in enumerate(["<-1.000", "<50.000", ">1.000", ">-50.000"]):
            functions = {
                f"f{i}": {"scope": scope, "costs": [round(draw.uniform(-3, 3), 3) for _ in
                                                    range(math.prod(sizes[v] for v in scope))]}
                for i, scope in enumerate([[1, 0], [1, 2], [3, 0, 2], [2]])}
            name = f"{number}.cfn"
            self.write(name, json.dumps({"problem": {"name": "p", "mustbe": bound},
                                         "variables": sizes, "functions": functions}))
            record = self.records(name, "-t", "map")[0]
            self.assertEqual(tuple(record["map_assignment"]), self.solve(name))


class BoundTest(FactorFormatTest):
    # Each variable costs 1 or 2, so the totals are 2, 3, 3 and 4.
    TOTALS = "t 2 2 2 {}\n2 2\n1 0 1 1\n1 2\n1 1 1 1\n1 2\n"

    def test_a_best_total_at_the_bound_is_impossible_in_every_format_that_keeps_it(self):
        self.write("m.wcsp", self.TOTALS.format(2))
        self.write("m.cfn", cfn("f {scope [a] costs [0.1 0.9]} g {scope [b] costs [0.7 0.9 0.9]}",
                                bound="<0.8"))
        self.command("convert", "m.wcsp", "m.yaml")
        self.command("convert", "m.yaml", "m.h5")
        for name in ["m.wcsp", "m.cfn", "m.yaml", "m.h5"]:
            self.assertEqual(self.records(name, "-t", "map")[0]["status"], "impossible", name)
        self.assertIn("drops the bound", self.command("convert", "m.wcsp", "m.LG").stderr)

    def test_only_totals_below_the_bound_are_maxima(self):
        self.write("m.wcsp", self.TOTALS.format(3))
        self.assertEqual(self.records("m.wcsp", "-t", "map")[0]["map_log_value"], -2)
        self.assertEqual(self.records("m.wcsp", "-t", "map", "-e", "0=1")[0]["status"],
                         "impossible")

    def test_a_shared_table_of_four_variables_needs_the_same_default(self):
        text = "s 5 2 2 100\n2 2 2 2 2\n-4 0 1 2 3 1 1\n0 0 0 0 3\n4 1 2 3 4 {} -1\n"
        self.write("m.wcsp", text.format(1))
        self.assertEqual(self.records("m.wcsp", "-t", "map")[0]["map_log_value"], -2)
        self.assertAllRefused("m.wcsp", [(text.format(7), 5, "another default cost")])

    def test_two_slashes_start_a_comment(self):
        self.write("m.cfn", cfn("f {scope [a] costs [1 2]}", variables='a [lo // cheap\n "h//i"]'))
        self.assertEqual(self.names("m.cfn")[1], [["lo", "h//i"]])


if __name__ == "__main__":
    unittest.main()
