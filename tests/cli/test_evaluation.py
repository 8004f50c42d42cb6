"""Predicting a column of a spreadsheet, scoring that, and carrying other columns along."""

import csv
import gzip
import math
import random
import re
import resource
import signal
import unittest

from harness import CommandTest

# By Bayes' rule, P(ill | pos) = 0.75 and P(ill | neg) = 1/18; with no test, P(ill) = 0.25.
MODEL = """variables: {ill: [yes, no], test: [pos, neg, void]}
factors:
  - {variable: ill, table: [0.25, 0.75]}
  - variable: test
    given: ill
    table: [[0.84, 0.16, 0], [0.09333333333333333, 0.9066666666666667, 0]]
"""
SHEET = 'name,ill,test\nAda,yes,pos\n"Bo, Jr",no,pos\n=Cy,no,neg\nDi,yes,\nEd,,pos\nFay,no,void\n'


class EvaluationTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("m.yaml", MODEL)
        self.write("cases.csv", SHEET)
        self.run_options = ["m.yaml", "--cases", "cases.csv", "--keep-columns", "name"]

    def table(self, text):
        return list(csv.DictReader(text.splitlines()))


class Target(EvaluationTest):
    def test_the_truth_is_withheld_and_scored(self):
        records = self.records(*self.run_options, "--target", "ill")
        self.assertEqual([r.get("truth") for r in records], [0, 1, 1, 0, None, 1])
        self.assertEqual([r.get("prediction") for r in records], [0, 0, 1, 1, 0, None])
        self.assertIsInstance(records[0]["prediction"], int)
        self.assertEqual((records[0]["target"], records[0]["evidence"]), (0, [[1, 0]]))
        self.assertClose(records[0]["marginals"], [[0.75, 0.25]])

        said = self.command(*self.run_options, "--target", "ill").stderr
        right = [0.75, 0.25, 17 / 18, 0.25]
        log_loss = -sum(map(math.log, right)) / 4
        brier = sum(2 * (1 - p) ** 2 for p in right) / 4
        self.assertIn(f"accuracy 0.5000 (2 of 4), log loss {log_loss:.4f}, "
                      f"Brier score {brier:.4f}; 1 without a truth; 1 without a prediction", said)
        self.assertRegex(said, r"prediction +yes +no\n +yes +1 +1\n +no +1 +1\n")

    def test_a_bad_row_lacks_a_prediction_and_not_a_truth(self):
        self.write("cases.csv", "name,ill,test\nAda,yes,pos\nBo,yes,oops\n")
        said = self.command(*self.run_options, "--target", "ill", status=1).stderr
        self.assertRegex(said, r"Brier score [0-9.]+; 1 without a prediction")

    def test_merge_scores_each_model_over_all_shards(self):
        self.write("n.yaml", MODEL)
        self.write("cases.csv", "name,ill,test\nFay,no,void\n" + SHEET.split("\n", 1)[1] * 200)
        for suffix in "h5", "jsonl":
            parts = [f"1.{suffix}", f"2.{suffix}"]
            for shard, part in enumerate(parts, 1):
                self.command("n.yaml", *self.run_options, "--target", "ill", "--shard",
                             f"{shard}/2", "-o", part)
            said = self.command("merge", *parts, "-o", "all.csv").stderr
            log_loss = -sum(map(math.log, [0.75, 0.25, 17 / 18, 0.25])) / 4
            for model in "m.yaml", "n.yaml":
                self.assertRegex(said, rf"{model}: accuracy 0.5000 \(400 of 800\), log loss "
                                       rf"{log_loss:.4f}, .*; 200 without a truth; 201 without a "
                                       r".*\n.* of ill:\n.*\n +yes +200 +200\n +no +200 +200\n")
            self.assertEqual(self.command("merge", *parts, "-q", "-o", "all.csv").stderr, "")

    def test_it_joins_the_query_and_the_tasks(self):
        record = self.records(*self.run_options, "--target", "ILL", "--query", "test",
                              "-t", "map")[3]
        self.assertEqual((record["query"], record["prediction"]), ([1, 0], 1))
        self.assertIn("map_assignment", record)

    def test_what_would_give_it_away_is_refused(self):
        for options, cause in [(["-e", "ill=yes"], "gives it away"),
                               (["--do", "ill=no"], "gives it away"),
                               (["--ignore-columns", "ill"], "no column holds the truth")]:
            (record,) = self.records(*self.run_options, "--target", "ill", *options, status=1)
            self.assertIn(cause, record["message"])
        self.command("m.yaml", "--target", "ill", status=2)
        self.write("cases.csv", "name,ill\nAda,yes|no\n")
        (record,) = self.records(*self.run_options, "--target", "ill", status=1)
        self.assertIn("cases.csv:2: the truth of the target 'ill' must be one", record["message"])

    def test_querying_a_column_points_to_it(self):
        self.assertIn("--target", self.command(*self.run_options, "--query", "ill").stderr)
        self.assertNotIn("--target", self.command(*self.run_options).stderr)

    def test_a_resumed_run_scores_every_case(self):
        rng = random.Random(0)
        rows = (f"n,{rng.choice(['yes', 'no'])},{rng.choice(['pos', 'neg'])}\n"
                for _ in range(3000))
        self.write("cases.csv", "name,ill,test\n" + "".join(rows))
        options = [*self.run_options, "--target", "ill", "--resume", "-j1", "-o"]

        def fill_the_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

        def scores(said):
            return said[said.index("accuracy"):]

        whole = self.command(*options, "out.h5").stderr
        self.command(*options, "out.csv", status=1, preexec_fn=fill_the_disk)
        for name in "out.h5", "out.csv":
            said = self.command(*options, name).stderr
            self.assertGreater(int(re.search(r"(\d+) reused", said)[1]), 0)
            self.assertEqual(scores(said), scores(whole))


