"""`compare`, against answers worked out by hand."""

import csv
import io
import json
import math
import unittest

from harness import TWO_NODES, CommandTest

# Two variables that prefer to differ: (0, 1) and (1, 0) tie at 3, and the others are worth 1.
TIED = "MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 3 3 1\n"
THIRDS = "MARKOV\n1\n2\n1\n1 0\n2\n1 2\n"


class CompareTest(CommandTest):
    def compare(self, *arguments, status=0):
        done = self.command("compare", *arguments, "--format", "csv", status=status)
        return list(csv.DictReader(io.StringIO(done.stdout)))


class SolverFilesTest(CompareTest):
    def solve(self, model, *options):
        self.write("models/sub/m.uai", model)
        self.command("models", *options, "-o", "ours.h5")

    def check(self, suffix, text, outcome, *options):
        path = self.write(f"theirs/sub/m{suffix}", text)
        with self.subTest(text):
            [row] = self.compare("ours.h5", "theirs", *options, status=int(outcome != "agree"))
            self.assertEqual(row["outcome"], outcome)
        path.unlink()
        return row

    def test_errors_of_marginals(self):
        self.solve(TWO_NODES)
        row = self.check(".uai.MAR", "MAR\n2 2 0.36 0.64 2 0.5 0.5\n", "disagree")
        hellinger = math.sqrt(1 - math.sqrt(0.2 * 0.5) - math.sqrt(0.8 * 0.5))
        self.assertClose([float(row[key]) for key in ("max_error", "mean_error", "hellinger")],
                         [0.3, 0.15, hellinger / 2], 1e-8)
        self.assertIn("marginal 1=0 is 0.2, but 0.5", row["note"])
        self.check(".MAR", "MAR\n2 2 0.36 0.64 2 0.5 0.5\n", "agree", "--tolerance", 0.31)

    def test_the_tolerance_is_the_printed_precision(self):
        self.solve(THIRDS)
        for numbers in ("0.33 0.67", "0.333333 0.666667", "3.333e-01 6.667e-01"):
            self.check(".MAR", f"MAR 1 2 {numbers}", "agree")
        for numbers in ("0.3 0.7", "0.333332 0.666668", "0.33333300 0.66666700", "0 1", "nan nan"):
            self.check(".MAR", f"MAR 1 2 {numbers}", "disagree")

    def test_the_forms_that_solvers_write(self):
        self.solve(TWO_NODES)
        right = "2 2 0.36 0.64 2 0.2 0.8"
        for text in (f"\ufeffmar\r\n{right}\r\n", f"MAR\n1\n{right}\n", right,
                     f"MAR\n2 2 1 0 2 1 0\n-BEGIN-\n{right}\n",
                     f"PR\n3.912023 (5.0e+01)\nSTATUS\ntrue: Consistent\nMAR\n{right}\n"):
            self.check(".uai.MAR", text, "agree")
        self.check(".PR", "PR\n1.69897\n", "agree")
        row = self.check(".PR", "PR\n2\n", "disagree")
        self.assertClose(float(row["log_z_error"]), math.log(2))

    def test_a_bad_file_is_a_disagreement_with_its_line(self):
        self.solve(TWO_NODES)
        for text in ("MAR\n2 2 0.36 0.64 2 0.2", "MAR\n2 2 0.36 x", "MAR\n4000000000 2 0.5 0.5"):
            self.assertIn("m.MAR:2: ", self.check(".MAR", text, "disagree")["note"])
        self.assertIn("2 rows", self.check(".MAR", "MAR 1 2 0.36 0.64", "disagree")["note"])

    def test_bare_states_go_by_the_query_or_by_the_variables(self):
        # The weights are [1, 2] and [4, 1, 1]: the best is 8, where variable 0 is 1 and 1 is 0.
        model = "MARKOV 2 2 3 2 1 0 1 1 2 1 2 3 4 1 1"
        self.solve(model, "-t", "mmap", "--query", "1,0")
        self.assertIn("the query's order", self.check(".MMAP", "MMAP 2 0 1", "agree")["note"])
        self.assertIn("ascending order", self.check(".MMAP", "MMAP 2 1 0", "agree")["note"])
        row = self.check(".MMAP", "MMAP 2 1 2", "disagree")
        self.assertIn("ascending order", row["note"])
        self.assertClose(float(row["map_error"]), math.log(8 / 2))
        self.solve(model, "-t", "mmap", "--query", "0,1")
        self.assertEqual(self.check(".MMAP", "MMAP 2 1 0", "agree")["note"], "")
        self.check(".MMAP", "MMAP 2 0 1", "disagree")

    def test_an_assignment_is_judged_by_its_value(self):
        self.solve(TIED, "-t", "map")
        self.check(".MAP", "MAP 2 0 1", "agree")
        self.check(".MPE", "MPE 2 1 0", "agree")
        row = self.check(".MAP", "MAP 2 1 1", "disagree")
        self.assertClose(float(row["map_error"]), math.log(3))
        self.check(".MAP", "MAP 2 0 7", "disagree")
        self.check(".MAR", "MAR 2 2 0.5 0.5 2 0.5 0.5", "missing")

    def test_an_assignment_must_respect_the_evidence(self):
        self.solve(TIED, "-t", "map", "-e", "0=0")
        self.check(".MAP", "MAP 2 1 0", "disagree")

    def test_moved_changed_and_bundled_models(self):
        self.solve(TIED, "-t", "map")
        [states] = [one["map_assignment"] for one in self.records("merge", "ours.h5")]
        tie = f"MAP 2 {states[1]} {states[0]}"
        (self.dir / "models").rename(self.dir / "moved")
        self.assertIn("--models", self.check(".MAP", tie, "disagree")["note"])
        self.check(".MAP", tie, "agree", "--models", "moved")
        self.write("models/sub/m.uai", TWO_NODES)
        self.assertIn("not the model", self.check(".MAP", tie, "disagree")["note"])
        self.command("convert", "moved", "bundle.h5")
        self.command("bundle.h5", "-t", "map", "-o", "ours.h5")
        self.check(".MAP", tie, "agree")

    def test_marginal_map(self):
        self.solve(TWO_NODES, "-t", "mmap", "--query", "1")
        self.check(".MMAP", "MMAP 1 1 1", "agree")
        self.check(".MMAP", "MMAP 1 1", "agree")
        row = self.check(".MMAP", "MMAP 1 1 0", "disagree")
        self.assertClose(float(row["map_error"]), math.log(0.8 / 0.2))
        self.check(".MMAP", "MMAP 1 0 1", "disagree")

    def test_several_cases(self):
        self.write("models/sub/m.uai.evid", "3\n1 0 0\n1 0 1\n0\n")
        self.solve(THIRDS, "-t", "pr,mar,map")
        self.check(".MAR", "MAR\n3\n1 2 1 0\n1 2 0 1\n1 2 0.333 0.667\n", "agree")
        self.assertIn("case 1", self.check(".PR", "PR\n0\n0\n0.477121\n", "disagree")["note"])
        self.check(".PR", "PR\n0\n0.30103\n", "missing")
        self.check(".PR", "PR\n0\n0.30103\n0.477121\n0\n", "missing")
        self.command("merge", "ours.h5", "--format", "uai", "-o", "written")
        self.compare("ours.h5", "written")


