"""The tasks beyond marginals, and the other engines, through the command."""

import itertools
import math
import unittest

from harness import DATASETS, TWO_NODES, CommandTest
from reference import uai

EXACT_ENGINES = ("exact", "brute")


def complete_graph(size, table):
    return uai([2] * size, [(pair, table) for pair in itertools.combinations(range(size), 2)])


def log_z_of_complete_graph(size, unequal):
    """With k variables in state 1, k * (size - k) of the pairs differ."""
    return math.log(sum(math.comb(size, k) * unequal ** (k * (size - k)) for k in range(size + 1)))


class TaskTest(CommandTest):
    def answer(self, model, *arguments, status=0):
        (record,) = self.records(self.write("model.uai", model), *arguments, status=status)
        return record


class Gradients(TaskTest):
    def each_engine(self, model, samples, *arguments, status=0):
        self.write("model.uai.samples", samples)
        return [
            self.answer(model, "-t", "grad", "--engine", engine, *arguments, status=status)
            for engine in EXACT_ENGINES
        ]

    def test_the_two_node_example(self):
        for record in self.each_engine(TWO_NODES, "0 1\n"):
            self.assertClose(record["log_likelihood"], math.log(0.2))
            self.assertClose(
                record["gradients"], [[0.32, -0.32], [-0.2, 0.04], [-0.04, 0.8, -0.04, -0.2]]
            )

    def test_a_zero_entry_has_a_derivative(self):
        # log(a / (a + b + c)) at a = 1, b = 3, c = 0
        for record in self.each_engine(uai([3], [([0], [1, 3, 0])]), "0\n"):
            self.assertClose(record["gradients"], [[0.75, -0.25, -0.25]])

    def test_missing_values_are_summed_out(self):
        self.write("data.csv", "wet,rain\n,yes\n,yes\n,no\n")
        arguments = (DATASETS / "lawn.yaml", "-t", "grad", "--samples", "data.csv")
        rain = 0.4 * 0.7 + 0.6 * 0.05
        for engine in EXACT_ENGINES:
            (record,) = self.records(*arguments, "--engine", engine)
            self.assertClose(record["log_likelihood"], math.log(rain**2 * (1 - rain)))

    def test_huge_logs_do_not_blur_the_likelihood(self):
        factors = "factors: [{scope: [x], log_table: [1000000000, 999999990]}]"
        self.write("model.yaml", f"variables: {{x: 2}}\n{factors}\nsamples: [{{x: 0}}]\n")
        (record,) = self.records("model.yaml", "-t", "grad")
        self.assertClose(record["log_likelihood"], -math.log1p(math.exp(-10)))

    def test_a_sample_of_probability_zero_is_named(self):
        for record in self.each_engine(uai([2], [([0], [1, 0])]), "0\n0\n1\n", status=1):
            self.assertEqual(record["status"], "error")
            self.assertIn("sample 2 ", record["message"])

    def test_a_sample_against_the_evidence_is_named(self):
        for record in self.each_engine(TWO_NODES, "1 1\n0 1\n", "-e", "0=1", status=1):
            self.assertRegex(record["message"], "sample 1 .*contradicts the evidence")

    def test_a_derivative_that_overflows_is_an_error(self):
        for record in self.each_engine(uai([2], [([0], [1, 1e-320])]), "1\n", status=1):
            self.assertRegex(record["message"], "entry 1 of factor 0 .*double")

    def test_without_samples_it_says_how_to_give_them(self):
        self.assertIn("--samples", self.answer(TWO_NODES, "-t", "grad", status=1)["message"])


class Tables(TaskTest):
    def test_cliques_of_the_two_node_example(self):
        logs = [math.log(value) for value in (8, 10, 2, 30)]
        for engine in EXACT_ENGINES:
            record = self.answer(TWO_NODES, "-t", "cliques,maxcliques", "--engine", engine)
            (clique,) = record["clique_tree"]["cliques"]
            self.assertEqual((clique["scope"], clique["factors"]), ([0, 1], [0, 1, 2]))
            self.assertEqual(record["clique_tree"]["messages"], [])
            self.assertClose(clique["log_potential"], logs)
            self.assertClose(clique["belief"], [0.16, 0.2, 0.04, 0.6])
            self.assertClose(record["max_clique_tree"]["cliques"][0]["belief"], logs)

    def test_cliques_are_as_small_as_a_textbook_has_them(self):
        (record,) = self.records(DATASETS / "lawn.yaml", "-t", "cliques")
        scopes = [clique["scope"] for clique in record["clique_tree"]["cliques"]]
        self.assertCountEqual(scopes, [[0, 1, 2], [1, 2, 3]])

    def test_the_joint_is_in_the_order_of_the_query(self):
        for engine in EXACT_ENGINES:
            record = self.answer(TWO_NODES, "-t", "joint", "--query", "1,0", "--engine", engine)
            self.assertClose(record["joint"], [0.16, 0.04, 0.2, 0.6])

    def test_what_cannot_be_stored_or_enumerated_is_too_large(self):
        model = complete_graph(80, [1, 2, 2, 1])
        for arguments in (["-t", "cliques"], ["-t", "joint"], ["--engine", "brute"]):
            self.assertEqual(self.answer(model, *arguments, status=1)["status"], "too_large")


