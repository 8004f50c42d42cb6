"""Reading BIF, NET, XMLBIF, XDSL and Ergo."""

import itertools
import math
import unittest

from bayesian import BIF, NAMES, STATES, TABLES, TEXTS, NetworkTest

ROOT_TABLE = "probability ( Snow ) {\n  table 0.25, 0.75;\n}\n"
DECLARATION = '<?xml version="1.0"?>'

# A suffix, then old and new texts: the network stays the same.
HARMLESS = [
    ("bif", ",", " "),
    ("bif", " | ", " "),
    ("bif", "Road", '"Road"', "slow", '"slow"'),
    ("bif", "variable", "/* a\n} */ VARIABLE", ";\n", "; // (shut, none) 0, 1;\n"),
    ("bif", " {\n", ' {\n property "a; b" = {1, 2} at http://c;\n property 5" disk;\n'),
    ("bif", "commute {", "the commute { property unended "),
    ("bif", "  (shut, none)", "  default"),
    ("bif", "0.25, 0.75", "+2.5E-1, .75"),
    ("net", "(((0.3 0.7) (0.1 0.9))", "((0.3 0.7 0.1 0.9)"),
    ("net", "((0.2 0.5 0.3) (0.875 0.125 0))", "(0.2 0.5 0.3 0.875 0.125 0)"),
    ("net", "(0.25 0.75)", "(10 30)", "(0.875 0.125 0)", "(7 1 0)"),
    ("net", "(Snow)", "(Snow |)", '("yes" "no")', "(yes no)"),
    ("net", "discrete node Road", "%", "potential (Snow)",
     'node Snow { states = ("some" "none"); } potential (Snow)', "node Snow { label",
     'node Road { states = ("clear" "slow" "shut"); } %'),
    ("xmlbif", "<NAME>Road", "<NAME>\n  Road ", "TABLE", "table", "<?xml", "\n<?xml"),
    ("xmlbif", "0.25 0.75", "<![CDATA[0.25]]>&#32;0.75"),
    ("xmlbif", DECLARATION, '<!DOCTYPE BIF [<!ENTITY q "0.25">]>', "0.25 ", "&q; "),
    ("xmlbif", DECLARATION, '<!DOCTYPE BIF SYSTEM "absent.dtd">'),
    ("xdsl", "</cpt>\n</nodes>", '<property id="pgm_batch_index">0</property></cpt></nodes>'),
]