class TwoTreesTest(CompareTest):
    def rows(self, ours, theirs, *options, status):
        for side, files in (("ours", ours), ("theirs", theirs)):
            for name, text in files.items():
                self.write(f"{side}/{name}", text)
        rows = self.compare("ours", "theirs", *options, status=status)
        return {row["model"]: row for row in rows}

    def test_numbers_need_no_model(self):
        rows = self.rows({"a.PR": "PR\n1.23\n2.00\n", "a.uai.MAR": "MAR\n1 2 0.25 0.75",
                          "b.PR": "PR 1", "bad.PR": "PR x", "same.MAP": "MAP 1 1"},
                         {"a.uai.PR": "PR\n1.2345\n2.0000\n", "a.MAR": "MAR 1 2 0.254 0.746",
                          "bad.PR": "PR 1", "c.PR": "PR 1", "same.MAP": "MAP 1 1"}, status=1)
        self.assertEqual({name: (row["cases"], row["outcome"]) for name, row in rows.items()},
                         {"a.uai": ("2", "agree"), "b": ("1", "missing"), "c": ("0", "missing"),
                          "bad": ("1", "disagree"), "same": ("1", "agree")})

    def test_assignments_are_signed(self):
        ours = {"better.MAP": "MAP 2 0 1", "tied.MAP": "MAP 2 0 1", "worse.MAP": "MAP 2 0 0",
                "mixed.MAP": "MAP\n2 0 1\n2 0 0\n", "sum.MMAP": "MMAP 1 1"}
        theirs = {"better.MAP": "MAP 2 1 1", "tied.MAP": "MAP 2 1 0", "worse.MAP": "MAP 2 1 0",
                  "mixed.MAP": "MAP\n2 0 0\n2 0 1\n", "sum.MMAP": "MMAP 1 1 0"}
        self.assertIn("--models", self.rows(ours, theirs, status=1)["tied"]["note"])
        for name in ("better", "tied", "worse", "mixed"):
            self.write(f"models/{name}.uai", TIED)
        # Given that variable 0 is 0, the states of variable 1 are worth 8 and 10.
        for suffix, text in (("", TWO_NODES), (".evid", "1 0 0"), (".query", "1 1")):
            self.write(f"models/sum.uai{suffix}", text)
        rows = self.rows(ours, theirs, "--models", "models", status=1)
        for name, gain in (("better", 3), ("tied", 1), ("worse", 1 / 3), ("mixed", 1)):
            self.assertEqual((rows[name]["standing"], rows[name]["refuted"]), (name, ""))
            self.assertClose(float(rows[name]["map_gain"]), math.log(gain))
        self.assertClose(float(rows["sum"]["map_gain"]), math.log(10 / 8))

        self.command("models/worse.uai", "-t", "map", "-o", "exact.h5")
        [row] = self.compare("ours/worse.MAP", "exact.h5", status=1)
        self.assertEqual(row["standing"], "worse")