class MarginalMap(TaskTest):
    def test_it_sums_before_it_maximises(self):
        model = uai([2, 2], [([0, 1], [4, 0, 3, 3])])
        for engine in EXACT_ENGINES:
            record = self.answer(model, "-t", "map,mmap", "--query", "0", "--engine", engine)
            self.assertEqual(record["map_assignment"], [0, 0])
            self.assertEqual(record["mmap_assignment"], [1])
            self.assertClose(record["mmap_log_value"], math.log(6))

    def test_a_large_query_of_small_width(self):
        # Summing out every other variable of the chain squares the matrix: [[2, 4], [4, 10]].
        model = uai([2] * 1001, [([v, v + 1], [1, 1, 1, 3]) for v in range(1000)])
        record = self.answer(model, "-t", "mmap", "--query", ",".join(map(str, range(0, 1001, 2))))
        self.assertEqual(record["mmap_assignment"], [1] * 501)
        self.assertClose(record["mmap_log_value"], 500 * math.log(10))


class Approximations(TaskTest):
    def test_map_by_bounds_solves_a_model_too_wide_to_contract(self):
        record = self.answer(complete_graph(80, [2, 1, 1, 3]), "-t", "map")
        self.assertEqual((record["status"], record["map_assignment"]), ("ok", [1] * 80))

    def test_wmb_tightens_until_it_is_exact(self):
        model = complete_graph(12, [1, 1.5, 1.5, 1])
        log_z, best = log_z_of_complete_graph(12, 1.5), 36 * math.log(1.5)
        loose, tight, exact = (
            self.answer(model, "-t", "mar,map", "--engine", "wmb", "--ibound", ibound)
            for ibound in (2, 8, 12)
        )
        self.assertEqual([loose["status"], exact["status"]], ["approximate", "ok"])
        self.assertTrue(loose["log_z_upper"] > tight["log_z_upper"] > log_z)
        self.assertTrue(min(loose["map_log_upper"], tight["map_log_upper"]) >= best)
        self.assertLess(abs(tight["log_z"] - log_z), (tight["log_z_upper"] - log_z) / 2)
        self.assertClose([exact["log_z"], exact["log_z_upper"]], [log_z, log_z])
        self.assertClose([exact["map_log_value"], exact["map_log_upper"]], [best, best])

    def test_wmb_is_exact_from_the_width_that_the_exact_engine_finds(self):
        self.command("generate", "grid", "--size", 14, "-o", "grid.uai")
        (exact,) = self.records("grid.uai")
        for option in ([], ["--ibound", exact["run"]["width"] + 1]):
            (record,) = self.records("grid.uai", "--engine", "wmb", *option)
            self.assertEqual(record["status"], "ok")
            self.assertClose(record["marginals"], exact["marginals"])
            self.assertTrue(0 <= record["log_z_upper"] - exact["log_z"] < 1e-6)

    def test_wmb_orders_a_large_graph(self):
        # Past 4,096 variables the order is by degree. It is as good as any on a k-tree.
        self.command("generate", "ktree", "--size", 5000, "--width", 4, "-o", "ktree.uai")
        (exact,) = self.records("ktree.uai", "-t", "pr")
        (record,) = self.records("ktree.uai", "-t", "pr", "--engine", "wmb", "--ibound", 4)
        self.assertEqual(record["status"], "approximate")
        self.assertTrue(0 < record["log_z_upper"] - exact["log_z"] < 0.1 * exact["log_z"])
        options = ("-t", "pr", "--fallback", "wmb", "--ibound", 5, "--max-work", 5000 * 2**5)
        (record,) = self.records("ktree.uai", *options)
        self.assertEqual(record["run"]["ibound"], 5)
        self.assertClose(record["log_z_upper"], exact["log_z"])

    def test_an_ibound_that_does_not_fit_is_refused(self):
        model = complete_graph(80, [1, 2, 2, 1])
        record = self.answer(model, "--engine", "wmb", "--ibound", 60, status=1)
        self.assertEqual(record["status"], "too_large")
        self.assertIn("--ibound", record["message"])

    def test_bp_gives_the_bethe_value_of_a_loop(self):
        # The matrix has eigenvalues 3 and 1, so Z is 3^4 + 1; Bethe's value drops the second.
        model = uai([2] * 4, [([v, (v + 1) % 4], [2, 1, 1, 2]) for v in range(4)])
        record = self.answer(model, "--engine", "bp")
        self.assertEqual(record["status"], "approximate")
        self.assertTrue(record["converged"])
        self.assertClose(record["log_z"], 4 * math.log(3))

    def test_bp_keeps_a_belief_that_underflows_on_the_way(self):
        # Leaves pull a variable of a loop by 1e500 one way, and then as far back.
        loop = [([v, (v + 1) % 3], [3, 1, 2, 5]) for v in range(3)]
        pulls = [[1, 2, 1e-50, 2e-50]] * 10 + [[1e-50, 2e-50, 2, 1]] * 10
        leaves = [([0, 3 + i], table) for i, table in enumerate(pulls)]
        alone = self.answer(uai([2] * 3, loop), "--engine", "bp")
        for damping in (0, 0.5):
            model = uai([2] * 23, leaves + loop)
            pulled = self.answer(model, "--engine", "bp", "--damping", damping)
            self.assertClose(pulled["marginals"][:3], alone["marginals"], tolerance=1e-7)
            self.assertClose(pulled["log_z"], alone["log_z"] + 10 * math.log(9e-50))

    def test_bp_waits_for_unlikely_max_marginals_on_a_chain(self):
        # Neighbours must agree, and the links are in an order that takes many sweeps.
        links = [([v * 7 % 29, v * 7 % 29 + 1], [1, 0, 0, 1]) for v in range(29)]
        model = uai([2] * 30, [([v], [1, 1e-40]) for v in range(30)] + links)
        record = self.answer(model, "-t", "maxmar", "--engine", "bp", "--max-work", 1)
        self.assertTrue(record["converged"])
        self.assertClose(record["max_marginals"], [[0, 30 * math.log(1e-40)]] * 30)

    def test_bp_sends_priors_down_a_network_in_one_sweep(self):
        # Each variable is true if both of the two before it are, and else with probability 0.3.
        both = [0.7, 0.3] * 3 + [0, 1]
        tables = [([v - 2, v - 1, v], both) for v in range(29, 1, -1)]
        tables += [([0], [0.5, 0.5]), ([1], [0.5, 0.5])]
        record = self.answer(uai([2] * 30, tables).replace("MARKOV", "BAYES"), "--engine", "bp")
        expected = [0.5, 0.5]
        while len(expected) < 30:
            expected.append(0.3 + 0.7 * expected[-1] * expected[-2])
        self.assertClose([row[1] for row in record["marginals"]], expected)
        self.assertEqual(record["run"]["iterations"], 2)

    def test_bp_says_when_it_has_not_converged(self):
        arguments = (DATASETS / "lawn.yaml", "-e", "wet=yes", "--engine", "bp")
        (record,) = self.records(*arguments, "--iterations", 1)
        self.assertFalse(record["converged"])
        self.assertIn("did not converge", record["message"])

    def test_bp_is_exact_on_a_tree(self):
        record = self.answer(TWO_NODES, "--engine", "bp")
        self.assertEqual(record["status"], "ok")
        self.assertClose(record["marginals"], [[0.36, 0.64], [0.2, 0.8]])

    def test_a_fallback_answers_only_what_is_too_large(self):
        self.write("models/narrow.uai", TWO_NODES)
        self.write("models/wide.uai", complete_graph(50, [1, 1.01, 1.01, 1]))
        for engine in ("bp", "wmb"):
            narrow, wide = self.records("models", "--fallback", engine, "--max-work", 10**5)
            self.assertEqual([narrow["status"], wide["status"]], ["ok", "approximate"])
            self.assertClose(wide["log_z"], log_z_of_complete_graph(50, 1.01), tolerance=0.05)

    def test_a_task_that_an_engine_lacks_is_an_error(self):
        for engine in ("bp", "wmb"):
            record = self.answer(TWO_NODES, "-t", "joint", "--engine", engine, status=1)
            self.assertIn("answers only", record["message"])

    def test_a_task_that_the_fallback_lacks_stays_too_large(self):
        options = ("-t", "sample", "--fallback", "bp", "--max-work", 100)
        record = self.answer(complete_graph(20, [1, 2, 2, 1]), *options, status=1)
        self.assertEqual(record["status"], "too_large")
        self.assertTrue(record["message"].endswith("; raise --max-work"), record["message"])

    def test_no_sample_means_no_estimate(self):
        # Seven pigeons in six holes, which arc consistency and small mini-buckets cannot refute.
        different = [int(a != b) for a in range(6) for b in range(6)]
        model = uai([6] * 7, [(pair, different) for pair in itertools.combinations(range(7), 2)])
        record = self.answer(model, "-t", "pr", "--engine", "wmb", "--ibound", "2")
        self.assertEqual(record["status"], "approximate")
        self.assertNotIn("log_z", record)
        self.assertIn("log_z_upper", record)

    def test_a_timeout_leaves_an_answer(self):
        self.command("generate", "grid", "-n", "36", "--coupling", "4", "-o", "grid.uai")
        for options in (["--engine", "bp", "--iterations", "1000000000"],
                        ["--engine", "wmb", "--ibound", "19"],
                        ["--fallback", "bp", "--max-work", "2^59"]):
            (record,) = self.records("grid.uai", "-t", "mar,map", "--timeout", "2", *options)
            self.assertEqual(record["status"], "approximate", options)
            self.assertEqual(len(record["marginals"]), len(record["map_assignment"]))


if __name__ == "__main__":
    unittest.main()
