"""Evidence from -e, .evid files and spreadsheets."""

import gzip
import math
import unittest

from batches import LAWN, BatchTest, answers
from harness import TWO_NODES

CLEAN = "id,rain,wet\na,yes,\nb,no,yes\nc,,no\n"
EVIDENCE = [("a", [[2, 0]]), ("b", [[2, 1], [3, 0]]), ("c", [[3, 1]])]
ODD_NAMES = """
variables: {level: ["2", "1", NA], "a=b": [">=7", "x,y", "=sum"]}
factors: [{scope: [level, "a=b"], table: [1, 1, 1, 1, 1, 1, 1, 1, 1]}]
"""


class SpreadsheetTest(BatchTest):
    def cases(self, content, *options, model=LAWN, status=0):
        self.write("cases.csv", content)
        return self.records(model, "--cases", "cases.csv", *options, status=status)

    def test_a_row_is_a_case(self):
        records = self.cases("rain,cloudy\nyes,\nyes,no\n,\n")
        # By hand, from the tables of lawn.yaml.
        self.assertClose([r["log_z"] for r in records], [math.log(0.31), math.log(0.03), 0])
        self.assertEqual([r["case"] for r in records], [0, 1, 2])

    def test_files_as_people_save_them(self):
        variants = {
            "clean": CLEAN,
            "crlf and bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
            "cr": CLEAN.replace("\n", "\r"),
            "no last newline": CLEAN.rstrip(),
            "tabs": CLEAN.replace(",", "\t"),
            "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
            "title": "Lawns of March,,\n,,\n" + CLEAN,
            "empty rows": CLEAN.replace("\nb", "\n\n,,\nb") + ",,\n\n",
            "empty last column": CLEAN.replace("\n", ",\n"),
            "case and spaces": "ID, Rain ,WET\na, YES ,NA\nb,no, Yes\nc,?,no\n",
            "quoted": '"id","rain","wet"\n"a","yes",""\n"b","no","yes"\n"c",*,"no"\n',
            "pandas": ",wet,id,rain\n0,,a,yes\n1,yes,b,no\n2,no,c,\n",
            "gzip": gzip.compress(CLEAN.encode()),
        }
        for name, content in variants.items():
            with self.subTest(name):
                self.assertEqual([(r["id"], r["evidence"]) for r in self.cases(content)], EVIDENCE)

    def test_a_blank_line_in_a_single_column_is_an_empty_cell(self):
        for count in (1, 10):
            records = self.cases("\r\nwet\r\n" + "\r\nyes\r\n\r\n\r\nno\r\n" * count + "\r\n")
            self.assertEqual([len(r.get("evidence", [])) for r in records], [0, 1, 0, 0, 1] * count)

    def test_a_single_column_has_no_title(self):
        for count in (2, 20):
            records = self.cases("wet\n" + "yes\nno\n" * count)
            self.assertEqual([r["evidence"] for r in records], [[[3, 0]], [[3, 1]]] * count)

    def test_a_bad_row_fails_alone_with_its_line(self):
        text = 'id,rain\n"two\nlines",yes\nb,yse\nc\nd,no,extra\ne,no\n'
        records = self.cases(text, status=1)
        self.assertEqual([r["status"] for r in records], ["ok", "error", "error", "error", "ok"])
        self.assertEqual([r["id"] for r in records], ["two\nlines", "b", "c", "d", "e"])
        self.assertRegex(records[1]["message"], "cases.csv:4: .*'yse'.*yes, no")
        self.assertRegex(records[2]["message"], "cases.csv:5: the row ends")
        self.assertRegex(records[3]["message"], "cases.csv:6: .*'extra'")

    def test_an_unclosed_quote_fails_its_own_row(self):
        for rest in ('c,no\n\nd,yes\n', 'c,no\n\nd,"yes"\n', '"c","no"\n\n"d","yes"'):
            with self.subTest(rest):
                records = self.cases('id,rain\na,yes\nb,"no\n' + rest, status=1)
                self.assertEqual([(r["id"], r.get("evidence")) for r in records],
                                 [("a", [[2, 0]]), ("b", None), ("c", [[2, 1]]), ("d", [[2, 0]])])
                self.assertIn("cases.csv:3: the quote in cell 2 is never", records[1]["message"])
        records = self.cases('id,rain\n"a,yes\n"b,no\nc,yse\n"d\ne",no\n', status=1)
        self.assertEqual([r.get("message", "ok")[:11] for r in records],
                         ["cases.csv:2", "cases.csv:3", "cases.csv:4", "ok"])

    def test_unknown_columns(self):
        text = "who,rian,note\nann,yes,hello\n"
        (record,) = self.cases(text, "--id-column", "who", status=1)
        self.assertRegex(record["message"], "cases.csv:1: .*'rian'.*did you mean 'rain'")
        (record,) = self.cases(text, "--id-column", "who", "--ignore-columns", "note,rian")
        self.assertEqual(record["id"], "ann")
        (record,) = self.cases("rain,RAIN\nyes,no\n", status=1)
        self.assertIn("both variable 'rain'", record["message"])

    def test_a_file_that_is_no_table_stops_the_run(self):
        for content, cause in [("", "empty"), ("rain,wet\n", "no rows"),
                               ('rain,"wet\nyes,no\n', ":1: a quote"),
                               (CLEAN.encode("utf-16le"), "UTF-16"),
                               (gzip.compress(CLEAN.encode())[:-9], "gzip")]:
            self.write("cases.csv", content)
            self.assertIn(cause, self.command(LAWN, "--cases", "cases.csv", status=1).stderr)

    def test_tokens_are_names_where_there_are_names(self):
        model = self.write("odd.yaml", ODD_NAMES)
        records = self.cases("level,a=b\n2,'=sum\nNA,\"x,y\"\n", model=model)
        self.assertEqual([r["evidence"] for r in records], [[[0, 0], [1, 2]], [[0, 2], [1, 1]]])
        self.cases("level\n0\n", model=model, status=1)
        (record,) = self.records(model, "-e", "a=b=>=7", "-e", "level=1")
        self.assertCountEqual(record["evidence"], [[0, 1], [1, 0]])

    def test_many_rows_keep_their_order_on_any_threads(self):
        self.write_lawn_cases(5000)
        one, many = (self.records(LAWN, "--cases", "cases.csv", "-j", j) for j in (1, 4))
        self.assertEqual([r["id"] for r in one], [f"c{i}" for i in range(5000)])
        self.assertEqual(answers(one), answers(many))
        for record, twin in zip(one[12:], one):
            self.assertClose(record["log_z"], twin["log_z"])

    def test_samples_as_a_sheet_or_as_indices(self):
        self.write("m.uai", TWO_NODES)
        for name, content in [("s.csv", '"1","0"\n1,0\n'), ("s.txt", "0 1\n")]:
            self.write(name, content)
            (record,) = self.records("m.uai", "-t", "grad", "--samples", name)
            self.assertClose(record["log_likelihood"], math.log(2 * 5 * 1 / 50))


