"""pgm-batch-formats(5) tells the truth: its recipes run as printed, and its table is complete."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import unittest

from harness import COMMAND, DATASETS, SOURCE_DIR, TWO_NODES, CommandTest
from manual import examples

PAGE = "pgm-batch-formats.5"
NETWORKX_RECIPE, OCTAVE_RECIPE = examples(PAGE)
TABLE = re.search(r"^_\n(.*?)^\.TE", (SOURCE_DIR / "man" / PAGE).read_text(), re.M | re.S)[1]


class RecipeTest(CommandTest):
    def run_script(self, *command):
        """Run with pgm-batch on the path, and return the last line of output as JSON."""
        (self.dir / "datasets").symlink_to(DATASETS)
        path = f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(command, cwd=self.dir, env={**os.environ, "PATH": path},
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout.splitlines()[-1])

    @unittest.skipUnless(importlib.util.find_spec("networkx"), "needs networkx")
    def test_networkx(self):
        self.write("recipe.py", NETWORKX_RECIPE + """
print(json.dumps([G.nodes[0], G.nodes[1], G.edges[0, 1], H.edges[0, 1]], default=np.ndarray.tolist))
""")
        first, second, edge, loaded_edge = self.run_script(sys.executable, "recipe.py")
        self.assertClose([first["marginal"], second["marginal"]], [[0.36, 0.64], [0.2, 0.8]])
        self.assertEqual([first["best"], second["best"]], [1, 1])
        # By hand: (1 for the sampled entry, less its probability) / entry, with Z = 50.
        self.assertClose(second["gradient"], [-0.2, 0.04])
        self.assertClose(edge["gradient"], [[-0.04, 0.8], [-0.04, -0.2]])
        self.assertEqual(loaded_edge["binary_potential"], edge["binary_potential"])

    @unittest.skipUnless(shutil.which("octave-cli"), "needs Octave")
    def test_octave(self):
        self.write("recipe.m", OCTAVE_RECIPE + "disp(jsonencode(M))\n")
        marginals = self.run_script("octave-cli", "--norc", "--no-history", "--quiet", "recipe.m")
        self.assertEqual([(m["var"], m["card"]) for m in marginals], [(1, 2), (2, 3)])
        self.assertClose([m["val"] for m in marginals], [[0.2, 0.8], [0.18, 0.14, 0.68]])


class TableTest(CommandTest):
    rows = [line.replace(r"\&", "").split("\t") for line in TABLE.splitlines()]

    def test_it_lists_the_formats_that_the_command_has(self):
        listing = self.command("convert", "--help").stdout.split("Model formats:\n")[1]
        formats = re.findall(r"^  ([\w-]+) +(\.\w+) .*?(?:\((read|write) only\))?$", listing, re.M)
        self.assertEqual([(row[0], row[1].split()[0], row[2]) for row in self.rows],
                         [(name, suffix, use or "both") for name, suffix, use in formats])

    def test_writers_keep_what_it_says(self):
        self.write("a.yaml", "variables: {rain: [dry, wet]}\n"
                   "factors: [{variable: rain, table: [0.25, 0.75]}]\n"
                   "evidence: {rain: wet}\nsamples: [{rain: wet}]\n")
        self.write("markov.uai", TWO_NODES)
        for name, suffixes, use, models, _, names, inside in self.rows:
            if use != "both":
                continue
            with self.subTest(name):
                output = name + suffixes.split()[0]
                self.command("convert", "a.yaml", output, "--to", name)
                self.assertEqual("variable_names" in self.records(output)[0], names == "yes")
                for letter, sidecar in ("E", "evid"), ("S", "samples"):
                    self.assertEqual((self.dir / f"{output}.{sidecar}").exists(),
                                     letter not in inside)
                self.command("convert", "markov.uai", f"2{output}", "--to", name,
                             status=int(models in ("Bayesian", "clauses")))


if __name__ == "__main__":
    unittest.main()