class Columns(EvaluationTest):
    NAMES = ["Ada", "Bo, Jr", "'=Cy", "Di", "Ed", "Fay"]

    def test_kept_columns_reach_every_format(self):
        options = [*self.run_options, "--keep-columns", "TEST", "--target", "ill"]
        records = self.records(*options)
        self.assertEqual(records[2]["kept_columns"], {"name": "=Cy", "test": "neg"})
        self.assertEqual(records[2]["evidence"], [[1, 1]])
        wide = self.table(self.command(*options, "--format", "csv", "--wide").stdout)
        self.assertEqual([row["name"] for row in wide], self.NAMES)
        self.assertEqual([row["prediction"] for row in wide], ["yes", "yes", "no", "no", "yes", ""])
        tidy = self.command(*options, "--format", "csv").stdout
        self.assertEqual({(int(row["case"]), row["name"]) for row in self.table(tidy)},
                         set(enumerate(self.NAMES)))
        self.assertIn("columns: name=Ada test=pos", self.command(*options).stdout)
        for name in "out.h5", "out.jsonl":
            self.command(*options, "-o", name)
            self.command("merge", name, "-o", "out.csv.gz")
            self.assertEqual(gzip.decompress((self.dir / "out.csv.gz").read_bytes()).decode(), tidy)

    def test_joining_runs_loses_no_kept_column(self):
        self.command("m.yaml", "-o", "plain.h5")
        self.command(*self.run_options, "-o", "kept.h5")
        rows = self.table(self.command("merge", "plain.h5", "kept.h5", "--format", "csv").stdout)
        self.assertEqual([row["state"] for row in rows if row["quantity"] == "kept_column"],
                         self.NAMES)

    def test_a_bad_row_keeps_its_columns(self):
        self.write("cases.csv", "test,name\nmaybe,Ada\npos\n")
        records = self.records(*self.run_options, status=1)
        self.assertEqual([r["kept_columns"] for r in records], [{"name": "Ada"}, {"name": ""}])

    def test_a_name_that_is_no_column_is_an_error(self):
        said = self.command(*self.run_options, "--keep-columns", "nmae", status=1).stderr
        self.assertIn("no column 'nmae', which --keep-columns names", said)

    def test_unknown_columns_are_named_once(self):
        self.write("n.yaml", MODEL)
        done = self.command("m.yaml", "n.yaml", "--cases", "cases.csv", "--ignore-unknown-columns")
        self.assertEqual(done.stderr.count("passed over 1 column that is no variable: 'name'"), 1)
        self.write("cases.csv", "a,b\n1,2\n")
        done = self.command("m.yaml", "--cases", "cases.csv", "--ignore-unknown-columns", status=1)
        self.assertIn("no column is a variable", done.stderr)


if __name__ == "__main__":
    unittest.main()
