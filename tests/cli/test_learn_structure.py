"""Learning from a structure alone; weights, tied tables, and a model's own tables as a prior."""

import json
import random
import unittest

import yaml

from harness import CommandTest
from reference import Model, uai

SHEET = "a,b\nx,u\nx,u\nx,v\ny,v\n"
COUNTED = {"a": [0.75, 0.25], "b": [[2 / 3, 1 / 3], [0, 1]]}
ARCS = "factors:\n  - {variable: b, given: [a]}\n"
STATES = "variables: {a: [x, y], b: [u, v]}\n"
BIF = ("network n {}\nvariable a { type discrete [2] {x, y}; }\n"
       "variable b { type discrete [2] {u, v}; }\n")
NET = 'net {}\nnode a { states = ("x" "y"); }\nnode b { states = ("u" "v"); }\n'
XMLBIF = ("<BIF><NETWORK><VARIABLE><NAME>a</NAME><OUTCOME>x</OUTCOME><OUTCOME>y</OUTCOME>"
          "</VARIABLE><VARIABLE><NAME>b</NAME><OUTCOME>u</OUTCOME><OUTCOME>v</OUTCOME></VARIABLE>"
          "<DEFINITION><FOR>b</FOR><GIVEN>a</GIVEN>%s</DEFINITION></NETWORK></BIF>")
XDSL = ('<smile id="n"><nodes><cpt id="a"><state id="x"/><state id="y"/></cpt><cpt id="b">'
        '<state id="u"/><state id="v"/><parents>a</parents>%s</cpt></nodes></smile>')


class LearningTest(CommandTest):
    def learn(self, name, text, sheet, *options):
        """The learned model, as PyYAML reads it."""
        done = self.command("learn", self.write(name, text), "--samples",
                            self.write("data.csv", sheet), *options)
        self.said = done.stderr
        return yaml.safe_load(done.stdout)

    def tables(self, *arguments):
        return {factor["variable"]: factor["table"] for factor in self.learn(*arguments)["factors"]}

    def refusal(self, text, sheet, *options):
        return self.command("learn", self.write("in.yaml", text), "--samples",
                            self.write("data.csv", sheet), *options, status=1).stderr

    def assertTables(self, got, want):
        self.assertCountEqual(got, want)
        for name in want:
            self.assertClose(got[name], want[name])


class AbsentTables(LearningTest):
    def test_every_format_of_named_networks(self):
        for name, text in [
            ("in.yaml", ARCS),
            ("in.yaml", STATES + ARCS),
            ("in.yaml", "variables: {a: , b: [u, v]}\n" + ARCS),
            ("in.yaml", "factors: [{variable: a, table: []}, {variable: b, given: a, table: ~}]"),
            ("in.yaml", STATES + "factors: [{variable: b, given: a, table: [0, 0, 0, 0]}]"),
            ("in.bif", BIF + "probability (b | a) {}"),
            ("in.bif", BIF + "probability (a) { table 1, 1; } probability (b | a) { (x) 0, 0; }"),
            ("in.net", NET + "potential (b | a) {}"),
            ("in.net", NET + "potential (b | a) { data = ((0 0) (0 0)); } potential (a) {}"),
            ("in.xmlbif", XMLBIF % ""),
            ("in.xmlbif", XMLBIF % "<TABLE>0</TABLE>"),
            ("in.xdsl", XDSL % ""),
            ("in.xdsl", XDSL % "<probabilities>1 1 1 1</probabilities>"),
            ("in.dne", "bnet n { node a { discrete = TRUE; states = (x, y); };"
                       "node b { discrete = TRUE; states = (u, v); parents = (a); }; };"),
            ("in.dsc", 'belief network "n" node a { type : discrete [2] = {"x", "y"}; }'
                       'node b { type : discrete [2] = {"u", "v"}; } probability (b | a) {}'),
            ("in.erg", "2\n2 2\n0\n1 0\n/* Probabilities */\n/* Names */\na b\nx y u v\n"),
        ]:
            with self.subTest(text=text):
                self.assertTables(self.tables(name, text, SHEET), COUNTED)

    def test_formats_of_general_graphs(self):
        graph = {"graph": {"K": 2}, "nodes": [{"id": 0}, {"id": 1}],
                 "edges": [{"source": 0, "target": 1}]}
        self.write("data.samples", "0 0\n0 0\n0 1\n1 1\n")
        for name, text in [("in.uai", "BAYES 2 2 2 2 1 0 2 0 1"), ("in.json", json.dumps(graph)),
                           ("in.uai", "MARKOV 2 2 2 2 1 0 2 0 1 0 4 0 0 0 0")]:
            self.write(name, text)
            self.command("learn", name, "--samples", "data.samples", "-o", "o.uai")
            self.assertClose(Model(self.dir / "o.uai").marginal([0, 1]), [0.5, 0.25, 0, 0.25], 1e-5)

    def test_a_table_without_samples_is_kept_unless_it_is_a_placeholder(self):
        for table, kept in ("[0.1, 0.9]", [0.1, 0.9]), ("[0, 0]", [0.5, 0.5]), ("~", [0.5, 0.5]):
            text = f"variables: {{c: 2}}\n{ARCS}  - {{variable: c, table: {table}}}\n"
            self.assertTables(self.tables("in.yaml", text, SHEET), {**COUNTED, "c": kept})

    def test_tables_that_are_used_must_be_there(self):
        for option in ["--warm-start"], ["--prior-weight", 1]:
            self.assertRegex(self.refusal(STATES + ARCS, SHEET, *option), "in.yaml:3: .*'table'")
        self.assertIn("only learning", self.command(self.write("in.yaml", ARCS), status=1).stderr)

    def test_a_cycle_is_still_refused(self):
        self.assertIn("cycle", self.refusal(ARCS + "  - {variable: a, given: b}\n", SHEET))


