"""pgm-batch learn. Maxima are checked by counting, or by their conditions under enumeration."""

import collections
import itertools
import math
import re
import unittest

import harness
from reference import Model

# a -> b, with tables that learning ignores.
PAIR = "BAYES\n2\n3 2\n2\n1 0\n2 0 1\n3\n0.5 0.25 0.25\n6\n1 0 0.5 0.5 0.25 0.75\n"


def completions(model, distribution, sample):
    choices = [range(n) if s is None else [s] for s, n in zip(sample, model.cardinalities)]
    return {states: distribution[states] for states in itertools.product(*choices)}


def completed(model, samples):
    """The samples' distribution with gaps filled in by the model, and their log-likelihood."""
    distribution = model.distribution()
    filled = collections.Counter()
    log_likelihood = 0
    for sample, count in collections.Counter(samples).items():
        weights = completions(model, distribution, sample)
        total = sum(weights.values())
        log_likelihood += count * math.log(total)
        for states, weight in weights.items():
            filled[states] += count / len(samples) * weight / total
    return filled, log_likelihood


class LearnTest(harness.CommandTest):
    def learn(self, *options):
        self.summary = self.command("learn", "in.uai", *options, "-o", "out.uai").stderr
        return Model(self.dir / "out.uai")

    def generate(self, options):
        self.command("generate", *options.split(), "-o", "in.uai")
        return Model(self.dir / "in.uai").samples

    def pair(self, samples):
        self.write("in.uai", PAIR)
        self.write("in.uai.samples", samples)

    def assertStationary(self, model, samples, tolerance, l2=0):
        """At a maximum, each entry is as probable under the model as in the (completed) data."""
        self.assertRegex(self.summary, "^pgm-batch: converged")
        filled, log_likelihood = completed(model, samples)
        distribution = model.distribution()
        for scope, table in zip(model.scopes, model.tables):
            pulls = [l2 * math.log(entry) / len(samples) if l2 else 0 for entry in table]
            wanted = [f - pull for f, pull in zip(model.marginal(scope, filled), pulls)]
            self.assertClose(model.marginal(scope, distribution), wanted, tolerance)
        reported = float(re.search(r"log-likelihood (\S+)", self.summary)[1])
        self.assertClose(reported, log_likelihood)

    def test_a_loopy_network_reproduces_the_pairwise_frequencies(self):
        for family in ["grid -n 3", "regular -n 6 --states 3", "grid -n 2x2x2 --coupling 3"]:
            samples = self.generate(f"{family} --samples 2000")
            self.assertStationary(self.learn(), samples, 1e-5)

    def test_l2_balances_the_likelihood(self):
        samples = self.generate("grid -n 2x3 --samples 30")
        self.assertStationary(self.learn("--l2", 2), samples, 1e-5, l2=2)

    def test_a_markov_network_with_missing_values(self):
        samples = self.generate("grid -n 2x3 --samples 500 --missing 0.3")
        self.assertStationary(self.learn(), [s for s in samples if set(s) != {None}], 1e-5)

    def test_counting(self):
        self.pair("0 0\n0 1\n0 1\n0 1\n1 0\n")
        model = self.learn()
        self.assertEqual(model.kind, "BAYES")
        self.assertEqual(model.tables, [[0.8, 0.2, 0], [0.25, 0.75, 1, 0, 0.5, 0.5]])
        self.assertIn("2 of 9 entries are zero", self.summary)
        smoothed = [[5 / 8, 2 / 8, 1 / 8], [2 / 6, 4 / 6, 2 / 3, 1 / 3, 0.5, 0.5]]
        self.assertEqual(self.learn("--prior", 1).tables, smoothed)

    def test_em_has_the_closed_form_when_only_a_leaf_is_missing(self):
        self.pair("0 0\n0 1\n0 1\n0 *\n1 *\n1 *\n1 0\n1 1\n* *\n")
        wanted = [[0.5, 0.5, 0], [1 / 3, 2 / 3, 0.5, 0.5, 0.5, 0.5]]
        self.assertClose(self.learn("--tolerance", 1e-12).tables, wanted)

    def test_em_climbs_to_a_stationary_point(self):
        samples = self.generate("bayes -n 6 --parents 2 --samples 1000 --missing 0.25")
        model = self.learn("--verbose")
        climb = [float(x) for x in re.findall(r"\d: log-likelihood (\S+),", self.summary)]
        self.assertGreater(len(climb), 3)
        self.assertEqual(climb, sorted(climb))
        filled, _ = completed(model, samples)
        for scope, table in zip(model.scopes, model.tables):
            counts = model.marginal(scope, filled)
            rows = [counts[i - i % 2] + counts[i - i % 2 + 1] for i in range(len(counts))]
            self.assertClose([row * entry for row, entry in zip(rows, table)], counts, 1e-5)

    def test_em_finds_a_hidden_variable(self):
        """Three copies of a hidden coin: a fit that ignored it would have 3 log 1/2 per sample."""
        halves = "4\n.5 .5 .5 .5\n" * 3
        self.write("in.uai", f"BAYES\n4\n2 2 2 2\n4\n1 0\n2 0 1\n2 0 2\n2 0 3\n2\n.5 .5\n{halves}")
        self.write("in.uai.samples", "* 0 0 0\n* 1 1 1\n" * 5)
        self.assertClose(self.learn().marginal([1, 2, 3]), [0.5, 0, 0, 0, 0, 0, 0, 0.5], 1e-6)

    def test_a_warm_start_keeps_zeros_and_unreached_rows(self):
        self.pair("0 0\n1 0\n")
        self.assertClose(self.learn("--warm-start").tables[1], [1, 0, 1, 0, 0.25, 0.75])
        self.assertClose(self.learn("--warm-start", "--prior", 1).tables[1][:3], [1, 0, 2 / 3])
        self.pair("0 0\n0 1\n")
        done = self.command("learn", "in.uai", "--warm-start", status=1)
        self.assertIn("sample 1 has probability zero", done.stderr)

    def test_conditional_tables_in_a_cycle_are_not_counted(self):
        self.write("in.yaml", "variables: [2, 2]\nsamples: [{0: 0, 1: 0}, {0: 1, 1: 0}]\n"
                   "factors:\n- {variable: 0, given: [1], table: [1, 0, 0, 1]}\n"
                   "- {variable: 1, given: [0], table: [1, 0, 0, 1]}\n")
        self.assertIn("L-BFGS", self.command("learn", "in.yaml").stderr)

    def test_names_and_csv(self):
        samples = harness.DATASETS / "lawn_samples.csv"
        self.command("learn", harness.DATASETS / "lawn.yaml", "--samples", samples, "-o", "a.yaml")
        cloudy = [line.startswith("yes") for line in samples.read_text().splitlines()[1:]]
        [record] = self.records("a.yaml", "-e", "cloudy=yes")
        self.assertClose(record["log_z"], math.log(sum(cloudy) / len(cloudy)))

    def test_threads_change_nothing(self):
        self.generate("grid -n 4 --samples 1500 --missing 0.2")
        fits = [self.learn("-j", n, "--max-iterations", 5).tables for n in (1, 3)]
        self.assertEqual(*fits)

    def test_it_says_when_it_has_not_converged(self):
        self.generate("grid -n 3 --samples 100")
        self.learn("--max-iterations", 2, "--quiet")
        self.assertIn("not converged", self.summary)

    def test_refusals_leave_no_output(self):
        self.pair("0 0\n")
        self.write("none", "* *\n")
        self.command("generate", "grid", "-n", 8, "--samples", 9, "-o", "grid.uai")
        for arguments, cause in [
            (["in.uai", "--l2", 1], "takes a prior"),
            (["grid.uai", "--prior", 1], "takes an L2 penalty"),
            (["grid.uai", "--l2", 1, "--max-work", 100], "work"),
            (["in.uai", "--samples", "none"], "missing"),
            ([harness.DATASETS / "lawn.yaml"], "no samples"),
        ]:
            done = self.command("learn", *arguments, "-o", "out.uai", status=1)
            self.assertIn(cause, done.stderr)
        self.assertFalse((self.dir / "out.uai").exists())

    def test_it_never_overwrites_its_input(self):
        self.pair("0 0\n")
        self.command("learn", "in.uai", "-o", "./in.uai", status=2)
        self.write("out.uai.samples", "0 0\n")
        self.command("learn", "in.uai", "--samples", "out.uai.samples", "-o", "out.uai", status=2)
        self.assertEqual((self.dir / "in.uai").read_text(), PAIR)
        self.assertTrue((self.dir / "out.uai.samples").exists())


if __name__ == "__main__":
    unittest.main()
