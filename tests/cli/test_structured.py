"""Sparse and noisy-max factors: huge ones against closed forms, and the formats that hold them."""

import json
import math
import unittest

from harness import CommandTest

ALARM = """variables:
  smoke: [no, yes]
  heat: [low, mid, high]
  alarm: [off, on]
factors:
  - {variable: smoke, table: [0.5, 0.5]}
  - {variable: heat, table: [0.5, 0.25, 0.25]}
  - variable: alarm
    given: [smoke, heat]
    noisy_max:
      - [[1, 0], [0.5, 0.5]]
      - [[1, 0], [0.75, 0.25], [0.25, 0.75]]
    leak: [0.9, 0.1]
"""
ALARM_OFF = 0.9 * (0.5 + 0.5 * 0.5) * (0.5 + 0.25 * 0.75 + 0.25 * 0.25)

PAIRS = """variables: {a: [x, y], b: [x, y], c: [x, y]}
factors:
  - {scope: [a, b], default: 1, tuples: &t [[y, x, 3], [x, x, 0]]}
  - {scope: [b, c], default: 1, tuples: *t}
"""


def words(*items):
    return " ".join(map(str, items)) + "\n"


def clause(n):
    """Some variable must be 1, which costs 2 for the last variable and 5 for the others."""
    return (words("clause", n, 2, n + 1, 10**6) + words(*[2] * n) + words(n, *range(n), 0, 1)
            + words(*[0] * n, 10**6)
            + "".join(words(1, v, 0, 1, 1, 2 if v == n - 1 else 5) for v in range(n)))


def noisy_or(n):
    """Each parent is present with probability 0.01, and then causes the child with 0.5."""
    states = '<state id="present"/><state id="absent"/>'
    roots = "".join(f'<cpt id="p{i}">{states}<probabilities>0.01 0.99</probabilities></cpt>\n'
                    for i in range(n))
    return (f'<smile version="1.0" id="n"><nodes>\n{roots}<noisymax id="child">{states}'
            f'<parents>{" ".join(f"p{i}" for i in range(n))}</parents>'
            f'<strengths>{"0 1 " * n}</strengths>'
            f'<parameters>{"0.5 0.5 0 1 " * n}0.1 0.9</parameters></noisymax></nodes></smile>\n')


class HugeFactorTest(CommandTest):
    def check_clause(self, name, n):
        [record] = self.records(name, "-t", "pr,mar,map", "--memory", "64M")
        z = (1 + math.exp(-5)) ** (n - 1) * (1 + math.exp(-2)) - 1
        self.assertClose(record["log_z"], math.log(z))
        self.assertEqual(len(record["marginals"]), n)
        self.assertClose(record["marginals"][0][1], (z + 1) / (1 + math.exp(5)) / z)
        self.assertEqual(record["map_assignment"], [0] * (n - 1) + [1])
        self.assertClose(record["map_log_value"], -2)

    def check_noisy_or(self, name, n):
        [record] = self.records(name, "-t", "pr,mar", "-e", "child=present", "--memory", "64M")
        present = 1 - 0.9 * 0.995 ** n
        self.assertClose(record["log_z"], math.log(present))
        self.assertEqual(len(record["marginals"]), n + 1)
        self.assertClose(record["marginals"][0][0], 0.01 * (1 - 0.45 * 0.995 ** (n - 1)) / present)

    def test_a_clause_of_a_thousand_variables_in_each_format_that_holds_it(self):
        self.write("m.wcsp", clause(1000))
        self.check_clause("m.wcsp", 1000)
        for name in ["m.yaml", "m.h5"]:
            self.command("convert", "m.wcsp", name)
            self.check_clause(name, 1000)

    def test_a_hurried_anytime_gives_the_true_value_of_its_assignment(self):
        n = 40
        listed = [{(0,) * n: 2, (0,) * (n - 1) + (1,): 0, (1,) * n: 3},
                  {(0,) * (n - 1) + (1,): 0}, {(0,) * n: 5}]
        factors = [{"scope": list(range(n)), "default": 1,
                    "tuples": [[*states, entry] for states, entry in tuples.items()]}
                   for tuples in listed]
        self.write("m.yaml", json.dumps({"variables": [2] * n, "factors": factors}))
        [record] = self.records("m.yaml", "-t", "map", "--engine", "anytime", "--max-work", "100")
        value = math.prod(tuples.get(tuple(record["map_assignment"]), 1) for tuples in listed)
        self.assertClose(record["map_log_value"], math.log(value))

    def test_a_clause_in_cfn(self):
        n = 300
        functions = {f"u{v}": {"scope": [v], "costs": [0, 2 if v == n - 1 else 5]}
                     for v in range(n)}
        functions["or"] = {"scope": list(range(n)), "defaultcost": 0, "costs": [0] * n + ["inf"]}
        self.write("m.cfn", json.dumps({"problem": {"name": "p", "mustbe": "<1000000"},
                                        "variables": [2] * n, "functions": functions}))
        self.check_clause("m.cfn", n)

    def test_a_noisy_or_of_many_parents_in_each_format_that_holds_it(self):
        self.write("m.xdsl", noisy_or(300))
        self.check_noisy_or("m.xdsl", 300)
        for name in ["m.yaml", "m.h5", "again.xdsl"]:
            self.command("convert", "m.xdsl", name)
            self.check_noisy_or(name, 300)

    def test_the_map_of_a_noisy_or(self):
        self.write("m.xdsl", noisy_or(200))
        nothing = 0.99 ** 200
        for evidence, n_present, value in [((), 0, 0.9 * nothing),
                                           (("-e", "child=present"), 1, 0.1 * nothing)]:
            [record] = self.records("m.xdsl", "-t", "map", *evidence)
            self.assertEqual(record["map_assignment"].count(0), n_present)
            self.assertClose(record["map_log_value"], math.log(value))

    def test_without_a_leak_the_map_has_one_cause(self):
        """The parents tie, and the limit on work is too low to try them one by one."""
        n = 5000
        self.write("m.xdsl", noisy_or(n).replace("0.1 0.9", "0 1"))
        [record] = self.records("m.xdsl", "-t", "map", "-e", "child=present", "--max-work", "2^35")
        self.assertEqual(record["map_assignment"][:n].count(0), 1)
        self.assertClose(record["map_log_value"], math.log(0.01 * 0.99 ** (n - 1) * 0.5))

    def test_other_formats_expand_a_small_one_and_refuse_a_large_one(self):
        for make, check, source, target in [(clause, self.check_clause, "m.wcsp", "m.LG"),
                                            (noisy_or, self.check_noisy_or, "m.xdsl", "m.bif")]:
            self.write(source, make(30))
            message = self.command("convert", source, target, status=1).stderr
            self.assertIn("full table would be too large; yaml or hdf5 can hold it", message)
            self.write(source, make(12))
            self.command("convert", source, target)
            check(target, 12)

    def test_tasks_on_entries_refuse_a_large_one(self):
        self.write("m.xdsl", noisy_or(40))
        for task in ["cliques", "maxmar"]:
            [record] = self.records("m.xdsl", "-t", task, status=1)
            self.assertEqual(record["status"], "too_large")
            self.assertIn("factor 40 is a noisy-max of 41 variables", record["message"])

    def test_info_counts_what_is_stored(self):
        self.write("m.wcsp", clause(1000))
        row = json.loads(self.command("info", "m.wcsp", "--format", "jsonl").stdout)
        keys = ["variables", "factors", "structured_factors", "max_scope", "entries", "fits"]
        self.assertEqual([row[key] for key in keys], [1000, 1001, 1, 1000, 2002, True])