# A suffix, old and new text, and the line and cause of the error.
MALFORMED = [
    ("bif", "0.6, 0.4", "0.6", 14, "this row of 'Late' has 1 entry, but needs 2"),
    ("bif", "0.6, 0.4", "0,6 0,4", 14, "write decimals with a point"),
    ("bif", "0.6, 0.4", "0.6, 0.5", 14, "'Late' given ('slow', 'some') sum to 1.1, not 1"),
    ("bif", "0.6, 0.4", "1.4, -0.4", 14, "not negative"),
    ("bif", "0.6, 0.4", "1, 1e-400", 14, "beyond the range of a double"),
    ("bif", "0.6, 0.4", "nan, 0.4", 14, "finite"),
    ("bif", "(slow, some)", "(slow, none)", 17, "('slow', 'none') are given twice"),
    ("bif", "(slow, some)", "(slwo, some)", 14, "did you mean 'slow'"),
    ("bif", "(slow, some)", "(slow)", 14, "a state for each parent"),
    ("bif", "(slow, some) 0.6, 0.4;", "", 12, "given ('slow', 'some') are missing"),
    ("bif", "(slow, some) 0.6, 0.4;", "property function max;", 12, "'function max' is not"),
    ("bif", "(slow, some) 0.6, 0.4", "default 1, 1", 14, "sum to 2"),
    ("bif", "0.875, 0.5, 0.125, 0.3", "0.5, 0.3, 0.875, 0.125", 21, "the child slowest"),
    ("bif", "0.3, 0;", "0.3;", 21, "this table of 'Road' has 5 entries, but needs 6"),
    ("bif", "[ 3 ]", "[ 4 ]", 7, "declares 4 states, but lists 3"),
    ("bif", "discrete [ 3 ]", "continuous", 7, "'Road' is of type 'continuous'"),
    ("bif", "slow, shut }", "slow, slow }", 6, "two states named 'slow'"),
    ("bif", "variable Snow", "variable Road", 9, "declared twice"),
    ("bif", "Road | Snow", "Road | Sleet", 20, "'Sleet' is not declared"),
    ("bif", "Road | Snow", "Road | Road", 20, "twice"),
    ("bif", "Road | Snow", "Road, Late | Snow", 20, "joint table"),
    ("bif", "Road | Snow", "Road | " + "Snow " * 300, 20, "limit"),
    ("bif", "Road | Snow", "Road | Late", 12, "cycle: 'Late' -> 'Road' -> 'Late'"),
    ("bif", ROOT_TABLE, "", 9, "'Snow' has no table"),
    ("bif", ROOT_TABLE, ROOT_TABLE * 2, 26, "'Snow' has a second table"),
    ("bif", "0.75;\n}\n", "0.75;", 24, "the file ends"),
    ("net", "(0.6 0.4)", "(0 0)", 7, "sum to 0"),
    ("net", "(0.6 0.4)", "(1e308 1e308)", 7, "beyond the range of a double"),
    ("net", "(0.6 0.4)", "", 8, "given ('shut', 'none') are missing"),
    ("net", "(0.6 0.4)", "(0.6 0.4) (0.6 0.4)", 8, "after the last row"),
    ("net", "(0.2 0.5 0.3) (0.875 0.125 0)", "(.2 .875) (.5 .125) (.3 0)", 11, "2 entries"),
    ("net", "data = (0.25 0.75)", "model_data = (Binomial (1, 0.5))", 12, "'model_data'"),
    ("net", "(Road | Snow)", "(Road Snow)", 11, "joint table"),
    ("net", "data = (0.25 0.75);", "", 12, "has no data"),
    ("net", '{}"; states', '{}" states', 4, "expected ';'"),
    ("net", 'states = ("yes" "no");', "", 2, "has no states"),
    ("net", "discrete node", "continuous node", 3, "'continuous' is not supported"),
    ("net", "discrete node", "decision", 3, "'decision' is not supported"),
    ("xmlbif", "0.95 0.05", "0.95 0.5", 9, "given ('shut', 'none') sum to 1.45"),
    ("xmlbif", "0.95 0.05", "0.95 O.05", 9, "found 'O.05'"),
    ("xmlbif", "0.95 0.05", "0.95", 7, "has 11 entries, but needs 12"),
    ("xmlbif", "nature", "decision", 3, "'Late' is of type 'decision'"),
    ("xmlbif", "<FOR>Snow</FOR>", "", 12, "has no <FOR>"),
    ("xmlbif", "<FOR>Snow</FOR>", "<FOR>Snow</FOR>" * 2, 12, "a second <FOR>"),
    ("xmlbif", "</NETWORK>", "", 13, "mismatched tag"),
    ("xmlbif", "</NETWORK></BIF>\n", "", 13, "ends inside an element"),
    ("xmlbif", "</NETWORK>", "<a>" * 1000, 13, "nested deeper"),
    ("xdsl", "</nodes>", '<decision id="Go"/></nodes>', 8, "'Go' is of kind 'decision'"),
    ("xdsl", "</nodes>", '<noisyadder id="Go"/></nodes>', 8, "of kind 'noisyadder'"),
    ("xdsl", "</nodes>", '</nodes><dynamic numslices="3"/>', 8, "dynamic network"),
    ("xdsl", "0.25 0.75", "25 75", 7, "'Snow' sum to 100"),
    ("xdsl", ">Snow<", ">Sleet<", 5, "'Sleet' is not declared"),
    ("erg", "6 0.2", "5 0.2", 8, "has 5 entries, but needs 6"),
    ("erg", "\n1 2\n", "\n1 3\n", 4, "a parent's index"),
    ("erg", "\n1 2\n", "\n1 0\n", 3, "cycle"),
    ("erg", "0.25 0.75", "0.25 0.75 0.5", 9, "after the last table"),
    ("erg", "some none", "some", 15, "a label for each state"),
    ("erg", "slow", "very slow", 15, "a single word"),
    ("erg", "3\n2 3 2", "9999999\n2 3 2", 1, "too short"),
]


