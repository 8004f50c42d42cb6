"""The example network as other programs save it, and names that survive being written."""

import re
import unittest

from bayesian import BIF, NAMES, NET, STATES, TABLES, TEXTS, XMLBIF, NetworkTest, uai_text

OLD_XMLBIF = (XMLBIF.replace('<?xml version', '<?XML VERSION').replace(' VERSION="0.3"', "")
              .replace("OUTCOME", "VALUE").replace("DEFINITION", "PROBABILITY")
              .replace(' TYPE="nature">', "><TYPE>discrete</TYPE>"))
# The tables of Late and Road. That of Snow is the same in either order.
OLD_TABLES = ["<TABLE>0.3 0.1 0.6 0.45 1 0.95 0.7 0.9 0.4 0.55 0 0.05</TABLE>",
              "<TABLE>0.2 0.875 0.5 0.125 0.3 0</TABLE>"]
ENTRY = "<ENTRY><VALUE>some</VALUE><TABLE>0.2 0.5 0.3</TABLE></ENTRY>"
DEFAULT = "<DEFAULT><TABLE>0.875 0.125 0</TABLE></DEFAULT>"
CLASS = re.sub(r"net \{.*", "class commute { inputs = (); node_size = (80 40);", NET) + "} % end\n"


def old_xmlbif(tables):
    rest = iter(tables)
    return re.sub(r"<TABLE>.*?</TABLE>", lambda _: next(rest), OLD_XMLBIF, count=2, flags=re.S)


def renamed(text, old_names, new_names):
    new_name = dict(zip(old_names, new_names))
    return re.sub(r"\w+", lambda word: new_name.get(word[0], word[0]), text)