class ResultsTest(CompareTest):
    def save(self, name, *records):
        lines = [json.dumps({"status": "ok", "log_z": 1, **record}) for record in records]
        self.write(name, "\n".join(lines))
        return name

    def outcomes(self, ours, theirs, *options, status):
        rows = self.compare(self.save("a.jsonl", *ours), self.save("b.jsonl", *theirs), *options,
                            status=status)
        return {row["model"]: row["outcome"] for row in rows}

    def test_models_pair_in_any_order_and_format(self):
        ours = [{"model": f"x/g_0.{i}.uai.gz", "log_z": i} for i in range(5)]
        theirs = [{"model": f"y/g_0.{i}.yaml", "log_z": i} for i in (0, 4, 2, 3, 1)]
        self.assertEqual(set(self.outcomes(ours, theirs, status=0).values()), {"agree"})

    def test_the_tolerance_is_relative_above_one(self):
        ours = [{"model": "big", "log_z": 1000 + 9e-7}, {"model": "small", "log_z": 2e-9},
                {"model": "zero", "max_marginals": [[None]]}, {"model": "grad", "gradients": [[1]]}]
        theirs = [{"model": "big", "log_z": 1000}, {"model": "small", "log_z": 0},
                  {"model": "zero", "max_marginals": [[None]]},
                  {"model": "grad", "gradients": [[2]]}]
        self.assertEqual(self.outcomes(ours, theirs, status=1),
                         {"big": "agree", "small": "disagree", "zero": "agree", "grad": "disagree"})

    def test_a_query_is_compared_with_the_same_variables(self):
        ours = [{"model": "m", "query": [2, 0], "marginals": [[0, 1], [1, 0]]}]
        theirs = [{"model": "m", "marginals": [[1, 0], [0.5, 0.5], [0, 1]]}]
        self.outcomes(ours, theirs, status=0)
        ours[0]["query"] = [2, 1]
        self.outcomes(ours, theirs, status=1)

    def test_statuses(self):
        pairs = {"agree": ("impossible", "impossible"), "disagree": ("impossible", "ok"),
                 "missing": ("timeout", "ok"), "unanswered": ("too_large", "error")}
        sides = [[{"model": name, "status": pair[side]} for name, pair in pairs.items()]
                 for side in (0, 1)]
        self.assertEqual(self.outcomes(*sides, status=1), {name: name for name in pairs})

    def test_a_false_proof_or_bound_is_flagged(self):
        guess = {"status": "approximate"}
        found = {**guess, "map_log_value": 2}
        for ours, theirs, refuted in [
            ({"map_log_value": 1}, found, "results"), (found, {"map_log_value": 1}, "reference"),
            ({"map_log_value": 3}, found, ""), ({"status": "impossible"}, found, "results"),
            ({**guess, "map_log_value": 0, "map_log_upper": 1}, found, "results"),
            ({**guess, "map_log_value": 0, "map_log_upper": None}, found, ""),
            ({"map_log_value": 1, "evidence": [[0, 1]]}, found, ""),
            ({"map_log_value": 1, "interventions": [[0, 1]]}, found, ""),
            ({"mmap_log_value": 1}, {"mmap_log_value": 2}, "results"),
            ({"log_z": 5}, {**guess, "log_z_upper": 4}, "reference"), ({"log_z": 5}, guess, ""),
            ({**guess, "log_z_lower": 3}, {**guess, "log_z_upper": 2}, "either"),
        ]:
            [row] = self.compare(self.save("a.jsonl", {"model": "m", **ours}),
                                 self.save("b.jsonl", {"model": "m", **theirs}), status=1)
            self.assertEqual(row["refuted"], refuted, (ours, theirs))
            self.assertEqual("refute" in row["note"], bool(refuted))

    def test_a_model_that_either_side_lacks_fails(self):
        one, two = [{"model": "a"}], [{"model": "a"}, {"model": "b"}]
        for sides in ((one, two), (two, one)):
            self.assertEqual(self.outcomes(*sides, status=1), {"a": "agree", "b": "missing"})
            self.assertEqual(self.outcomes(*sides, "--ignore-missing", status=0), {"a": "agree"})

    def test_nothing_to_compare_fails(self):
        (self.dir / "empty").mkdir()
        self.save("a.jsonl", {"model": "a"})
        for reference in ("empty", self.save("b.jsonl", {"model": "b"})):
            done = self.command("compare", "a.jsonl", reference, "--ignore-missing", status=1)
            self.assertIn("nothing to compare", done.stderr)


if __name__ == "__main__":
    unittest.main()