class FoundStates(LearningTest):
    def test_a_messy_sheet_gives_the_clean_states(self):
        sheet = "\ufeffA; b \r\n10.0;Male\r\n9; female \r\n;MALE\r\n10;NA\r\n-1;male\r\n2.5;male"
        self.assertEqual(self.learn("in.yaml", ARCS, sheet)["variables"],
                         {"a": ["-1", "2.5", "9", "10"], "b": ["female", "male"]})
        self.assertIn("'a' 4, 'b' 2", self.said)

    def test_letter_case_that_may_matter_is_not_guessed(self):
        sheet = "a,b\nx,AA\nx,Aa\ny,aa\n"
        self.assertRegex(self.refusal(ARCS, sheet), "in.yaml:2: variable 'b'.*'aa' and 'Aa'")
        tables = self.tables("in.yaml", "variables: {b: [AA, Aa, aa]}\n" + ARCS, sheet)
        self.assertClose(tables["b"], [[0.5, 0.5, 0], [0, 0, 1]])

    def test_a_variable_without_values_needs_its_states(self):
        self.assertRegex(self.refusal(ARCS, "b\nu\n"), "variable 'a': no sample .* 'variables'")

    def test_the_files_own_samples_serve_too(self):
        self.write("in.yaml", ARCS + "samples: [{a: y, b: v}, {a: x, b: ~}]\n")
        learned = yaml.safe_load(self.command("learn", "in.yaml").stdout)
        self.assertEqual(learned["variables"], {"a": ["x", "y"], "b": ["v"]})

    def test_unknown_columns_are_named_as_they_are_passed_over(self):
        sheet = "name,a,b,age\n" + "".join(f"n,{row},3\n" for row in SHEET.split()[1:])
        self.assertIn("--ignore-unknown-columns", self.refusal(ARCS, sheet))
        self.assertTables(self.tables("in.yaml", ARCS, sheet, "--ignore-unknown-columns"), COUNTED)
        self.assertIn("2 columns that are no variable: 'name', 'age'", self.said)


class Weights(LearningTest):
    def test_a_weight_is_as_good_as_repeating_the_row(self):
        rng = random.Random(1)
        for kind, gaps in ("BAYES", ""), ("BAYES", "?"), ("MARKOV", ""), ("MARKOV", "?"):
            self.write("in.uai", f"{kind} 3 2 2 2 3 1 0 2 0 1 2 1 2")
            rows = [(",".join(rng.choices("0101" + gaps, k=3)), rng.randrange(4))
                    for _ in range(60)]
            self.write("short.csv", "0,1,2,N\n" + "".join(f"{row},{n}\n" for row, n in rows))
            self.write("long.csv", '"0","1","2"\n' + "".join(f"{row}\n" * n for row, n in rows))
            self.command("learn", "in.uai", "--samples", "long.csv", "-o", "long.uai")
            self.command("learn", "in.uai", "--samples", "short.csv", "-o", "short.uai",
                         "--weight-column", "n")
            self.assertClose(*(Model(self.dir / name).marginal([0, 1, 2])
                               for name in ("short.uai", "long.uai")), 1e-4)

    def test_a_bad_weight_is_named(self):
        for weight in "", "-1", "many", "inf", "nan":
            said = self.refusal(ARCS, f"a,b,w\nx,u,0.5\nx,v,{weight}\n", "--weight-column", "w")
            self.assertIn(f"data.csv:3: the weight '{weight}'", said)
        self.assertIn("no column 'w'", self.refusal(ARCS, SHEET, "--weight-column", "w"))