class DialectTest(NetworkTest):
    def assertExample(self, name, text):
        for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
            self.assertEqual(self.tables(self.write(name, saved)), TABLES)

    def test_bif_inside_its_network_block(self):
        nested = BIF.replace("{\n}\n", "{\nproperty a b;\n", 1) + "property c;\n"
        self.assertExample("m.bif", nested + "}\n")
        self.assertRefused(self.write("m.bif", nested).name, 26, "expected '}', but the file ends")

    def test_bif_with_raw_names(self):
        for states in (["(0.0, 2.5]", "(2.5, 5.0]", "[5, inf)"], ["_0_5]", "[5_9_", "[9_20_"],
                       ["a", "a (b)", "a (b, c)"], ["a|b", "c d", "e)"]):
            for names in (NAMES, ["Late bus", "Road (km, est.)", "('Snow', 0)"]):
                with self.subTest(states=states, names=names):
                    self.assertExample("m.bif", renamed(BIF, STATES[1] + NAMES, states + names))
                    self.assertEqual(self.names("m.bif"), (names, [STATES[0], states, STATES[2]]))

    def test_brackets_in_comments_and_quotes_make_no_raw_names(self):
        name = self.edited("bif", "{ clear,", "{ clear /* (dry) */,", "some", '"(1, 2]"')
        self.assertEqual(self.names(name)[1][1:], [STATES[1], ["(1, 2]", "none"]])

    def test_a_comma_that_could_part_two_states_is_refused(self):
        self.assertRefused(self.edited("bif", "slow", "slow, very"), 7, "declares 3 states")

    def test_xmlbif_0_2(self):
        self.assertExample("m.xml", old_xmlbif(OLD_TABLES))
        self.assertExample("m.xml", old_xmlbif([OLD_TABLES[0], DEFAULT + ENTRY]))
        for rows, cause in [(ENTRY, "given ('none') are missing"), (ENTRY * 2, "given twice"),
                            (ENTRY.replace("some", "much"), "no state 'much'"),
                            (ENTRY.replace("<VALUE>some</VALUE>", ""), "a <VALUE> for each")]:
            self.write("m.xml", old_xmlbif([OLD_TABLES[0], rows]))
            self.assertRefused("m.xml", 9, cause)

    def test_xmlbif_without_its_root(self):
        self.assertExample("m.xml", re.sub("</?BIF[^>]*>", "", XMLBIF))
        self.write("roads.xml", "<network><nodes/></network>")
        self.assertEqual([record["model"] for record in self.records(".")],
                         ["./m.xml", "./tables.uai"])

    def test_a_hugin_class(self):
        self.assertExample("m.oobn", CLASS)
        self.write("m.oobn", CLASS.replace("node Late", "instance i : c (;) {}\nnode Late"))
        self.assertRefused("m.oobn", 2, "'instance' is not supported")
        self.assertRefused(self.write("m.oobn", CLASS * 2).name, 14, "a second 'class'")

    def test_utilities_without_a_decision_are_dropped(self):
        for suffix, old, added in [
                ("net", "potential (Road", "potential (Pay | Late) { data = (-5 1); }\n"
                 'utility Pay { label = ""; }\n'),
                ("xmlbif", "</NETWORK>", '<VARIABLE TYPE="utility"><NAME>Pay</NAME></VARIABLE>'
                 "<DEFINITION><FOR>Pay</FOR><GIVEN>Late</GIVEN><TABLE>-5 1</TABLE></DEFINITION>"),
                ("xdsl", '<cpt id="Road">', '<utility id="Pay"><parents>Late</parents></utility>'
                 '<maux id="All"><parents>Pay</parents></maux>')]:
            name = self.edited(suffix, old, added + old)
            self.assertEqual(self.tables(name), TABLES)
            self.assertRegex(self.records(name)[0]["message"], "dropped . utility.*'Pay'")
            done = self.command("learn", name, "--samples", "-", input="Late,Snow\nyes,some\n")
            self.assertIn("'Pay'", done.stderr)

    def test_a_negative_residue_is_zero(self):
        for suffix, text in {**TEXTS, "uai": uai_text([2, 3, 2], TABLES)}.items():
            with self.subTest(suffix):
                residue, n_changed = re.subn(r"(\b1,? )0\b(?![. ]?[12]\b|\.)", r"\1-1.2E-7", text)
                self.assertEqual(n_changed, 1)
                self.assertExample(f"m.{suffix}", residue)
                self.write(f"m.{suffix}", residue.replace("-1.2E-7", "-0.001"))
                self.assertIn("not negative", self.command(f"m.{suffix}", status=1).stderr)

    def test_c_comments_anywhere_in_uai(self):
        text = uai_text([2, 3, 2], TABLES).replace("\n", "\nc 1 2\nC\n")
        self.assertExample("m.uai", "c first\n" + text + "c")


class NamesTest(NetworkTest):
    def test_a_learned_bif_scores_its_own_training_file(self):
        for states in (["5-12", "<5", ">=7.5"], ["(0, 1]", "Asy/Patch", "très tard"],
                       ['"a, b"', "default", '"x//y\\"']):
            self.write("m.bif", renamed(BIF, STATES[1] + ["Road"], states + ["Road works"]))
            states = [state.strip('"') for state in states]
            self.write("d.csv", "Late,Road works,Snow\n" +
                       "".join(f'yes,"{state}",some\n' for state in states))
            done = self.command("learn", "m.bif", "--samples", "d.csv", "-o", "l.bif")
            self.assertNotIn("respelled", done.stderr)
            self.assertEqual(self.names("l.bif"), self.names("m.bif"))
            self.assertEqual([record["marginals"][1] for record in
                              self.records("l.bif", "--cases", "d.csv")],
                             [[1, 0, 0], [0, 1, 0], [0, 0, 1]])

    def test_a_format_that_must_respell_names_one_that_need_not(self):
        done = self.command("convert", self.edited("bif", "slow", "5-12"), "m.xdsl")
        self.assertIn("'5-12' as 'x5_12'; yaml and hdf5 keep every name", done.stderr)


if __name__ == "__main__":
    unittest.main()
