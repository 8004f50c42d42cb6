"""Writing BIF, NET, XMLBIF and XDSL, and drawing for Graphviz."""

import json
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from bayesian import NAMES, STATES, TABLES, WRITTEN, NetworkTest, random_network, uai_text
from harness import TWO_NODES

AWKWARD = ["<5", ">5", "a b", "a_b", "a-b", "1.5", "-1", "10_mg", "1e5", "table", "node", "é", "少",
           'say "no"', "a\\b", "x & <y>", " padded ", "two\nlines", "50%", "/* c */", "\uffff"]


class Writing(NetworkTest):
    def awkward_model(self):
        """Each awkward name is that of a variable, and of one of the first variable's states."""
        variables = {name: ["yes", "no"] for name in AWKWARD} | {AWKWARD[0]: AWKWARD}
        factors = [{"variable": name, "table": [1 / len(states)] * len(states)}
                   for name, states in variables.items()]
        return self.write("m.yaml", json.dumps({"variables": variables, "factors": factors}))

    def test_names_and_tables_survive_with_no_remark(self):
        for suffix in WRITTEN:
            with self.subTest(suffix):
                done = self.command("convert", self.edited("erg"), f"out.{suffix}")
                self.assertEqual(done.stderr, "")
                self.assertEqual(self.tables(f"out.{suffix}"), TABLES)
                self.assertEqual(self.names(f"out.{suffix}"), (NAMES, STATES))

    def test_random_networks_come_back_bit_for_bit(self):
        for seed in range(40):
            self.write(f"in/{seed}.uai", uai_text(*random_network(seed)))
        self.command("convert", "in", "direct", "--to", "uai")
        for suffix in WRITTEN:
            self.command("convert", "in", suffix, "--to", suffix)
            self.command("convert", suffix, f"{suffix}_back", "--to", "uai")
            for seed in range(40):
                self.assertEqual((self.dir / f"{suffix}_back/{seed}.uai").read_text(),
                                 (self.dir / f"direct/{seed}.uai").read_text())

    def test_evidence_still_means_the_same(self):
        self.write("m.bif.evid", "1 0 1\n")
        before, = self.records(self.edited("bif"))
        for suffix in WRITTEN:
            self.command("convert", "m.bif", f"out.{suffix}")
            self.assertClose(self.records(f"out.{suffix}")[0]["marginals"], before["marginals"])

    def test_xdsl_lists_parents_first(self):
        self.command("convert", self.edited("bif"), "out.xdsl")
        nodes = ElementTree.parse(self.dir / "out.xdsl").find("nodes")
        self.assertEqual([node.get("id") for node in nodes], ["Snow", "Road", "Late"])

    def test_respelled_names_stay_distinct_and_are_reported_once(self):
        path = self.awkward_model()
        kept = {"bif": set(AWKWARD) - {'say "no"'}, "net": {"a_b", "table"},
                "xdsl": {"a_b", "table", "node", "é", "少"},
                "xmlbif": set(AWKWARD) - {" padded ", "two\nlines", "\uffff"}}
        for suffix in WRITTEN:
            with self.subTest(suffix):
                remark, = self.command("convert", path, f"out.{suffix}").stderr.splitlines()
                self.assertIn("respelled", remark)
                self.assertEqual(self.tables(f"out.{suffix}"), self.tables(path))
                names, _ = self.names(f"out.{suffix}")
                self.assertEqual({new for new, old in zip(names, AWKWARD) if new == old},
                                 kept[suffix])

    def test_signs_become_words(self):
        self.command("convert", self.edited("bif", "clear", "<5", "shut", ">=12"), "out.xdsl")
        self.assertEqual(self.names("out.xdsl")[1][1], ["lt5", "slow", "gteq12"])

    def test_what_is_no_bayesian_network_is_refused(self):
        half = [0.5] * 4
        models = {
            "a Markov network": TWO_NODES,
            "sum to 0.5, not 1": uai_text([2], [([0], [0.25, 0.25])]),
            "cycle": uai_text([2, 2], [([1, 0], half), ([0, 1], half)]),
            "has no table": uai_text([2, 2], [([0, 1], half)]),
        }
        for cause, text in models.items():
            for suffix in WRITTEN:
                with self.subTest(cause=cause, suffix=suffix):
                    done = self.command("convert", self.write("m.uai", text), f"out.{suffix}",
                                        status=1)
                    self.assertIn(cause, done.stderr)
                    self.assertFalse((self.dir / f"out.{suffix}").exists())

    def test_a_network_that_passed_for_a_factor_graph_is_accepted(self):
        self.write("m.uai", uai_text([2, 3, 2], TABLES, "MARKOV"))
        self.command("convert", "m.uai", "out.bif")
        self.assertEqual(self.tables("out.bif"), TABLES)

    def test_a_long_chain_listed_backwards_does_not_overflow_the_stack(self):
        count = 50000
        tables = [([v + 1, v], [1, 0, 0, 1]) for v in range(count - 1)] + [([count - 1], [1, 0])]
        self.command("convert", self.write("m.uai", uai_text([2] * count, tables)), "out.net")
        self.assertEqual(self.tables("out.net"), tables)

    @unittest.skipUnless(shutil.which("dot"), "needs Graphviz")
    def test_graphviz_shows_names_as_text(self):
        self.command("convert", self.awkward_model(), "out.dot")
        drawing = subprocess.run(["dot", "-Tjson", "out.dot"], cwd=self.dir, capture_output=True,
                                 check=True).stdout
        labels = [step["text"] for node in json.loads(drawing)["objects"]
                  for step in node["_ldraw_"] if "text" in step]
        self.assertEqual(labels, [name.replace("\n", " ") for name in AWKWARD])


class Drawing(NetworkTest):
    def draw(self, path, *options):
        self.command("convert", path, "out.dot", *options)
        return (self.dir / "out.dot").read_text()

    def test_a_bayesian_network_has_arrows_from_parents(self):
        text = self.draw(self.edited("bif"))
        self.assertTrue(text.startswith('digraph "commute"'))
        self.assertEqual(re.findall(r'label="(\w+)"', text), NAMES)
        self.assertEqual(re.findall(r"v\d -> v\d", text), ["v1 -> v0", "v2 -> v0", "v2 -> v1"])

    def test_a_markov_network_has_lines_and_factor_nodes(self):
        text = self.draw(self.write("m.uai", uai_text([2, 3, 2], TABLES, "MARKOV")))
        self.assertEqual(re.findall(r"\w+ -- \w+", text),
                         ["f0 -- v1", "f0 -- v2", "f0 -- v0", "v2 -- v1"])

    def test_the_clique_tree_of_a_chain(self):
        chain = [([v, v + 1], [1, 2, 3, 4]) for v in range(3)]
        text = self.draw(self.write("m.uai", uai_text([2] * 4, chain, "MARKOV")), "--clique-tree")
        cliques = re.findall(r'^  c\d+ \[label="(.*)"', text, re.MULTILINE)
        self.assertCountEqual([sorted(label.split(", ")) for label in cliques],
                              [["0", "1"], ["1", "2"], ["2", "3"]])
        self.assertCountEqual(re.findall(r'-- c\d+ \[label="(.*)"', text), ["1", "2"])


if __name__ == "__main__":
    unittest.main()
