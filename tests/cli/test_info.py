"""`info`: sizes, predictions and validation."""

import csv
import unittest

from batches import LAWN, BatchTest
from harness import TWO_NODES


class InfoTest(BatchTest):
    def test_sizes(self):
        (row,) = self.records("info", LAWN, "-e", "wet=yes")
        counted = {"format": "yaml", "variables": 4, "factors": 4, "max_states": 2, "max_scope": 3,
                   "entries": 18, "zeros": 1, "observed": 1, "fits": True}
        self.assertEqual({key: row[key] for key in counted}, counted)

    def test_the_prediction_is_what_a_run_does(self):
        self.command("generate", "ktree", "-n", 40, "--width", 7, "-o", "k.uai")
        (row,) = self.records("info", "k.uai")
        (record,) = self.records("k.uai")
        for key in ("width", "work"):
            self.assertEqual(row[key], record["run"][key])
        self.assertGreaterEqual(row["width"], 7)

    def test_each_task_has_its_own_prediction(self):
        self.command("generate", "grid", "-n", 7, "--coupling", 3, "--samples", 2, "-o", "g.uai")
        corners = ("--query", "0,3,6,21,27,42,45,48")
        widths = {}
        for task in "pr map maxmar grad cliques joint maxjoint mmap sample".split():
            (row,) = self.records("info", "g.uai", "-t", task, *corners)
            widths[task] = row["width"]
            if task in ("map", "mmap"):  # which bounds may make cheaper
                continue
            (record,) = self.records("g.uai", "-t", task, *corners)
            self.assertEqual([row["width"], row["work"]],
                             [record["run"]["width"], record["run"]["work"]], task)
        self.assertGreater(widths["mmap"], widths["pr"])
        self.assertGreaterEqual(widths["map"], 7)  # the treewidth of the grid

    def test_marginal_map_can_be_too_large_on_a_tree(self):
        # Summing out the centre joins all 60 leaves in one table.
        self.command("generate", "star", "-n", 61, "-o", "star.uai")
        leaves = ",".join(map(str, range(1, 61)))
        (row,) = self.records("info", "star.uai", "-t", "mmap", "--query", leaves)
        self.assertEqual((row["fits"], row["width"], row["work"]), (False, None, 2.0**60))
        self.assertTrue(self.records("info", "star.uai", "-t", "map")[0]["fits"])

    def test_an_unknown_width_is_absent_and_a_timeout_has_its_seconds(self):
        self.command("generate", "grid", "-n", 27, "-o", "g.uai")
        (record,) = self.records("g.uai", "--engine", "bp", "--iterations", 1)
        self.assertNotIn("width", record["run"])
        (record,) = self.records("g.uai", "--timeout", 0.05, status=1)
        self.assertEqual(record["status"], "timeout")
        self.assertGreater(record["seconds"], 0.04)
        self.write("alone.uai", "MARKOV 1 2 1 1 0 2 1 2")
        self.assertEqual(self.records("alone.uai")[0]["run"]["width"], 0)

    def test_a_model_past_the_limits_is_still_valid(self):
        self.command("generate", "grid", "-n", 12, "-o", "g.uai")
        (row,) = self.records("info", "g.uai", "--max-work", 1000)
        self.assertEqual((row["status"], row["fits"]), ("too_large", False))
        self.assertGreater(row["work"], 1000)

    def test_it_validates_models_and_cases(self):
        self.write("d/a.uai", TWO_NODES[:-3])
        self.write("d/b,c.uai", TWO_NODES)
        self.command("info", "d", "-o", "info.csv", status=1)
        with open(self.dir / "info.csv", newline="") as file:
            bad, good = csv.DictReader(file)
        self.assertRegex(bad["message"], r"^d/a.uai:\d+: ")
        self.assertEqual((good["model"], good["variables"]), ("d/b,c.uai", "2"))
        self.write("cases.csv", "rain\nyes\nmaybe\n")
        text = self.command("info", LAWN, "--cases", "cases.csv", status=1).stdout
        self.assertIn("cases.csv:3: ", text)


if __name__ == "__main__":
    unittest.main()
