"""UAI and .LG models, and the files of evidence, samples and queries beside them."""

import gzip
import math
import os
import unittest

import manual
from harness import TWO_NODES
from model_files import TWO_NODES_MODEL, ModelFileTest


class ModelTest(ModelFileTest):
    def test_files_as_people_save_them_read_alike(self):
        plain = TWO_NODES.encode()
        variants = {
            "manual": manual.examples("pgm-batch-uai.5")[0],
            "windows": b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n"),
            "old mac": b"# note\r" + plain.replace(b"\n", b"\r"),
            "one line": plain.replace(b"\n", b"\t").lower().strip(),
            "comments": b"c by hand\n" + plain.replace(b"\n", b"# note\n\n"),
            "numbers": plain.replace(b"4 1 1 3", b"+4 1. .1e1 30E-1"),
            "gzip members": gzip.compress(plain[:9]) + gzip.compress(plain[9:]) + bytes(100)}
        for name, content in variants.items():
            with self.subTest(name):
                self.assertEqual(self.model(self.write("no-suffix", content)), TWO_NODES_MODEL)
        self.assertEqual(self.model("-", input=TWO_NODES), TWO_NODES_MODEL)

    def test_a_bayesian_scope_ends_with_its_child(self):
        self.write("m.uai", "BAYES 2 1 2 2 2 1 0 0  2 1 5e-324  1 7")
        self.assertEqual(self.model("m.uai")["factors"], [
            {"variable": 0, "given": [1], "table": [[1], [5e-324]]}, {"scope": [], "table": [7]}])

    def test_only_the_suffix_or_an_option_makes_logs(self):
        text = "MARKOV 1 3 1 1 0 3 -2 -inf -1e999"
        want = [{"scope": [0], "log_table": [-2, -math.inf, -math.inf]}]
        self.assertEqual(self.model(self.write("m.lg.gz", text))["factors"], want)
        self.assertEqual(self.model("-", "--from", "lg", input=text)["factors"], want)
        self.assertRefused(self.write("m.uai", text), "needs the suffix .LG")

    def test_bad_models_are_refused_with_line_and_cause(self):
        for old, new, message in [
                ("MARKOV", "MARKUP", ":1: expected MARKOV or BAYES, but found 'MARKUP'"),
                ("2\n2 2\n3", "2\n2 0\n3", ":3: variable 1 has no states"),
                ("MARKOV\n2", "MARKOV\n99999999999999999999", ":2: expected a variable count of"),
                ("2 0 1", "2 0 2", ":7: factor 2 refers to variable 2"),
                ("2 0 1", "2 1 1", ":7: factor 2 has variable 1 twice"),
                ("4\n4 1", "3\n4 1", ":12: factor 2 has 3 entries, but its scope needs 4"),
                ("1 5", "1 -5", ":11: expected an entry that is finite and not negative"),
                ("1 5", "1 nan", ":11: expected an entry that is finite"),
                ("1 5", "1 inf", ":11: expected an entry that is finite"),
                ("1 5", "1 1e-400", ":11: 1e-400 is beyond the range of a double"),
                ("1 5", "1 0,5", ":11: expected a table entry, but found '0,5'"),
                ("1 5", "1\xa05", "no-break space"),
                ("1 1 3", "1 1", ":13: expected a table entry, but the file ends"),
                ("1 1 3\n", "1 1 3\n9", ":14: expected the end of the file"),
                ("1 1 3\n", "1 1 3\n\0", ":14: found a NUL byte"),
                (TWO_NODES, "MARKOV 3 9999 9999 9999 1\n3 0 1 2", ":2: the table of factor 0 is"),
                (TWO_NODES, "", "m.uai: the file is empty")]:
            with self.subTest(message):
                self.assertRefused(self.write("m.uai", TWO_NODES.replace(old, new)), message)
        self.assertRefused(self.write("m.uai", gzip.compress(TWO_NODES.encode())[:-3]), "damaged")
        self.assertRefused("missing.uai", "missing.uai: cannot read: No such file")