class EvidenceTest(BatchTest):
    def test_options_replace_or_add_to_the_default(self):
        self.write("m.uai", TWO_NODES)
        self.write("m.uai.evid", "1 0 1\n")
        self.write("other.evid", "1 1 0\n")
        for options, z in [([], 32), (["--no-evidence"], 50), (["--evidence", "other.evid"], 10),
                           (["-e", "1=1"], 30), (["-e", "0=1"], 32),
                           (["--no-evidence", "-e", "0=0,1=1"], 10)]:
            (record,) = self.records("m.uai", *options)
            self.assertClose(record["log_z"], math.log(z))

    def test_a_conflict_fails_only_its_record(self):
        self.write("cases.csv", CLEAN)
        records = self.records(LAWN, "--cases", "cases.csv", "-e", "rain=yes", status=1)
        self.assertEqual([r["status"] for r in records], ["ok", "error", "ok"])
        self.assertRegex(records[1]["message"], "cases.csv:3: .*conflict")

    def test_query(self):
        (record,) = self.records(LAWN, "--query", "rain,Cloudy")
        self.assertClose(record["marginals"], [[0.31, 0.69], [0.4, 0.6]])
        for query, cause in [("rain,rain", "twice"), ("rian", "did you mean 'rain'")]:
            self.assertIn(cause, self.records(LAWN, "--query", query, status=1)[0]["message"])

    def test_a_query_file_serves_mmap_but_does_not_limit_marginals(self):
        self.write("m.uai", TWO_NODES)
        self.write("m.uai.query", "1 1\n")
        self.assertEqual(len(self.records("m.uai")[0]["marginals"]), 2)
        self.assertClose(self.records("m.uai", "-t", "mmap")[0]["mmap_log_value"], math.log(40))

    def test_lists_add_up(self):
        (record,) = self.records(LAWN, "--query", "rain", "--query", "cloudy,wet")
        self.assertEqual(len(record["marginals"]), 3)
        self.write("cases.csv", 'rain,wet,"a, b",sprinkler\nyes,no,1,on\n')
        (record,) = self.records(LAWN, "--cases", "cases.csv", "--ignore-columns", "wet",
                                 "--ignore-columns", "a, b", "--ignore-columns", "Sprinkler")
        self.assertEqual(record["evidence"], [[2, 0]])

    def test_an_ignored_column_must_be_there(self):
        self.write("cases.csv", CLEAN)
        self.write("indices.txt", "0 0 0 0\n")
        for arguments in ([LAWN, "--cases"], ["info", LAWN, "--cases"],
                          [LAWN, "-t", "grad", "--samples"], ["learn", LAWN, "--samples"]):
            done = self.command(*arguments, "cases.csv", "--ignore-columns", "id,rian", status=1)
            self.assertRegex(done.stderr, "cases.csv:1: .*'rian'.*did you mean 'rain'")
        self.command("learn", LAWN, "--samples", "indices.txt", "--ignore-columns", "wet", status=1)
        for command in ("run", "learn"):
            self.command(command, LAWN, "--ignore-columns", "wet", status=2)


