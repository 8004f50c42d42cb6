"""What a person sees: probabilities in words, drawings, and the manual's worked example."""

import csv
import math
import os
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from harness import COMMAND, DATASETS, SOURCE_DIR, CommandTest
from reference import uai

LAWN = DATASETS / "lawn.yaml"


class Words(CommandTest):
    def probabilities(self, *arguments):
        text = self.command(*arguments).stdout
        return [(what, float(p)) for what, p in re.findall(r"probability of the (.*): (.*)", text)]

    def test_the_evidence_and_its_best_explanation(self):
        # P(rain) = 0.31, and its best explanation is cloudy, with the sprinkler off and a wet lawn.
        best = 0.4 * 0.9 * 0.7 * 0.9 / 0.31
        self.write("cases.csv", "rain\n" + "yes\n" * 10)
        for options, count in (["-e", "rain=yes"], 1), (["--cases", "cases.csv"], 10):
            found = self.probabilities(LAWN, "-t", "map", *options)
            self.assertEqual([what for what, _ in found], ["evidence", "MAP assignment"] * count)
            self.assertClose([p for _, p in found], [0.31, best] * count)
        self.assertNotIn("log_z", self.records(LAWN, "-t", "map")[0])

    def test_only_what_is_a_probability_is_called_one(self):
        self.assertEqual(self.probabilities(LAWN), [])
        self.assertEqual(self.probabilities(LAWN, "-e", "rain=5:1"), [])
        self.assertEqual(self.probabilities(DATASETS / "two_nodes.uai", "-e", "1=1", "-t", "map"),
                         [("MAP assignment", 0.75)])

    def test_a_probability_below_the_range_of_a_double(self):
        tables = [([v], [2e-200, 1]) for v in range(3)]
        self.write("rare.uai", uai([2] * 3, tables).replace("MARKOV", "BAYES"))
        self.assertIn("evidence: 8e-600\n", self.command("rare.uai", "-e", "0=0,1=0,2=0").stdout)

    def test_a_map_whose_probability_is_costly_goes_without(self):
        pairs = [((a, b), [2, 1, 1, 3]) for a in range(60) for b in range(a)]
        text = self.command(self.write("wide.uai", uai([2] * 60, pairs)), "-t", "map").stdout
        self.assertIn("MAP assignment: 0=1", text)
        self.assertNotIn("probability", text)

    def test_a_query_with_map_points_to_mmap(self):
        self.assertIn("-t mmap", self.command(LAWN, "-t", "map", "--query", "rain").stderr)
        self.assertNotIn("mmap", self.command(LAWN, "-t", "map,mar", "--query", "rain").stderr)


@unittest.skipUnless(shutil.which("dot"), "Graphviz is not installed")
class Drawings(CommandTest):
    def draw(self, *arguments, status=0):
        """The texts of each node, and the edges, as Graphviz renders them."""
        self.command(*arguments, "-o", "out.dot", status=status)
        done = subprocess.run(["dot", "-Tsvg", "out.dot"], cwd=self.dir, capture_output=True)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        groups = ElementTree.fromstring(done.stdout).findall(".//{*}g")
        return ([[text.text for text in group.findall(".//{*}text")]
                 for group in groups if group.get("class") == "node"],
                {group.find("{*}title").text for group in groups if group.get("class") == "edge"})

    def test_bars_evidence_and_a_cut_arc(self):
        nodes, edges = self.draw(LAWN, "-e", "cloudy=yes,wet=1:1", "--do", "sprinkler=off")
        self.assertCountEqual(nodes, [["cloudy", "observed", "yes", "100.0%", "no", "0.0%"],
                                      ["sprinkler", "do", "on", "0.0%", "off", "100.0%"],
                                      ["rain", "yes", "70.0%", "no", "30.0%"],
                                      ["wet", "soft evidence", "yes", "63.0%", "no", "37.0%"]])
        self.assertEqual(edges, {"v0->v2", "v1->v3", "v2->v3"})
        self.assertIn(";0.630:", (self.dir / "out.dot").read_text())

    def test_only_the_query_has_bars(self):
        nodes, edges = self.draw(DATASETS / "two_nodes.uai", "--query", "1")
        self.assertCountEqual(nodes, [["0"], ["1", "0", "20.0%", "1", "80.0%"]])
        self.assertEqual(edges, {"v0--v1"})

    def test_names_stay_text(self):
        self.write("m.yaml", "variables: {'<b>\\N&]]>': ['\\G', '\"']}\n"
                   "factors: [{scope: '<b>\\N&]]>', table: [1, 1.0e-9]}]\n")
        self.assertEqual(self.draw("m.yaml")[0], [["<b>\\N&]]>", "\\G", ">99.9%", '"', "<0.1%"]])

    def test_a_failure_is_drawn_as_its_cause(self):
        self.draw(self.write("bad.uai", "MARKOV 1"), status=1)
        self.assertIn("<b>error</b>", (self.dir / "out.dot").read_text())

    def test_it_needs_marginals_and_the_model(self):
        self.assertIn("mar", self.command(LAWN, "-t", "map", "-o", "x.dot", status=2).stderr)
        self.command(LAWN, "-o", "r.h5")
        done = self.command("merge", "r.h5", "-o", "x.dot", status=1)
        self.assertIn("needs the model", done.stderr)


class WorkedExample(CommandTest):
    def test_its_commands_print_what_it_shows(self):
        page = (SOURCE_DIR / "docs" / "worked-example.md").read_text()
        steps = re.findall(r"^```console\n\$ (.*?[^\\])\n(.*?)^```", page, re.M | re.S)
        self.assertEqual(len(steps), 3)
        (self.dir / "examples").symlink_to(SOURCE_DIR / "examples")
        environment = {**os.environ, "PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"}

        def steady(text):
            """Without times, and the last digits of a long number."""
            return re.sub(r" in [\d.]+ s|(?<=\.\d{4})\d+", "", text)

        for script, shown in steps:
            done = subprocess.run(["sh", "-ec", script], cwd=self.dir, env=environment,
                                  capture_output=True, text=True, check=True)
            self.assertEqual(steady(done.stderr), steady(shown))

        rows = list(csv.DictReader((self.dir / "predictions.csv").read_text().splitlines()))
        accuracy = sum(row["prediction"] == row["truth"] for row in rows) / len(rows)
        of_truths = [float(row["survived=" + row["truth"]]) for row in rows]
        log_loss = -sum(map(math.log, of_truths)) / len(rows)
        self.assertIn(f"accuracy {accuracy:.4f}", page)
        self.assertIn(f"log loss {log_loss:.4f}", page)


if __name__ == "__main__":
    unittest.main()