class EveryFormat(NetworkTest):
    def test_reads_tables_and_names(self):
        for suffix in TEXTS:
            with self.subTest(suffix):
                path = self.edited(suffix)
                self.assertEqual(self.tables(path), TABLES)
                self.assertEqual(self.names(path), (NAMES, STATES))

    def test_is_recognised_by_content_as_windows_saves_it(self):
        for suffix, text in TEXTS.items():
            with self.subTest(suffix):
                path = self.write("model.txt", "\ufeff" + text.replace("\n", "\r\n"))
                self.assertEqual(self.tables(path), TABLES)

    def test_other_spellings_give_the_same_network(self):
        for suffix, *replacements in HARMLESS:
            with self.subTest(suffix=suffix, replacements=replacements):
                self.assertEqual(self.tables(self.edited(suffix, *replacements)), TABLES)

    def test_malformed_files_are_refused_with_line_and_cause(self):
        for suffix, old, new, line, cause in MALFORMED:
            with self.subTest(suffix=suffix, cause=cause):
                self.assertRefused(self.edited(suffix, old, new), line, cause)

    def test_no_truncated_file_is_taken_for_a_network(self):
        for suffix in ["bif", "net", "xmlbif", "xdsl"]:
            text = TEXTS[suffix].rstrip()
            for length in range(8, len(text), 3):
                self.write(f"cut/{length}.{suffix}", text[:length])
        self.assertEqual({record["status"] for record in self.records("cut", status=1)}, {"error"})

    def test_rounded_rows_are_taken_as_written(self):
        for suffix, old in [("bif", "0.25, 0.75"), ("net", "0.25 0.75"), ("xdsl", "0.25 0.75")]:
            with self.subTest(suffix):
                path = self.edited(suffix, old, "0.33 0.66")
                self.assertEqual(self.tables(path)[2], ([2], [0.33, 0.66]))

    def test_other_files_with_these_suffixes_are_skipped(self):
        self.write("d/pajek.net", '*Vertices 2\n1 "a"\n2 "b"\n*Arcs\n1 2\n')
        self.write("d/pom.xml", "<project><NETWORK/></project>")
        self.write("d/deep.xml", "<a>" * 1000 + "</a>" * 1000)
        self.write("d/m.xml", TEXTS["xdsl"])
        self.assertEqual([record["model"] for record in self.records("d")], ["d/m.xml"])


class Bif(NetworkTest):
    def test_tables_may_come_before_their_variables(self):
        variables, tables = BIF.split("probability", 1)
        path = self.write("m.bif", "probability" + tables + variables)
        self.assertEqual(self.tables(path), TABLES)

    def test_states_may_hold_signs_and_spaces(self):
        path = self.edited("bif", "clear", "<5", "slow", "very slow", "shut", "Shut/>=7.5")
        self.assertEqual(self.tables(path), TABLES)
        self.assertEqual(self.names(path)[1][1], ["<5", "very slow", "Shut/>=7.5"])

    def test_a_numeric_state_is_a_name(self):
        path = self.edited("bif", "clear", "2", "slow", "0", "shut", "1")
        self.assertEqual(self.tables(path), TABLES)

    def wide_table(self, n_parents):
        names = [f"p{i}" for i in range(n_parents)]
        text = "".join(f"variable {name} {{ type discrete [2] {{a b}}; }}" for name in names)
        table = f"\nprobability (Snow | {' '.join(names)}) {{ default 0.5 0.5; }}"
        return self.write("m.bif", text + BIF.replace(ROOT_TABLE, "").replace("\n", " ") + table)

    def test_a_default_row_cannot_ask_for_a_huge_table(self):
        self.assertRefused(self.wide_table(40), 2, "limit")

    def test_a_default_row_cannot_pass_the_memory_limit(self):
        record, = self.records(self.wide_table(23), "--memory", "100M", status=1)
        self.assertEqual(record["status"], "too_large")


class Net(NetworkTest):
    def test_unlabelled_states_are_named_by_their_values(self):
        path = self.edited(
            "net", '("yes" "no");', '("" ""); subtype = number; state_values = (5 7.5);',
            '("clear" "slow" "shut");',
            '("" "" ""); state_values = (0 1 2.5 infinity); subtype = interval;',
            '("some" "none")', '("" "\\"no\\"")')
        self.assertEqual(self.names(path)[1],
                         [["5", "7.5"], ["0 - 1", "1 - 2.5", "2.5 - infinity"], ["0", '"no"']])


class Xml(NetworkTest):
    def with_entities(self, declarations):
        return self.edited("xmlbif", DECLARATION, f"<!DOCTYPE BIF [{declarations}]>",
                           "0.25 0.75", "&e0;")

    def test_an_external_entity_is_not_loaded(self):
        self.write("table.txt", "0.25 0.75")
        self.assertRefused(self.with_entities('<!ENTITY e0 SYSTEM "table.txt">'), 12, "not loaded")

    def test_an_external_dtd_is_not_loaded(self):
        self.write("bif.dtd", '<!ENTITY e0 "0.25 0.75">')
        path = self.edited("xmlbif", DECLARATION, '<!DOCTYPE BIF SYSTEM "bif.dtd">',
                           "0.25 0.75", "&e0;")
        self.assertRefused(path, 12, "'e0' is not defined")

    def test_entities_do_not_expand_without_bound(self):
        levels = "".join(f'<!ENTITY e{i} "{f"&e{i + 1};" * 10}">' for i in range(12))
        path = self.with_entities(levels + f'<!ENTITY e12 "{"0 " * 500}">')
        self.assertRefused(path, 12, "amplification")

    def test_entities_do_not_nest_without_bound(self):
        levels = "".join(f'<!ENTITY e{i} "&e{i + 1};">' for i in range(50000))
        self.assertRefused(self.with_entities(levels), 1, "more entities than the limit")

    def test_declared_attributes_are_limited(self):
        attributes = "".join(f'<!ATTLIST NAME a{i} CDATA "x">' for i in range(100))
        self.assertRefused(self.with_entities(attributes), 1, "more declared attributes")

    def test_the_declared_encoding_is_decoded(self):
        path = self.write("m.xdsl", TEXTS["xdsl"].replace("shut", "fermé").encode("latin-1"))
        self.assertEqual(self.names(path)[1][1][2], "fermé")


