"""`bench`, with small shell scripts for solvers, and answers worked out by hand."""

import csv
import json
import math
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from harness import COMMAND, DATASETS, TWO_NODES, CommandTest
from manual import examples

# The products of TWO_NODES, whose sum is 50.
PRODUCTS = {(0, 0): 8, (0, 1): 10, (1, 0): 2, (1, 1): 30}


class BenchTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("models/a.uai", TWO_NODES)
        self.scratch = self.dir / "scratch"
        self.scratch.mkdir()
        self.env = {**os.environ, "TMPDIR": str(self.scratch)}

    def solver(self, script, arguments="{model} {evidence}"):
        self.write("my solver.sh", script)
        return f"sh 'my solver.sh' {arguments}"

    def bench(self, script, task, *options, arguments="{model} {evidence}", status=0):
        records = self.records("bench", "models", "--solver", self.solver(script, arguments),
                               "-t", task, *options, status=status, env=self.env)
        self.assertEqual(list(self.scratch.iterdir()), [])
        return records

    def printing(self, text, task, *options, status=0):
        self.write("answer.txt", text)
        (record,) = self.bench("cat answer.txt", task, *options, status=status)
        return record


class AnswersTest(BenchTest):
    def test_a_record_has_the_true_value_and_the_process(self):
        (record,) = self.bench("echo MAP; echo 2 0 1; echo value 99; echo oh dear >&2", "map")
        self.assertEqual((record["status"], record["map_assignment"]), ("approximate", [0, 1]))
        self.assertClose(record["map_log_value"], math.log(PRODUCTS[0, 1]))
        run = record["run"]
        self.assertEqual((run["exit_status"], run["stderr"]), (0, "oh dear"))
        self.assertGreater(min(run["peak_bytes"], record["seconds"]), 0)
        self.assertLessEqual({"cpu_seconds", "solver"}, run.keys())
        self.assertFalse({"engine", "width"} & run.keys())

    def test_a_forbidden_assignment_has_the_value_zero(self):
        self.write("a.wcsp", "a 1 2 2 9\n2\n1 0 0 1\n1 9\n1 0 2 0\n")
        self.write("a.uai", "MARKOV 1 2 2 1 0 1 0 2 1 0 2 3 3")
        records = self.records("bench", "a.wcsp", "a.uai", "-t", "map", "--proven", ".",
                               "--solver", "echo MAP 1 1")
        self.assertEqual([record["status"] for record in records], 2 * ["impossible"])

    def test_the_forms_of_output(self):
        for text in ("MAP\n2 1 1\n", "\ufeffmpe\r\n1\r\n2 1 1", "MAP 2 1 1\n", "1 1\n",
                     "0 0\n1 1\n",
                     "MAP\n2 0 0\n-BEGIN-\n2 1 1\n", "MAP\n2 0 0\nbetter:\nMAP\n2\n1\n1\n",
                     "read 2\n7\nMAP\nsearching\n2 1 1\nnodes:\n0 0\nPR\n1.7\n"):
            record = self.printing(text, "map", "--proven", ".")
            self.assertEqual((record["status"], record["map_assignment"]), ("ok", [1, 1]), text)
        self.assertClose(self.printing("PR\n2\n", "pr")["log_z"], math.log(100))
        self.assertClose(self.printing("PR\n3.5 (3.3e1)\n", "pr")["log_z"], 3.5)
        record = self.printing("PR\n-inf\n", "pr", "--proven", "PR")
        self.assertEqual(record["status"], "impossible")
        record = self.printing("MAR\n2\n2 0.36 0.64\n2 0.2 0.8\n", "mar", "--query", 1)
        self.assertEqual(record["marginals"], [[0.2, 0.8]])

    def test_an_incomplete_last_answer_is_never_proven(self):
        for last in ("-BEGIN-\n2 1", "MAP\n", "2 1"):
            record = self.printing("Optimum\nMAP\n2 0 1\n" + last, "map", "--proven", "^Optimum$")
            self.assertEqual((record["status"], record["map_assignment"]), ("approximate", [0, 1]))

    def test_a_garbled_answer_says_why(self):
        for task, text, cause in [
            ("map", "", "no answer"), ("pr", "12\n", "no answer"), ("pr", "PR\nnan\n", "finite"),
            ("map", "MAP\n2 1 x\n", "not all numbers"), ("map", "MAP\n3 1 1 1\n", "3 variables"),
            ("map", "MAP\n2 1 2\n", "no state 2"), ("map", "MAP\n2 0 1\n", "the evidence"),
            ("mar", "MAR\n2 2 0 1 2 0.2\n", "cut short"), ("mmap", "MMAP\n2 0 1 0 1\n", "twice"),
            ("mar", "MAR\n2 2 0 1 2 0.2 0.2\n", "no distribution"),
            ("mar", "MAR\n2 2 0 1 2 nan nan\n", "no distribution"),
        ]:
            record = self.printing(text, task, "-e", "0=1", status=1)
            self.assertEqual(record["status"], "error")
            self.assertIn(cause, record["message"])

    def test_marginal_map_is_scored_and_put_in_the_querys_order(self):
        (record,) = self.bench('echo MMAP 1 1 0 >"$2"; cat "$1" >&2', "mmap", "--query", 1,
                               arguments="{query} {answer}")
        self.assertEqual(record["run"]["stderr"], "1 1")
        self.assertClose(record["mmap_log_value"], math.log(PRODUCTS[0, 0] + PRODUCTS[1, 0]))
        for text in ("MMAP\n2 0 1\n", "MMAP\n2 1 1 0 0\n"):
            record = self.printing(text, "mmap", "--query", "1,0")
            self.assertEqual(record["mmap_assignment"], [1, 0])
            self.assertClose(record["mmap_log_value"], math.log(PRODUCTS[0, 1]))

    def test_any_model_and_case_reach_the_solver(self):
        """The solver is pgm-batch itself, which without {evidence} is kept from the file."""
        inputs = (DATASETS / "lawn.yaml", "--cases", DATASETS / "lawn_cases.csv")
        self.command(*inputs, "-t", "pr,mar", "-o", "right.h5")
        for task in ("pr", "mar"):
            for evidence in ("--evidence {evidence}", "--no-evidence"):
                script = (f'{shlex.quote(str(COMMAND))} "$@" -t {task} --format uai -o "$TMPDIR/o" '
                          '&& cat "$TMPDIR"/o/*')
                self.command("bench", *inputs, "-t", task, "--proven", ".", "-o", "theirs.h5",
                             "--solver", self.solver(script, "{model} " + evidence), env=self.env)
                self.command("compare", "theirs.h5", "right.h5")

    def test_a_likelihood_is_one_more_factor(self):
        (record,) = self.bench('echo MAP 2 0 1; cat "$1" >&2', "map", "-e", "1=0.25:3")
        self.assertEqual(record["run"]["stderr"].split()[-3:], ["2", "0.25", "3"])
        self.assertClose(record["map_log_value"], math.log(PRODUCTS[0, 1] * 3))

    def test_only_a_plain_file_that_needs_no_change_is_copied(self):
        plain = "MARKOV 1 2 1 1 0 2 1.50 3e0"
        written = "MARKOV 1 2 1 1 0 2 1.5 3"
        for text, options, wanted in [
            (plain, [], plain), (plain + " # note", [], written), (plain + "\r\n", [], written),
            (plain, ["-e", "0=1"], "MARKOV 1 2 2 1 0 1 0 2 1.5 3 2 0 1"),
            ("MARKOV 1 2 1 1 0 2 0 0", ["--from", "lg"], "MARKOV 1 2 1 1 0 2 1 1"),
        ]:
            self.write("models/a.uai", text)
            (record,) = self.bench('echo MAP 1 1; cat "$1" >&2; echo spoilt >"$1"', "map", *options,
                                   arguments="{model}")
            self.assertEqual(record["run"]["stderr"].split(), wanted.split())
            self.assertEqual((self.dir / "models/a.uai").read_bytes(), text.encode())

    def test_large_costs_are_shifted_or_scaled(self):
        """The solver is pgm-batch itself. The model has one variable, with these two costs."""
        def solve(costs, task, *options, status=0):
            self.write("a.wcsp", "a 1 2 1 99999999999\n2\n1 0 0 2\n0 %d\n1 %d\n" % costs)
            script = (f'{shlex.quote(str(COMMAND))} "$1" -t {task} --format uai -o "$TMPDIR/o" '
                      '&& cat "$TMPDIR"/o/*')
            return self.records("bench", "a.wcsp", "-t", task, "--proven", ".", *options,
                                "--solver", self.solver(script), status=status)[0]

        self.assertClose(solve((5001, 5000), "pr")["log_z"], math.log(1 + 1 / math.e) - 5000)
        self.assertClose(solve((5001, 5000), "mar")["marginals"][0][0], 1 / (1 + math.e))
        self.assertIn("differ by 9000", solve((9007, 7), "pr", status=1)["message"])
        for costs, status in ((9007, 7), "ok"), ((10 ** 9, 7), "approximate"):
            record = solve(costs, "map")
            self.assertEqual((record["status"], record["map_log_value"]), (status, -7))
        # A likelihood is scaled with the costs: its log of 691 does not make up for 800.
        self.assertEqual(solve((800, 0), "map", "-e", "0=1:1e-300")["map_assignment"], [1])

    def test_printed_digits_are_no_disagreement(self):
        self.command("models", "-t", "pr", "-o", "right.h5")
        for log10_z, status in (("1.69897", 0), ("1.69899", 1)):
            self.command("bench", "models", "-t", "pr", "--solver", f"echo PR {log10_z}",
                         "--proven", "PR", "-o", "theirs.h5")
            self.command("compare", "theirs.h5", "right.h5", status=status)