class SidecarTest(ModelFileTest):
    def setUp(self):
        super().setUp()
        self.write("m.uai", TWO_NODES)

    def test_both_forms_of_evidence(self):
        for text, want in [
                ("", None), ("0", None), ("1 0", {}), ("1 1 0", {1: 0}), ("1\n1 1 0", {1: 0}),
                ("/* Evidence */ 1 0 1", {0: 1}), ("2 1 0 1 1 1 0", [{0: 1}, {1: 0}]),
                # These fit both forms.
                ("2 0 1 1 0", {0: 1, 1: 0}), ("2\n0 1\n1 0", {0: 1, 1: 0}),
                ("2\n0\n1\n1\n0", {0: 1, 1: 0}), ("2\n0\n1 1 0", [{}, {1: 0}]),
                ("2 1 0 1 0", {1: 0}), ("2\n0\n1 0 0", [{}, {0: 0}])]:
            with self.subTest(text):
                self.write("m.uai.evid", text)
                self.assertEqual(self.model("m.uai").get("evidence"), want)

    def test_the_form_that_is_in_range_is_taken(self):
        self.write("m.uai", "MARKOV 3 2 2 2 0")
        self.write("m.uai.evid", "2 1 2 0 0")
        self.assertEqual(self.model("m.uai")["evidence"], [{2: 0}, {}])

    def test_evidence_is_found_in_order(self):
        self.write("m.uai.gz", TWO_NODES)
        for name, variable, state in [("m.evid.gz", 0, 0), ("m.evid", 0, 1),
                                      ("m.uai.evid", 1, 0), ("m.uai.gz.evid", 1, 1)]:
            self.write(name, gzip.compress(f"1 {variable} {state}".encode()))
            self.assertEqual(self.model("m.uai.gz")["evidence"], {variable: state})

    def test_samples_may_have_gaps(self):
        self.write("m.uai.samples", "0 1\r\n\r\n*,0\r\n1 NA")
        self.assertEqual(self.model("m.uai")["samples"], [{0: 0, 1: 1}, {1: 0}, {0: 1}])

    def test_bad_sidecars_are_refused_with_line_and_cause(self):
        for suffix, text, message in [
                ("evid", "1\n0 2", ":2: variable 0 has no state 2"),
                ("evid", "3\n0 1\n1 1\n5 0", ":4: the evidence is on variable 5"),
                ("evid", "3 0 0 1 1 0 1", ":1: conflicting evidence"),
                ("evid", "2 0 1 0 0", ":1: conflicting evidence"),
                ("evid", "0\n1 1", ":2: the count is 0"),
                ("evid", "1 a b", ":1: expected a count or an index"),
                ("samples", "0 1\n0\n", ":2: this sample has 1 states, but the model has 2"),
                ("samples", "0 1\n0 2\n", ":2: variable 1 has no state 2"),
                ("query", "2 1 1", ":1: the query has variable 1 twice"),
                ("query", "1 2", ":1: expected a variable index of at most 1")]:
            with self.subTest(message):
                path = self.write(f"m.uai.{suffix}", text)
                self.assertRefused("m.uai", path.name + message)
                path.unlink()

    def test_a_bad_case_fails_alone_with_its_line(self):
        self.write("m.uai.evid", "5\r\n1 0 1\r\n1 0 2\r\n\r\n2 1 0 1 1\r\n1 7 0\r\n1 1 0\r\n")
        for options in [(), ("--evidence", "m.uai.evid")]:
            records = self.records("m.uai", *options, status=1)
            self.assertEqual([r.get("evidence") for r in records],
                             [[[0, 1]], None, None, None, [[1, 0]]])
            for record, cause in zip(records[1:], ["3: variable 0 has no state 2", "5: conflicting",
                                                   "6: the evidence is on variable 7"]):
                self.assertEqual(record["status"], "error")
                self.assertIn(f"m.uai.evid:{cause}", record["message"])
        self.assertRefused("m.uai", "m.uai.evid:3: variable 0 has no state 2")

    def test_unreadable_evidence_is_not_taken_for_none(self):
        (self.dir / "m.evid").symlink_to("gone")
        self.assertRefused("m.uai", "m.evid: cannot read")
        os.mkfifo(self.dir / "m.uai.evid")
        self.assertRefused("m.uai", "m.uai.evid: this is not a regular file")

    def test_evidence_beside_a_model_in_capitals(self):
        self.write("A.UAI", TWO_NODES)
        self.write("A.UAI.EVID", "1 0 1")
        self.assertEqual(self.records("A.UAI")[0]["evidence"], [[0, 1]])


if __name__ == "__main__":
    unittest.main()
