"""What `convert`, `learn` and `generate` must leave alone when they write a model."""

import unittest

from harness import DATASETS, TWO_NODES
from model_files import ModelFileTest

SIDECARS = {"evid": "1 0 1\n", "samples": "0 1\n1 1\n", "query": "1 1\n"}


class SparingTest(ModelFileTest):
    def setUp(self):
        super().setUp()
        self.write("m.uai", TWO_NODES)
        self.write("data.samples", "0 0\n0 1\n1 0\n1 1\n")

    def test_deleting_a_sidecar_needs_force(self):
        for command in (["convert", "m.uai", "w.uai"], ["generate", "tree", "-o", "w.uai"],
                        ["learn", "m.uai", "--samples", "data.samples", "-o", "w.uai"]):
            for suffix, text in SIDECARS.items():
                with self.subTest(command[0], suffix=suffix):
                    self.write("w.uai", "earlier")
                    sidecar = self.write(f"w.uai.{suffix}", text)
                    message = self.command(*command, status=1).stderr
                    self.assertRegex(message, f"would delete w.uai.{suffix}.*--force")
                    self.assertEqual(sidecar.read_text(), text)
                    self.assertEqual((self.dir / "w.uai").read_text(), "earlier")
                    self.command(*command, "--force")
                    self.assertFalse(sidecar.exists())

    def test_so_does_changing_one_but_not_writing_the_same(self):
        self.write("m.uai.evid", "1 0 1\n")
        sidecar = self.write("w.uai.evid", "# from the survey\n1\n0 1\n")
        self.command("convert", "m.uai", "w.uai")
        self.assertIn("survey", sidecar.read_text())
        self.write("m.uai.evid", "1 0 0\n")
        self.assertIn("would change", self.command("convert", "m.uai", "w.uai", status=1).stderr)
        self.command("convert", "m.uai", "w.uai", "--force")
        self.assertEqual(sidecar.read_text(), "1 0 0\n")

    def test_a_model_never_replaces_results(self):
        results = self.dir / "r.h5"
        self.command("m.uai", "-o", results)
        before = results.read_bytes()
        for command in (["convert", DATASETS, results], ["convert", "m.uai", results],
                        ["learn", "m.uai", "--samples", "data.samples", "-o", results]):
            self.assertIn("holds the results", self.command(*command, "--force", status=2).stderr)
        self.assertEqual(results.read_bytes(), before)

    def test_learn_never_replaces_its_standard_input(self):
        with open(self.dir / "m.uai") as model:
            done = self.command("learn", "-", "--samples", "data.samples", "-o", "m.uai",
                                stdin=model, status=2)
        self.assertIn("which is an input", done.stderr)
        self.assertEqual((self.dir / "m.uai").read_text(), TWO_NODES)

    def test_a_sidecar_that_the_model_overrides_is_named(self):
        self.write("m.yaml", "variables: [2]\nfactors: []\nevidence: {0: 0}\n")
        self.write("m.yaml.evid", "1 0 1\n")
        [record] = self.records("m.yaml")
        self.assertEqual(record["marginals"], [[1, 0]])
        self.assertIn("m.yaml.evid is not read", record["message"])

    def test_learn_names_hidden_variables(self):
        self.write("data.csv", "cloudy,wet\nyes,yes\nno,no\n")
        done = self.command("learn", DATASETS / "lawn.yaml", "--samples", "data.csv")
        self.assertRegex(done.stderr, "hidden, with no value in any sample: .*'rain'")

    def test_convert_can_be_quiet(self):
        for arguments in ([DATASETS / "lawn.yaml", "w.uai"], [DATASETS, "all", "--to", "uai"]):
            self.assertIn("drops the names", self.command("convert", *arguments).stderr)
            self.assertEqual(self.command("convert", "-q", *arguments).stderr, "")


if __name__ == "__main__":
    unittest.main()