class LimitsTest(BenchTest):
    def assertEnded(self, pid_file):
        for pid in (self.dir / pid_file).read_text().split():
            self.assertFalse(Path("/proc", pid).exists())

    def test_a_crash_fails_its_record_alone(self):
        self.write("models/a.uai.evid", "3\n1 0 0\n1 0 1\n0\n")
        script = """echo MAP 2 1 1; case $(cat "$2") in
                    "1 0 0") echo bad luck >&2; exit 3;; 0) kill -KILL $$;; esac"""
        records = self.bench(script, "map", status=1)
        self.assertEqual([(one["status"], one["run"]["exit_status"]) for one in records],
                         [("error", 3), ("approximate", 0), ("error", 128 + signal.SIGKILL)])
        self.assertIn("bad luck", records[0]["message"])
        (record, *_) = self.records("bench", "models", "--solver", "./none", "-t", "pr", status=1)
        self.assertIn("cannot run ./none", record["message"])

    def test_a_timeout_keeps_the_last_answer_and_ends_every_process(self):
        script = """trap '' TERM; echo MAP 2 0 0; sleep 99 & echo $! >pids
                    setsid sleep 99 & echo $! $$ >>pids; touch "$TMPDIR/litter"
                    sleep 0.4; echo Optimum; echo MAP 2 0 1; printf 'MAP\n2 1'; wait"""
        (record,) = self.bench(script, "map", "--timeout", 1, "--proven", "Optimum")
        self.assertEqual((record["status"], record["map_assignment"]), ("approximate", [0, 1]))
        self.assertClose([row[1] for row in record["run"]["trace"]], [math.log(8), math.log(10)])
        self.assertEnded("pids")

    def test_a_timeout_without_an_answer_has_its_seconds(self):
        (record,) = self.bench("printf 'PR\n1.6'; sleep 99", "pr", "--timeout", 0.2, status=1)
        self.assertEqual(record["status"], "timeout")
        self.assertGreaterEqual(record["seconds"], 0.2)

    def test_memory_is_summed_over_the_processes(self):
        hog = f"{sys.executable} -S -c 'import time; held = b\"x\" * (60 << 20); time.sleep(99)'"
        (record,) = self.bench(f"{hog} & {hog}", "pr", "--memory", "100M", status=1)
        self.assertEqual(record["status"], "too_large")
        self.assertGreater(record["run"]["peak_bytes"], 100 << 20)

    def test_a_signal_leaves_nothing_behind(self):
        solver = self.solver("echo MAP 2 0 0; sleep 99 & echo $! $$ >new; mv new pids; wait")
        for number, output in ((signal.SIGINT, "r.h5"), (signal.SIGINT, "-"),
                               (signal.SIGKILL, "-")):
            words = [COMMAND, "bench", "models", "--solver", solver, "-t", "map", "-o", output]
            with subprocess.Popen(words, cwd=self.dir, env=self.env, stdout=subprocess.PIPE,
                                  stderr=subprocess.DEVNULL, start_new_session=True) as running:
                while running.poll() is None and not (self.dir / "pids").exists():
                    time.sleep(0.01)
                os.killpg(running.pid, number)
                self.assertEqual(running.communicate(timeout=60)[0], b"")
            self.assertEnded("pids")
            (self.dir / "pids").unlink()
            self.assertEqual({path.name for path in self.dir.rglob("*")},
                             {"models", "a.uai", "scratch", "my solver.sh"})