class HeaderOrSampleTest(BatchTest):
    def likelihood(self, name, content, status=0):
        self.write("two.uai", TWO_NODES)
        self.write(name, content)
        (record,) = self.records("two.uai", "-t", "grad", "--samples", name, status=status,
                                 input=content)
        return record["message"] if status else math.exp(record["log_likelihood"])

    def test_a_first_line_that_could_be_either_is_refused(self):
        for name in ("s.csv", "s.txt", "-"):
            for text in ("0,1\n1,1\n1,1\n", "1\t0\r\n1\t1\r\n", "Samples\n0;1\n1;\n",
                         '"0","1"\n"1","1"\n'):
                with self.subTest(name=name, text=text):
                    self.assertIn("ambiguous", self.likelihood(name, text, status=1))

    def test_a_first_line_that_can_be_only_one_is_read_so(self):
        # By hand, p(0, 1) = .2 and p(1, 1) = .6.
        for name, text, probability in [
            ("s.samples", "0,1\n1,1\n", 0.12), ("s.txt", "0 1\n1 1\n", 0.12),
            ("s.csv", "1,1\n0,1\n", 0.12), ("s.csv", "0,1\n", 0.2), ("s.csv", "*,*\n1,1\n", 0.6),
            ("s.csv", '"0","1"\n1,1\n', 0.6), ("s.csv", "id,0,1\n0,1,1\n", 0.6),
        ]:
            with self.subTest(name=name, text=text):
                self.assertClose(self.likelihood(name, text), probability)

    def test_drawn_samples_read_back(self):
        self.write("two.uai", TWO_NODES)
        self.command("two.uai", "-t", "sample", "--count", 5, "-o", "s.csv")
        done = self.command("learn", "two.uai", "--samples", "s.csv", "--l2", 1)
        self.assertIn(" 5 samples", done.stderr)


if __name__ == "__main__":
    unittest.main()
