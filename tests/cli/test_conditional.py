"""Conditional tables whose rows are rounded, far off or in another order, as read and written."""

import unittest

import bayesian
from model_files import ModelFileTest

# The second row of the child sums to 0.99. Undivided, it would move the root from a half.
ROUNDED = "BAYES\n2\n2 3\n2\n1 0\n2 0 1\n2 0.5 0.5\n6 0.2 0.3 0.5 0.33 0.33 0.33\n"
# The child's second state was observed, and the first zeroed: Z = 0.5 * 0.1 + 0.5 * 0.7.
FOLDED = "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n2 0.5 0.5\n4 0 0.1 0 0.7\n"
SCREENING = """variables: {ill: [yes, no], test: [pos, neg]}
factors:
  - {variable: ill, table: [0.5, 0.5]}
  - {variable: test, given: [ill], table: [[0.9, 0.1], [0.2, 0.8]]}
"""

# One network. Its last variable is 0 with this probability, by the rows (0, 0), (0, 1), ... (1, 2).
LAST_IS_0 = (0.25 * (0.5 * 0.9 + 0.3 * 0.8 + 0.2 * 0.7) +
             0.75 * (0.5 * 0.4 + 0.3 * 0.3 + 0.2 * 0.0))
SCOPES = "BAYES\n3\n2 3 2\n3\n1 0{0}\n1 1{0}\n3 0 1 2{0}\n2 0.25 0.75\n3 0.5 0.3 0.2\n12 "
USUAL_ORDER = "0.9 0.1 0.8 0.2 0.7 0.3 0.4 0.6 0.3 0.7 0 1"
PGMPY_ORDER = "0.9 0.4 0.8 0.3 0.7 0 0.1 0.6 0.2 0.7 0.3 1"
AGRUM_ORDER = "0.9 0.1 0.4 0.6 0.8 0.2 0.3 0.7 0.7 0.3 0 1"


class RowsTest(ModelFileTest):
    def test_rounded_rows_give_the_same_answers_in_every_format(self):
        self.write("m.uai", ROUNDED)
        for name in ["a.uai", "a.LG", "a.yaml", "a.h5", "a.bif", "a.net", "a.xdsl", "a.xmlbif",
                     "a.fg", "a.json"]:
            with self.subTest(name):
                self.command("convert", "m.uai", name)
                [record] = self.records(name)
                self.assertClose(record["marginals"][0], [0.5, 0.5])
                self.assertClose(record["log_z"], 0)

    def test_digits_are_kept_only_where_a_table_is_marked(self):
        self.write("m.uai", ROUNDED)
        for name, is_kept in {"uai": True, "yaml": True, "bif": True, "fg": False}.items():
            text = self.command("convert", "m.uai", "-", "--to", name).stdout
            self.assertEqual("0.333" not in text, is_kept, text)

    def test_a_table_that_is_far_off_is_used_as_written_with_a_remark(self):
        self.write("m.uai", FOLDED)
        self.write("m.erg", "2\n2 2\n0\n1 0\n/* Probabilities */\n2 0.5 0.5\n4 0 0.1 0 0.7\n")
        for name in ["m.h5", "m.yaml"]:
            self.assertIn("used as written", self.command("convert", "m.uai", name).stderr)
        for name in ["m.uai", "m.erg", "m.h5", "m.yaml"]:
            [record] = self.records(name)
            self.assertClose(record["marginals"][0], [1 / 8, 7 / 8])
            self.assertIn("sum to 0.1, not 1", record["message"])

    def test_in_net_it_holds_weights(self):
        self.write("m.net", bayesian.NET.replace("(0.25 0.75)", "(1 3)"))
        [record] = self.records("m.net")
        self.assertClose(record["marginals"][2], [0.25, 0.75])
        self.assertIn("taken as weights", record["message"])

    def test_only_distributions_are_written_as_bayes(self):
        for text, name, header in [(ROUNDED, "uai", "BAYES"), (ROUNDED, "lg", "MARKOV"),
                                   (FOLDED, "uai", "MARKOV")]:
            done = self.command("convert", "-", "-", "--to", name, input=text)
            self.assertEqual(done.stdout.split()[0], header)

    def test_yaml_with_names_is_refused_until_it_is_converted(self):
        # The last item is the probability of a positive test, by hand.
        for old, new, cause, positive in [
                ("0.1], [0.2", "0.2], [0.1", ":4: the probabilities of 'test' given ('yes')", 0.5),
                ("0.5, 0.5", "0.4, 6", ":3: the probabilities of 'ill' sum to 6.4", 1.56 / 6.4),
                ("  - {variable: ill, table: [0.5, 0.5]}\n", "", "'ill' has no table", 0.55)]:
            with self.subTest(cause):
                self.write("m.yaml", SCREENING.replace(old, new))
                [record] = self.records("m.yaml", status=1)
                self.assertIn(cause, record["message"])
                self.assertIn(cause, self.command("convert", "m.yaml", "new.yaml").stderr)
                self.assertClose(self.records("new.yaml")[0]["marginals"][1][0], positive)

    def test_learn_names_the_variable_without_a_table(self):
        self.write("m.yaml", SCREENING.replace("  - {variable: ill, table: [0.5, 0.5]}\n", "") +
                   "samples: [{ill: yes, test: pos}]\n")
        message = self.command("learn", "m.yaml", status=1).stderr
        self.assertTrue(message.startswith("pgm-batch: m.yaml:1: variable 'ill' has no"), message)


