"""Cells as pandas, R, Excel and databases write them."""

import unittest

from harness import CommandTest

MODEL = """variables: {size: ["1", "3"], note: ["NULL", "-99", some]}
factors: [{variable: size, table: [0.25, 0.75]}, {variable: note, table: [0.5, 0.25, 0.25]}]
"""


class CellTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("m.yaml", MODEL)

    def marginals(self, rows, *options):
        self.write("d.csv", "size,note\n" + "".join(f"{row}\n" for row in rows))
        return [record["marginals"] for record in
                self.records("m.yaml", "--cases", "d.csv", *options)]

    def test_a_whole_number_may_have_a_point(self):
        self.assertClose([sizes for sizes, _ in self.marginals(["3.0,", "1.00,"])],
                         [[0, 1], [1, 0]])

    def test_the_usual_spellings_are_missing_unless_they_are_states(self):
        spellings = ["NaN", "nan", "N/A", "n/a", "#N/A", " <NA> ", "NULL", "null"]
        self.assertClose(self.marginals(f"{cell},NULL" for cell in spellings),
                         [[[0.25, 0.75], [1, 0, 0]]] * len(spellings))

    def test_the_option_adds_others(self):
        rows = ["-99,-99", "-99.0,-99", "Unknown,-99", ".,-99"]
        self.assertClose(self.marginals(rows, "--missing", "-99, unknown", "--missing", "."),
                         [[[0.25, 0.75], [0, 1, 0]]] * len(rows))
        self.assertIn("4 error", self.command("m.yaml", "--cases", "d.csv", status=1).stderr)

    def test_resuming_notices_another_list(self):
        self.write("d.csv", "size,note\n-1,some\n1,some\n")
        run = ["m.yaml", "--cases", "d.csv", "-o", "r.jsonl"]
        self.command(*run, "--missing", "-1")
        self.command(*run, "--missing", "-2", "--resume", status=1)

    def test_learn_lists_every_distinct_bad_cell(self):
        self.write("d.csv", "size,note\n2,some\n1,x\n2,y\n3,2\n")
        learn = ["learn", "m.yaml", "--samples", "d.csv", "-o", "l.yaml"]
        *lines, advice = self.command(*learn, status=1).stderr.splitlines()
        for line, pattern in zip(lines, [":2: .*'size' has no state '2'.*in 2 rows", ":3: .*'x'",
                                         ":4: .*'y'", ":5: .*'note' has no state '2'"],
                                 strict=True):
            self.assertRegex(line, pattern)
        self.assertIn("--missing", advice)
        self.command(*learn, "--missing", "2,x,y")
        self.assertClose(self.records("l.yaml")[0]["marginals"], [[0.5, 0.5], [0, 0, 1]], 1e-5)

    def test_a_column_of_measurements_is_cut_short(self):
        self.write("d.csv", "size,note\n" + "".join(f"{i}.5,some\n" for i in range(1000)))
        message = self.command("learn", "m.yaml", "--samples", "d.csv", status=1).stderr
        self.assertIn("column 'size' has 800 more cells that are no state", message)


if __name__ == "__main__":
    unittest.main()
