"""Netica's .dne and Microsoft's .dsc, against the same network in BIF."""

import unittest

from bayesian import BIF
from factor_formats import FactorFormatTest

DNE = """// ~->[DNET-1]->~
bnet commute {
comment = "a \\"node\\" {; \\
    and more";
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; NodeSet Node {BuiltIn = 1;}; };
node Late {
    probs =
        // yes no    // Road Snow ;
        (((0.3, 0.7), (0.1, 0.9)), ((0.6, 0.4), (0.45, 0.55)), ((1, 0), (0.95, 0.05)));
    kind = NATURE; states = (yes, no); parents = (Road, Snow);
    user U1 { states = "none"; };
    };
node TITLE1 { kind = CONSTANT; discrete = FALSE; parents = (); };
node Road { states = (clear, slow, shut); parents = (Snow); probs = ((0.2, 0.5), (0.875, 0.125)); };
node Snow { discrete = TRUE; states = (some, none); parents = (); probs = (0.25, 0.75); };
ElimOrder = (Late, Road, Snow);
};
"""

DSC = """belief network "commute"
properties { type Note = string, "{"; }
node Late { name : "Late?"; type : discrete[2] = { "yes", "no" }; position : (1, 2); }
node Road { type : discrete [ 3 ] = { "clear", "slow", "shut" }; }
node Snow { type is discrete [ 2 ] = { some, none }; }
probability ( Late | Road, Snow ) {
  (0, 0) : 0.3, 0.7; (1, 0) : 0.6, 0.4; (2, 0) : 1, 0;
  (0, 1) : 0.1, 0.9; default : 0.45, 0.55; (2, 1) : 0.95, 0.05;
}
probability ( Road | Snow ) { (0) = 0.2, 0.5, 0.3; (1) = 0.875, 0.125, 0; }
probability ( Snow ) { 0.25, 0.75; }
"""


def with_node(node):
    """The node is on line 16."""
    return DNE.replace("ElimOrder", node + "\nElimOrder")


class NetworkTest(FactorFormatTest):
    def test_both_give_the_network_and_write_it_back(self):
        wanted = self.read("m.bif", BIF)
        for suffix, text in ("dne", DNE), ("dnet", DNE.replace("\n", "\r\n")), ("dsc", DSC):
            self.write(f"a.{suffix}", text)
            self.command("convert", "m.bif", f"b.{suffix}")
            for name in f"a.{suffix}", f"b.{suffix}":
                with self.subTest(name):
                    self.assertEqual(self.model(name).scopes, wanted.scopes)
                    self.assertClose(self.model(name).tables, wanted.tables, 1e-15)
                    self.assertEqual(self.names(name), self.names("m.bif"))

    def test_netica_nodes_with_levels_and_a_function(self):
        self.write("a.dne", with_node("node Wait { discrete = FALSE; levels = (0, 5, INFINITY); "
                                      "parents = (Snow); functable = (#1, #0); };"))
        [record] = self.records("a.dne")
        self.assertEqual(record["state_names"][3], ["0 to 5", "5 to INFINITY"])
        self.assertClose(record["marginals"][3], [0.75, 0.25])
        self.command("convert", "a.dne", "b.dne")
        self.assertEqual(self.names("b.dne"), self.names("a.dne"))

    def test_netica_utilities_and_findings_get_a_remark(self):
        text = with_node("node Cost { kind = UTILITY; parents = (Late); functable = (1, 0); };")
        self.write("a.dne", text.replace("discrete = TRUE;", "evidence = some;"))
        [record] = self.records("a.dne")
        self.assertEqual(len(record["marginals"]), 3)
        self.assertIn("utility node", record["message"])
        self.assertIn("findings", record["message"])

    def test_netica_takes_missing_probabilities_as_uniform(self):
        for table, first in ("", 0.5), ("probs = ((@undef, @undef), (1, 0));", 0.875):
            node = f"node X {{ states = (a, b); parents = (Snow); {table} }};"
            self.write("a.dne", with_node(node))
            [record] = self.records("a.dne")
            self.assertClose(record["marginals"][3][0], first)
            self.assertIn("taken as uniform, as in Netica, in 1 node, 'X'", record["message"])

    def test_netica_faults_are_reported_with_their_line(self):
        states = "states = (a, b);"
        self.assertAllRefused("bad.dne", [(with_node(node), 16, cause) for node, cause in [
            (f"node X {{ kind = DECISION; {states} }};", "of kind DECISION"),
            (f"param X {{ kind = DISCONNECTED; {states} }};", "only a fragment"),
            ("node X { discrete = FALSE; };", "continuous"),
            (f'node X {{ {states} equation = "X () = a"; }};', "only an equation"),
            (f"node X {{ {states} probs = (@undef, 1); }};", "the rest of a missing row"),
            (f"node X {{ {states} parents = (Snow); delays = (1); }};", "a delay"),
            (f"node X {{ {states} parents = (TITLE1); }};", "no nature node"),
            (f"node X {{ {states} probs = (0.5, 0.25); }};", "sum to 0.75"),
            (f"node X {{ {states} probs = (1.5); }};", "sum to 1.5"),
            (f"node X {{ {states} probs = (0.5, 0.5, 0); }};", "has 3 entries"),
            (f"node X {{ {states} functable = c; }};", "no state 'c'"),
            ("node X (Kind) { };", "inherits")]])

    def test_dsc_faults_are_reported_with_their_line(self):
        self.assertAllRefused("bad.dsc", [
            (DSC.replace("discrete [ 3 ]", "discrete [ 4 ]"), 4, "declares 4 states"),
            (DSC.replace("(2, 0)", "(3, 0)"), 7, "at most 2"),
            (DSC.replace("(2, 0)", "(1, 0)"), 7, "given twice"),
            (DSC.replace("default : 0.45, 0.55;", ""), 6, "('slow', 'none') are missing"),
            (DSC.replace("{ (0) =", "{ function : max; (0) ="), 10, "given by a function")])


if __name__ == "__main__":
    unittest.main()