class OrderTest(ModelFileTest):
    def assertRead(self, name, *options):
        [record] = self.records(name, *options)
        self.assertClose(record["marginals"][2][0], LAST_IS_0)
        return record.get("message", "")

    def test_pgmpy_has_the_first_variable_fastest(self):
        self.write("m.uai", SCOPES.format("") + PGMPY_ORDER)
        self.assertIn("pgmpy", self.assertRead("m.uai"))

    def test_a_bayes_file_that_may_be_agrums_needs_its_format(self):
        for entries, name in [(AGRUM_ORDER, "uai-agrum"), (USUAL_ORDER, "uai")]:
            self.write("m.uai", SCOPES.format("  # name") + entries)
            for words in ["aGrUM", "--from uai-agrum", "--from uai "]:
                self.assertRefused("m.uai", words)
            self.assertRead("m.uai", "--from", name)

    def test_comments_alone_are_no_doubt(self):
        self.write("m.uai", ROUNDED.replace("\n1 0\n2 0 1\n", "\n1 0 # a\n2 0 1 # b\n"))
        self.assertEqual(self.records("m.uai")[0]["status"], "ok")

    def test_agrums_markov_files_list_each_tables_order(self):
        self.write("m.uai", "MARKOV\n2 # nbr Nodes\n2 3\n1 # nbr Factors\n2 0 1\n"
                   "6 # {0, 1}\n1 4 2 5 3 6\n")
        self.assertClose(self.records("m.uai")[0]["marginals"][0], [6 / 21, 15 / 21])

    def test_xdsl_names_its_writer(self):
        for writer, entries in [("GeNIe 4", USUAL_ORDER), ("aGrUM 2.3.2", AGRUM_ORDER)]:
            self.write("m.xdsl", f"""<smile version="1.0" id="m"><nodes>
<cpt id="a"><state id="x"/><state id="y"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="b"><state id="x"/><state id="y"/><state id="z"/>
  <probabilities>0.5 0.3 0.2</probabilities></cpt>
<cpt id="c"><state id="x"/><state id="y"/><parents>a b</parents>
  <probabilities>{entries}</probabilities></cpt>
</nodes><extensions><genie version="1.0" app="{writer}"/></extensions></smile>""")
            self.assertEqual("aGrUM" in self.assertRead("m.xdsl"), "aGrUM" in writer)

    def test_a_network_without_evidence_has_a_log_z_of_exactly_zero(self):
        self.command("generate", "bayes", "--size", 12, "--count", 20, "-o", "networks")
        for engine in "exact", "brute", "wmb", "anytime":
            records = self.records("networks", "--engine", engine)
            self.assertEqual([record["log_z"] for record in records], [0] * 20, engine)


if __name__ == "__main__":
    unittest.main()