class Ties(LearningTest):
    CHAIN = ("factors:\n  - {variable: x1, given: x0, table: &step []}\n"
             "  - {variable: x2, given: x1, table: *step}\n")

    def test_counts_are_pooled_and_so_are_the_states(self):
        sheet = "x0,x1,x2\na,a,b\na,b,c\nb,a,a\n"
        learned = self.learn("in.yaml", self.CHAIN, sheet, "--tie")
        first, second = (factor["table"] for factor in learned["factors"][:2])
        self.assertIs(first, second)
        self.assertClose(first, [[0.5, 0.5, 0], [0.5, 0, 0.5], [1 / 3] * 3])
        self.assertClose(self.tables("in.yaml", self.CHAIN, sheet)["x2"][1], [0, 0, 1])
        self.assertIn("--tie would", self.said)

    def test_a_hidden_markov_model_recovers_its_tables(self):
        step, emit = [[0.9, 0.1], [0.2, 0.8]], [[0.85, 0.15], [0.1, 0.9]]
        factors = [{"variable": "z0", "table": [0.5, 0.5]}]
        factors += [{"variable": f"z{t}", "given": f"z{t - 1}", "table": step} for t in range(1, 8)]
        factors += [{"variable": f"x{t}", "given": f"z{t}", "table": emit} for t in range(8)]
        text = yaml.dump({"variables": {f["variable"]: 2 for f in factors}, "factors": factors})
        self.write("true.yaml", text)
        self.command("true.yaml", "-t", "sample", "--count", 4000, "-o", "all.csv")
        tables = self.tables("in.yaml", text, (self.dir / "all.csv").read_text(), "--tie",
                             "--ignore-columns", ",".join(f"z{t}" for t in range(8)))
        self.assertIs(tables["z1"], tables["z7"])
        # The hidden states may swap names. 28,000 transitions leave errors of about 0.01.
        self.assertClose(sorted(tables["z1"][s][s] for s in (0, 1)), [0.8, 0.9], 0.03)
        self.assertClose(sorted(row[0] for row in tables["x3"]), [0.1, 0.85], 0.03)

    def test_a_markov_network_matches_the_pooled_frequencies(self):
        self.write("in.yaml", "variables: [2, 2, 2]\nfactors: [{scope: [0, 1], table: &t []}, "
                   "{scope: [1, 2], table: *t}]\n")
        self.write("data.samples", "0 0 0\n0 0 1\n0 1 1\n1 1 0\n1 0 1\n1 1 1\n0 0 0\n")
        self.command("learn", "in.yaml", "--samples", "data.samples", "--tie", "-o", "out.uai")
        model = Model(self.dir / "out.uai")
        self.assertEqual(*model.tables)
        pooled = [a + b for a, b in zip(model.marginal([0, 1]), model.marginal([1, 2]))]
        self.assertClose(pooled, [count / 7 for count in (5, 3, 2, 4)], 1e-5)

    def test_it_says_when_nothing_is_shared(self):
        self.learn("in.yaml", ARCS, SHEET, "--tie")
        self.assertIn("--tie has no effect", self.said)


class Priors(LearningTest):
    def network(self, root):
        return (f"{STATES}factors: [{{variable: a, table: {root}}}, "
                "{variable: b, given: a, table: [[1, 0], [0.25, 0.75]]}]")

    def test_the_tables_count_as_samples_drawn_from_them(self):
        # Eight samples of the model are 4 of (x, u), 1 of (y, u) and 3 of (y, v).
        tables = self.tables("in.yaml", self.network([0.5, 0.5]), SHEET, "--prior-weight", 8)
        self.assertTables(tables, {"a": [7 / 12, 5 / 12], "b": [[6 / 7, 1 / 7], [1 / 5, 4 / 5]]})

    def test_a_row_that_nothing_reaches_is_kept(self):
        tables = self.tables("in.yaml", self.network([1, 0]), "a,b\nx,v\n", "--prior-weight", 3)
        self.assertTables(tables, {"a": [1, 0], "b": [[0.75, 0.25], [0.25, 0.75]]})

    def test_with_missing_values_it_equals_adding_those_samples(self):
        sheet = SHEET + ",v\nx,\n"
        added = self.tables("in.yaml", STATES + ARCS, sheet + "x,u\n" * 4 + "y,u\n" + "y,v\n" * 3)
        weighed = self.tables("in.yaml", self.network([0.5, 0.5]), sheet, "--prior-weight", 8)
        for name in "ab":
            self.assertClose(weighed[name], added[name], 1e-5)

    def test_a_markov_network(self):
        self.write("in.uai", uai([2, 2], [([0, 1], [40, 0, 10, 30])]))
        self.write("in.uai.samples", "0 0\n0 1\n")
        self.command("learn", "in.uai", "--prior-weight", 8, "-o", "out.uai")
        self.assertClose(Model(self.dir / "out.uai").marginal([0, 1]), [0.5, 0.1, 0.1, 0.3], 1e-5)

    def test_em_hints_at_a_prior_where_it_leaves_next_to_nothing(self):
        sheet = SHEET + ",u\n"
        self.learn("in.yaml", ARCS, sheet)
        self.assertIn("1 of 6 entries are zero or nearly so; --prior", self.said)
        self.learn("in.yaml", ARCS, sheet, "--prior", 1)
        self.assertNotIn("--prior", self.said)


if __name__ == "__main__":
    unittest.main()