class YamlTest(CommandTest):
    def test_a_noisy_max_survives_conversion(self):
        self.write("m.yaml", ALARM)
        for name in ["again.yaml", "m.h5", "m.xdsl", "m.uai"]:
            self.command("convert", "m.yaml", name)
            self.assertClose(self.records(name)[0]["marginals"][2], [ALARM_OFF, 1 - ALARM_OFF])
        self.assertIn("noisy_max", (self.dir / "again.yaml").read_text())

    def test_the_leak_may_be_left_out(self):
        self.write("m.yaml", ALARM.replace("leak", "# leak"))
        self.assertClose(self.records("m.yaml")[0]["marginals"][2][0], ALARM_OFF / 0.9)

    def test_shared_tuples_stay_shared(self):
        self.write("m.yaml", PAIRS)
        self.command("convert", "m.yaml", "m.h5")
        self.command("convert", "m.h5", "again.yaml")
        self.assertIn("tuples: *table0", (self.dir / "again.yaml").read_text())
        self.assertClose(self.records("again.yaml", "-t", "pr")[0]["log_z"], math.log(3 + 2 * 4))

    def test_faults_are_reported_with_their_line(self):
        for text, old, new, line, cause in [
                (ALARM, "[0.75, 0.25]", "[0.75, 0.5]", 12, "sum to 1.25, not 1"),
                (ALARM, ", [0.25, 0.75]]", "]", 12, "one for each state of variable 'heat'"),
                (ALARM, "[smoke, heat]", "[smoke]", 11, "one for each variable of 'given'"),
                (ALARM, "noisy_max", "table", 8, "a noisy-max needs"),
                (PAIRS, "[x, x, 0]", "[x, 0]", 3, "a state for each variable, then an entry"),
                (PAIRS, "[x, x, 0]", "[y, x, 0]", 3, "listed before"),
                (PAIRS, "[x, x, 0]", "[x, z, 0]", 3, "no state 'z'"),
                (PAIRS, "c: [x, y]", "c: [y, x]", 4, "variables with the same states"),
                (PAIRS, "c], default: 1", "c]", 4, "a sparse factor needs")]:
            with self.subTest(cause):
                self.write("m.yaml", text.replace(old, new))
                message = self.command("convert", "m.yaml", "m.h5", status=1).stderr
                self.assertIn(f"m.yaml:{line}: ", message)
                self.assertIn(cause, message)


if __name__ == "__main__":
    unittest.main()