class BatchTest(BenchTest):
    def test_resuming_and_shards(self):
        self.write("models/b.uai", TWO_NODES)
        solver = self.solver("echo >>calls; echo MAP 2 1 1; echo note >&2")
        common = ("bench", "models", "--solver", solver, "-t", "map")

        def calls(*options):
            self.write("calls", "")
            self.command(*common, *options)
            return len((self.dir / "calls").read_text())

        self.assertEqual([calls("--shard", f"{i}/2", "-o", f"{i}.h5") for i in (1, 2)], [1, 1])
        self.command("merge", "1.h5", "2.h5", "-o", "all.jsonl")
        self.assertEqual(calls("-o", "all.jsonl", "--resume"), 0)
        lines = (self.dir / "all.jsonl").read_text().splitlines()
        self.assertEqual([json.loads(line)["run"]["stderr"] for line in lines], ["note"] * 2)
        self.assertEqual(calls("-o", "all.jsonl", "--resume", "--timeout", 50), 2)
        self.assertEqual(calls("-o", "all.jsonl", "--resume", "--timeout", 50, "--proven", "x"), 2)

    def test_words_reach_the_solver_as_typed(self):
        (record,) = self.bench('printf "[%s]" "$@" >&2; echo PR 1', "pr", "--timeout", 30,
                               arguments="""-t={timeout} '$HOME *' "a\\"b" c\\ d '' {seed}""")
        self.assertEqual(record["run"]["stderr"], '[-t=30][$HOME *][a"b][c d][][0]')

    def test_bad_usage_names_its_cause(self):
        for options, cause in [
            (["--solver", "x"], "-t pr"), (["-t", "pr"], "--solver"), (["-t", "grad"], "--task"),
            (["-tpr", "--solver", " "], "empty"), (["-tpr", "--solver", "x 'y"], "not closed"),
            (["-tpr", "--solver", "x > {answer}"], "sh -c"),
            (["-tpr", "--solver", "x {modle}"], "{model}"),
            (["-tpr", "--solver", "x {timeout}"], "--timeout"),
            (["-tpr", "--solver", "x", "--proven", "("], "--proven"),
        ]:
            self.assertIn(cause, self.command("bench", "models", *options, status=2).stderr)

    @unittest.skipUnless(shutil.which("toulbar2"), "toulbar2 is not installed")
    def test_toulbar2_proves_what_we_do(self):
        self.command("generate", "grid", "-n", 4, "--states", 12, "--count", 3, "--cases", 2,
                     "-o", "grids.h5")
        self.command("grids.h5", "-t", "map", "-o", "ours.h5")
        self.command("bench", "grids.h5", "-t", "map", "--proven", "^Optimum:", "-o", "theirs.h5",
                     "--solver", "toulbar2 {model} {evidence} -w={answer}")
        self.assertEqual({one["status"] for one in self.records("merge", "theirs.h5")}, {"ok"})
        self.command("compare", "theirs.h5", "ours.h5")

    @unittest.skipUnless(shutil.which("toulbar2"), "toulbar2 is not installed")
    def test_the_manuals_recipe_makes_a_report(self):
        path = f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(["sh", "-ec", examples("pgm-batch-bench.1")[0]], cwd=self.dir,
                              env={**self.env, "PATH": path}, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        with open(self.dir / "tables/quality.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual([row["run"] for row in rows], ["anytime", "toulbar2"])
        for row in rows:
            self.assertGreater(min(int(row["proven"]), int(row["ties"])), 0)
            self.assertNotIn("refuted", row)
        self.assertIn('id="gap-time"', (self.dir / "report.html").read_text())


if __name__ == "__main__":
    unittest.main()