class Xdsl(NetworkTest):
    STRENGTHS = [[2, 0, 1], [0, 1]]
    # A row for each strength of Road and of Snow, and then the leak.
    ROWS = [[0.6, 0.3, 0.1], [0, 0.25, 0.75], [0, 0, 1], [0.2, 0.3, 0.5], [0, 0, 1],
            [1e-30, 0.04, 0.96]]

    def with_node(self, kind, body):
        states = '<state id="hours"/><state id="minutes"/><state id="nil"/>'
        node = f'<{kind} id="Wait">{states}<parents>Road Snow</parents>{body}</{kind}>'
        return self.edited("xdsl", "</nodes>", node + "</nodes>")

    def noisy_max(self, strengths=STRENGTHS, rows=ROWS):
        words = [" ".join(map(str, sum(lists, []))) for lists in (strengths, rows)]
        return self.with_node(
            "noisymax", "<strengths>{}</strengths><parameters>{}</parameters>".format(*words))

    def deterministic(self, states):
        return self.with_node("deterministic", f"<resultingstates>{states}</resultingstates>")

    def test_deterministic_node(self):
        table = self.tables(self.deterministic("nil nil minutes nil hours minutes"))[3]
        self.assertEqual(table, ([1, 2, 3], [0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0]))

    def test_noisy_max_agrees_with_enumeration_even_in_tiny_entries(self):
        expected = []
        for road, snow in itertools.product(range(3), range(2)):
            causes = [self.ROWS[self.STRENGTHS[0].index(road)],
                      self.ROWS[3 + self.STRENGTHS[1].index(snow)], self.ROWS[-1]]
            row = [0, 0, 0]
            for effects in itertools.product(range(3), repeat=3):
                row[min(effects)] += math.prod(p[s] for p, s in zip(causes, effects))
            expected += row
        for got, want in zip(self.tables(self.noisy_max())[3][1], expected, strict=True):
            self.assertAlmostEqual(got, want, delta=1e-14 * want)

    def test_malformed_nodes_are_refused(self):
        self.assertRefused(self.deterministic("nil " * 5), 8, "('shut', 'none') is missing")
        self.assertRefused(self.deterministic("nil " * 7), 8, "more than the 6")
        self.assertRefused(self.deterministic("days " * 6), 8, "'days'")
        self.assertRefused(self.noisy_max([[2, 0, 0], [0, 1]]), 8, "state 0 of 'Road' twice")
        self.assertRefused(self.noisy_max([[2, 0, 3], [0, 1]]), 8, "at most 2")
        self.assertRefused(self.noisy_max([[2, 0, 1]]), 8, "leave out a state of 'Snow'")
        self.assertRefused(self.noisy_max(rows=self.ROWS[1:]), 8, "15 entries, but needs 18")
        self.assertRefused(self.noisy_max(rows=[[1, 1, 1]] * 6), 8, "sums to 3")

    def test_a_probability_that_would_underflow_is_never_written_as_zero(self):
        name = self.noisy_max(rows=[[1, 0, 1e-200]] * 6)
        self.assertIn("range of a double", self.command("convert", name, "m.uai", status=1).stderr)


class Ergo(NetworkTest):
    def test_labels_and_names_are_optional(self):
        for section in ["/* Labels", "/* Names"]:
            path = self.write("m.erg", TEXTS["erg"].split(section)[0])
            self.assertEqual(self.tables(path), TABLES)

    def test_evidence_lies_beside_it(self):
        self.write("m.evid", "/* Evidence */\n1\n 2 0\n")
        record, = self.records(self.edited("erg"))
        self.assertClose(record["log_z"], math.log(0.25))


if __name__ == "__main__":
    unittest.main()
