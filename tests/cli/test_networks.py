"""What is particular to Bayesian networks: rounded rows, and variables that do not matter."""

import math
import random
import unittest

from harness import CommandTest

# The rows of b sum to 0.99 and 1.
ROUNDED = "BAYES\n2\n2 3\n2\n1 0\n2 0 1\n2\n0.5 0.5\n6\n0.33 0.33 0.33 0.5 0.25 0.25\n"
N_CAUSES, N_FINDINGS = 70, 400


def diagnosis():
    """Noisy-OR findings of three causes each: the text, and the chance that each is absent."""
    rng = random.Random(1)
    priors = [rng.uniform(0.05, 0.4) for _ in range(N_CAUSES)]
    scopes = [[v] for v in range(N_CAUSES)]
    tables = [[1 - p, p] for p in priors]
    absent = []
    for finding in range(N_FINDINGS):
        parents = rng.sample(range(N_CAUSES), 3)
        scopes.append([*parents, N_CAUSES + finding])
        misses = [0.5 ** bin(row).count("1") for row in range(8)]
        tables.append([p for miss in misses for p in (miss, 1 - miss)])
        absent.append(math.prod(1 - priors[v] / 2 for v in parents))
    lines = [["BAYES"], [len(scopes)], [2] * len(scopes), [len(scopes)]]
    lines += [[len(row), *row] for row in scopes + tables]
    return "".join(" ".join(map(str, line)) + "\n" for line in lines), absent


class RoundedRows(CommandTest):
    def test_every_task_takes_the_divided_rows(self):
        self.write("a.uai", ROUNDED)
        self.write("a.uai.samples", "0 0\n")
        for engine in ("exact", "brute"):
            (record,) = self.records("a.uai", "-t", "mar,maxmar,grad", "--engine", engine)
            self.assertClose(record["log_z"], 0)
            self.assertClose(record["marginals"][0], [0.5, 0.5])
            self.assertClose(record["max_marginals"][0], [math.log(0.5 / 3), math.log(0.25)])
            self.assertClose(record["log_likelihood"], math.log(0.5 / 3))

    def test_a_table_that_is_further_off_is_used_as_written(self):
        self.write("a.uai", ROUNDED.replace("0.33 0.33 0.33", "0.1 0.1 0.1"))
        (record,) = self.records("a.uai", "--query", "0")
        self.assertClose(record["marginals"], [[0.3 / 1.3, 1 / 1.3]])

    def test_learning_keeps_a_table_that_the_data_say_nothing_about(self):
        self.write("a.uai", ROUNDED)
        self.write("a.uai.samples", "0 *\n0 *\n0 *\n1 *\n")
        self.command("learn", "a.uai", "--prior", "1", "-o", "learned.uai")
        numbers = [float(word) for word in (self.dir / "learned.uai").read_text().split()[-9:]]
        self.assertClose(numbers, [4 / 6, 2 / 6, 6, 0.33, 0.33, 0.33, 0.5, 0.25, 0.25])

    def test_learning_keeps_the_unseen_component_of_a_markov_network(self):
        self.write("a.uai", "MARKOV 2 2 2 2 1 0 1 1 2 1 1 2 3 7\n")
        self.write("a.uai.samples", "0 *\n0 *\n0 *\n1 *\n")
        self.command("learn", "a.uai", "-o", "learned.uai")
        (record,) = self.records("learned.uai")
        self.assertClose(record["marginals"], [[0.75, 0.25], [0.3, 0.7]], 1e-5)


class BarrenVariables(CommandTest):
    def setUp(self):
        super().setUp()
        text, self.absent = diagnosis()
        self.write("bayes.uai", text)
        self.write("markov.uai", text.replace("BAYES", "MARKOV"))

    def test_all_marginals_of_a_wide_network(self):
        for record in self.records("bayes.uai", "markov.uai"):
            self.assertClose([row[0] for row in record["marginals"][N_CAUSES:]], self.absent)

    def test_every_task_that_sums(self):
        (record,) = self.records("bayes.uai", "-e", f"{N_CAUSES}=0", "--query", N_CAUSES,
                                 "-t", "pr,mar,joint,mmap,sample")
        self.assertClose(record["log_z"], math.log(self.absent[0]))
        self.assertClose(record["mmap_log_value"], math.log(self.absent[0]))
        self.assertEqual(record["joint"], [1, 0])
        self.assertEqual(len(record["samples"][0]), N_CAUSES + N_FINDINGS)

    def test_many_cases(self):
        self.write("cases.csv", f"{N_CAUSES}\n" + "0\n1\n" * 20)
        records = self.records("bayes.uai", "--cases", "cases.csv", "--query", "0")
        self.assertClose([math.exp(record["log_z"]) for record in records],
                         [self.absent[0], 1 - self.absent[0]] * 20)

    def test_info_predicts_what_the_query_needs(self):
        rows = [self.records("info", "bayes.uai", *query)[0] for query in ([], ["--query", "99"])]
        self.assertTrue(all(row["fits"] for row in rows))
        self.assertLess(100 * rows[1]["work"], rows[0]["work"])

    def test_an_estimate_of_a_probability_is_not_above_one(self):
        (record,) = self.records("bayes.uai", "--engine", "wmb", "--ibound", "4")
        self.assertEqual(record["status"], "approximate")
        self.assertLessEqual(record["log_z"], 0)
        self.assertLessEqual(record["log_z_upper"], 0)


if __name__ == "__main__":
    unittest.main()
