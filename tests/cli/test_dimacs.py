"""DIMACS formulas and sparse UAI, against enumeration of their clauses and tuples."""

import itertools
import math
import random
import unittest

from factor_formats import FactorFormatTest

# (1 or 2) has the solutions 01, 10 and 11.
OR = "p cnf 2 1\n1 2 0\n"


def random_clauses(draw, n):
    """Of every length, with repeated literals, and some that always hold."""
    return [[draw.choice([-1, 1, 1]) * draw.randint(1, n) for _ in range(length)]
            for length in (2, 3, 3, 5, 8)] + [[v * draw.choice([-1, 1]) for v in range(n, 0, -1)]]


def holds(clause, states):
    return any(states[abs(literal) - 1] == (literal > 0) for literal in clause)


def line(*items):
    return " ".join(map(str, items)) + " 0\n"


class DimacsTest(FactorFormatTest):
    def z(self, name, text):
        self.write(name, text)
        return math.exp(self.records(name, "-t", "pr")[0]["log_z"])

    def check(self, name, weight_of, n):
        weights = {states: weight_of(states) for states in itertools.product((0, 1), repeat=n)}
        z = sum(weights.values())
        [record] = self.records(name, "-t", "pr,mar,map")
        self.assertClose(record["log_z"], math.log(z))
        self.assertClose([row[1] for row in record["marginals"]],
                         [sum(w for s, w in weights.items() if s[v]) / z for v in range(n)])
        self.assertClose(weights[tuple(record["map_assignment"])], max(weights.values()))

    def test_weighted_counts(self):
        for seed in range(4):
            draw, n = random.Random(seed), 11
            clauses = random_clauses(draw, n)
            weights = {sign * v: draw.uniform(0.1, 2) for v in (1, 4, n) for sign in (1, -1)}
            self.write("a.cnf", f"c t wmc\np cnf {n} {len(clauses)}\n"
                       + "".join(line("c p weight", *item) for item in weights.items())
                       + "".join(line(*clause) for clause in clauses))
            self.command("convert", "a.cnf", "b.cnf")
            for name in "a.cnf", "b.cnf":
                self.check(name, lambda states: all(holds(c, states) for c in clauses) * math.prod(
                    weights.get(v if s else -v, 1) for v, s in enumerate(states, 1)), n)

    def test_maxsat_in_both_forms(self):
        for seed in range(4):
            draw, n = random.Random(seed), 11
            hard = random_clauses(draw, n)
            soft = [(draw.randint(1, 9), clause) for clause in random_clauses(draw, n) + [[]]]
            text = "".join(line(cost, *clause) for cost, clause in soft)
            self.write("old.wcnf", f"p wcnf {n} {len(hard) + len(soft)} 99\n{text}"
                       + "".join(line(99, *clause) for clause in hard))
            self.write("new.wcnf", text + "".join(line("h", *clause) for clause in hard))
            self.command("convert", "new.wcnf", "to-old.wcnf")
            self.command("convert", "old.wcnf", "to-new.wcnf", "--to", "wcnf-2022")
            for name in "old.wcnf", "new.wcnf", "to-old.wcnf", "to-new.wcnf":
                self.check(name, lambda states: all(holds(c, states) for c in hard) * math.exp(
                    -sum(cost for cost, c in soft if not holds(c, states))), n)

    def test_each_form_of_weights_has_its_own_defaults(self):
        for text, z in [(OR + "c p weight 1 1/4 0\n", 0.75 + 2 * 0.25),
                        (OR.replace("cnf", "wcnf") + "w 1 0.25 0\n", 1 + 2 * 0.25),
                        (OR + "w 1 0.25\n", 0.5 * (0.75 + 2 * 0.25)),
                        (OR + "w 1 0.25\nw 2 -1\n", 0.75 + 2 * 0.25),
                        ("c weights 2 3 5 7\n" + OR, 3 * 5 + 2 * 7 + 2 * 5),
                        ("c weights are elsewhere\nc p show 1 2 0\n" + OR, 3)]:
            with self.subTest(text):
                self.assertClose(self.z("a.cnf", text), z)

    def test_files_as_people_save_them(self):
        for text in ["\ufeffc a\r\nP CNF 2 1\r\n1\t2 0\r\n", OR + "%\n0\n", "p cnf 2 1\n1 2\n",
                     "p cnf 2 1\n1\nc inside\n2 0"]:
            with self.subTest(text):
                self.assertClose(self.z("a.cnf", text), 3)
        self.assertClose(self.z("a.cnf", "p wcnf 2 1\n3 1 2 0\n"), 3 + math.exp(-3))
        self.assertClose(self.z("a.wcnf", "3 1 2 0\n"), 3 + math.exp(-3))

    def test_an_empty_clause_is_impossible(self):
        self.write("a.cnf", "p cnf 2 2\n1 2 0\n0\n")
        self.assertEqual(self.records("a.cnf", "-t", "pr")[0]["status"], "impossible")

    def test_faults_are_reported_with_their_line(self):
        self.assertAllRefused("bad.cnf", [
            ("1 2 0\n", 1, "the header"),
            ("p cnf 2 1\n1 3 0\n", 2, "a literal of at most 2"),
            ("p cnf 2 2\n1 2 0\n", 2, "after 1 of its 2 clauses"),
            ("p cnf 2 1\n1 2", 2, "the file ends"),
            (OR + "1 0\n", 3, "more clauses"),
            (OR + "c p show 1 0\n", 3, "projected counting"),
            (OR + "c p weight 1 -0.5 0\n", 3, "negative weights"),
            (OR + "c p weight 1 2 0\n", 3, "the literal -1 too"),
            (OR + "c p weight 1\n", 3, "the line ends"),
            (OR + "c p weight 1 0.5 0\nc p weight 1 0.25 0\n", 4, "another weight")])

    def test_the_writers_refuse_what_is_no_formula(self):
        self.write("a.uai", "MARKOV 1 3 0")
        self.write("b.uai", "MARKOV 2 2 2 1 2 0 1 4 1 1 2 1")
        for source, target, cause in [("a.uai", "a.wcnf", "3 states"),
                                      ("b.uai", "b.cnf", "other than 0 and 1")]:
            self.assertIn(cause, self.command("convert", source, target, status=1).stderr)


class SparseUaiTest(FactorFormatTest):
    def test_tuples_replace_the_default(self):
        model = self.read("a.suai", "SPARSEMARKOV 2 2 3 1 2 1 0\n4.5 2\n0 1 3\n2 0 0\n")
        self.assertEqual(model.tables, [[4.5, 3, 4.5, 4.5, 0, 4.5]])

    def test_rounded_rows_are_divided_under_sparsebayes(self):
        self.write("a.suai", "SPARSEBAYES 1 3 1 1 0 0.33 0")
        self.assertClose(self.records("a.suai", "-t", "pr")[0]["log_z"], 0)

    def test_a_wide_factor_is_written_as_it_is(self):
        n = 400
        self.write("a.cnf", f"p cnf {n} 1\n" + line(*range(1, n + 1)))
        self.command("convert", "a.cnf", "a.suai")
        self.assertClose(self.records("a.suai", "-t", "pr")[0]["log_z"], n * math.log(2))

    def test_faults_are_reported_with_their_line(self):
        head = "SPARSEMARKOV 1 2 1\n1 0\n"
        self.assertAllRefused("bad.suai", [(head + "1 1\n2 3\n", 4, "a state of at most 1"),
                                           (head + "-1 0\n", 3, "not negative"),
                                           (head + "1 2\n0 3\n0 4\n", 5, "listed before")])


if __name__ == "__main__":
    unittest.main()
