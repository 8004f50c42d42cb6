"""Directories, order, limits, shards and the account of a run."""

import csv
import gzip
import io
import json
import math
import os
import pty
import shutil
import subprocess
import unittest

from batches import IS_SANITIZED, LAWN, BatchTest, answers, weighted
from harness import COMMAND, TWO_NODES
from manual import examples


class DirectoryTest(BatchTest):
    def test_models_come_in_sorted_order_and_the_rest_is_counted(self):
        for name in ["d/b.UAI", "d/a/z.uai", "d/c.uai"]:
            self.write(name, TWO_NODES)
        self.write("d/c.uai.evid", "0\n")
        self.write("d/notes.md", "hello")
        self.write("d/config.yaml", "colour: red\n")
        models = [r["model"] for r in self.records("d/")]
        self.assertEqual(models, ["d/a/z.uai", "d/b.UAI", "d/c.uai"])
        self.assertRegex(self.command("d").stderr, r"3 ok; skipped 2 files \(1 .md, 1 .yaml\)")
        self.assertEqual(self.records("d/config.yaml", status=1)[0]["status"], "error")

    def test_loops_fifos_and_odd_names(self):
        names = ["a b.uai", "line\nbreak.uai", 'q",.uai', os.fsdecode(b"\xff.uai")]
        for name in names:
            self.write(f"d/sub/{name}", TWO_NODES)
        (self.dir / "d/sub/up").symlink_to("..")
        (self.dir / "d/above").symlink_to(self.dir)
        (self.dir / "d/again").symlink_to("sub")
        (self.dir / "d/gone.uai").symlink_to("nowhere")
        os.mkfifo(self.dir / "d/pipe.uai")
        records = self.records("d", status=1, timeout=60)
        self.assertEqual([r["status"] for r in records], ["error"] + ["ok"] * 4)
        table = self.command("d", "--wide", "--format", "csv", status=1).stdout
        models = [row["model"] for row in csv.DictReader(io.StringIO(table))]
        self.assertEqual(models, [r["model"] for r in records])
        self.assertEqual(models[1:4], [f"d/sub/{name}" for name in names[:3]])

    @unittest.skipIf(os.geteuid() == 0, "root reads everything")
    def test_what_cannot_be_read_is_an_error_record(self):
        self.write("d/a.uai", TWO_NODES).chmod(0)
        locked = self.write("d/b/m.uai", TWO_NODES).parent
        locked.chmod(0)
        self.addCleanup(locked.chmod, 0o700)
        self.write("d/c.uai", TWO_NODES)
        self.assertEqual([r["status"] for r in self.records("d", status=1)],
                         ["error", "error", "ok"])

    def test_finding_no_model_is_an_error_and_writes_nothing(self):
        self.write("d/config.yaml", "colour: red\n")
        self.assertIn("no models", self.command("d", "-o", "out.h5", status=1).stderr)
        self.assertEqual(os.listdir(self.dir), ["d"])

    def test_bundles_stand_among_files(self):
        self.write_models(3)
        self.write("d/a.uai", weighted(9))
        self.write("d/z.uai", weighted(7))
        self.command("convert", "models", "d/bundle.h5")
        records = self.records("d")
        self.assertClose([math.exp(r["log_z"]) for r in records], [10, 2, 3, 4, 8])
        self.assertRegex(records[1]["model"], "^d/bundle.h5:m000")

    def test_standard_input(self):
        self.assertClose(self.records("-", input=TWO_NODES)[0]["log_z"], math.log(50))

    def test_an_output_never_replaces_an_input_or_a_model(self):
        self.write_models(1)
        self.write_lawn_cases(1)
        self.write("model.txt", TWO_NODES)
        self.write("damaged.uai", "MARKOV 2")
        self.command("convert", "model.txt", "model.h5")
        self.command("convert", "models", "bundle.h5")
        (self.dir / "link.jsonl").symlink_to("models/m000.uai")
        for name in ["cases.csv", "model.txt", "damaged.uai", "model.h5", "bundle.h5",
                     "link.jsonl"]:
            before = (self.dir / name).read_bytes()
            self.command(LAWN, "--cases", "cases.csv", "--format", "jsonl", "-o", name, status=2)
            self.assertEqual((self.dir / name).read_bytes(), before)
        for name in ["models/out.h5", "out.csv", "out.txt", "out.jsonl.gz"] * 2:
            self.command("models", "-o", name)


class LimitTest(BatchTest):
    def test_a_timeout_stops_one_model(self):
        self.command("generate", "grid", "-n", "40x40", "-o", "d/a.uai")
        self.write("d/b.uai", TWO_NODES)
        records = self.records("d", "--timeout", "0.3", "--max-work", "2^90", "-j1", status=1)
        self.assertEqual([r["status"] for r in records], ["timeout", "ok"])
        self.assertClose(records[1]["marginals"], [[0.36, 0.64], [0.2, 0.8]])

    def test_a_timeout_covers_writing(self):
        """Every sample repeats the long names: 10 GB of text, from very little work."""
        name = "x" * 4000
        variables = ", ".join(f"v{i}: [a{name}, b{name}]" for i in range(10))
        self.write("d/a.yaml", f"variables: {{{variables}}}\nfactors: []\n")
        for output in ("out.csv", "out.txt", "out.csv.gz"):
            done = subprocess.run([COMMAND, "d", "-t", "sample", "--count", "250000", "--timeout",
                                   "0.3", "-o", output], cwd=self.dir, capture_output=True)
            self.assertIn(b"1 timeout", done.stderr)
            self.assertLess((self.dir / output).stat().st_size, 1000)

    def test_too_much_work_is_refused(self):
        self.command("generate", "grid", "-n", "12x12", "-o", "g.uai")
        (record,) = self.records("g.uai", "--max-work", "1000", status=1)
        self.assertEqual(record["status"], "too_large")

    @unittest.skipIf(IS_SANITIZED or not shutil.which("time"), "needs GNU time, and no sanitizer")
    def test_memory_is_a_promise(self):
        self.command("generate", "grid", "-n", "18x18", "--count", "3", "-o", "d")
        free = self.records("d")
        subprocess.run(["time", "-f", "%M", "-o", "peak", COMMAND, "d", "-q", "-j", "3", "--memory",
                        "40M", "-o", "out.h5"], cwd=self.dir, check=True)
        self.assertLessEqual(int((self.dir / "peak").read_text()), 40 << 10)
        self.assertClose([r["marginals"] for r in self.read_results("out.h5")],
                         [r["marginals"] for r in free])

    @unittest.skipIf(IS_SANITIZED or not shutil.which("time"), "needs GNU time, and no sanitizer")
    def test_a_long_model_is_held_to_the_limit_by_what_it_takes(self):
        self.command("generate", "chain", "-n", 100000, "-o", "chain.uai")
        self.command("generate", "grid", "-n", "4x9000", "-o", "grid.uai")
        for arguments, status in [("chain.uai -t mar,map", 0), ("grid.uai -t cliques", 1)]:
            done = subprocess.run(["time", "-f", "%M", "-qo", "peak", COMMAND, *arguments.split(),
                                   "--memory", "128M", "-o", "out.h5", "--force"],
                                  cwd=self.dir, capture_output=True, text=True)
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertLessEqual(int((self.dir / "peak").read_text()), 128 << 10)
        self.assertIn("raise --memory", done.stderr)

    def test_advice_is_given_only_where_it_could_work(self):
        self.command("generate", "chain", "-n", 122, "-o", "chain.uai")
        (record,) = self.records("chain.uai", "-t", "joint", status=1)
        self.assertRegex(record["message"], r"need over 2\^50.0 bytes, more than [^;]*$")
        self.command("generate", "grid", "-n", 12, "-o", "grid.uai")
        said = self.command("info", "grid.uai", "--max-work", 1000).stdout
        self.assertTrue(said.endswith("; raise --max-work\n"), said)

    def test_a_file_may_need_far_more_than_its_size(self):
        padded = gzip.compress(TWO_NODES.encode() + b" " * (4 << 20))
        self.write("d/a.uai.gz", padded)
        self.write("d/b.uai.gz", padded * 10)
        records = self.records("d", "--memory", "64M", status=1)
        self.assertEqual([r["status"] for r in records], ["ok", "too_large"])

    def test_answers_that_cannot_fit_are_refused(self):
        (record,) = self.records(LAWN, "-t", "sample", "--count", 10**8, "--memory", "64M",
                                 status=1)
        self.assertEqual(record["status"], "too_large")
        self.assertIn("--memory", record["message"])


class ShardTest(BatchTest):
    def merged(self, n_shards, *arguments, status=0):
        names = [f"part{i}.h5" for i in range(1, n_shards + 1)]
        for i, name in enumerate(names, 1):
            self.command(*arguments, "--shard", f"{i}/{n_shards}", "-o", name, status=status)
        return self.read_results(*reversed(names))

    def test_threads_and_shards_give_identical_numbers(self):
        self.command("generate", "grid", "-n", "3..9", "--cases", "3", "-o", "d")
        self.write("d/config.yaml", "colour: red\n")
        arguments = ["d", "-t", "mar,map,sample"]
        single = answers(self.records(*arguments, "-j", 1))
        self.assertEqual(len(single), 21)
        self.assertEqual(answers(self.records(*arguments, "-j", 5)), single)
        self.assertEqual(answers(self.merged(3, *arguments)), single)

    def test_shards_share_the_cases_of_a_model(self):
        self.write_lawn_cases(1100)
        arguments = [LAWN, LAWN, "--cases", "cases.csv", "-t", "pr,sample"]
        single = answers(self.records(*arguments))
        for n_shards in (2, 7):
            self.assertEqual(answers(self.merged(n_shards, *arguments)), single)
        self.assertEqual(len(self.read_results("part1.h5", "--partial")), 512)

    def test_shards_of_other_cases_do_not_merge(self):
        for shard in (1, 2):
            self.write_lawn_cases(600 + shard)
            self.command(LAWN, "--cases", "cases.csv", "--shard", f"{shard}/2", "-o", f"{shard}.h5")
        self.assertIn("mismatched", self.command("merge", "1.h5", "2.h5", status=1).stderr)

    @unittest.skipUnless(shutil.which("parallel"), "needs GNU parallel")
    def test_the_manuals_parallel_line(self):
        self.write_models(9)
        (script,) = (text for text in examples("pgm-batch-run.1") if text.startswith("parallel"))
        environment = {**os.environ, "HOME": str(self.dir),
                       "PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
        subprocess.run(["bash", "-ec", script], cwd=self.dir, env=environment, check=True,
                       stdin=subprocess.DEVNULL, capture_output=True)
        self.assertEqual(answers(self.read_results("results.h5")), answers(self.records("models")))


class NumberTest(BatchTest):
    def test_reals_are_written_as_reals(self):
        self.write("m.uai", "MARKOV 2 2 2 2 1 0 1 1 2 1.2345e-20 1 2 0 1")
        self.write("m.uai.samples", "0 1\n")
        arguments = ["m.uai", "-t", "mar,grad"]
        (record,) = self.records(*arguments)
        self.assertClose(record["gradients"][0][0], 1 / 1.2345e-20)
        reals = [record["log_z"], *record["gradients"][0], *record["marginals"][1]]
        self.assertEqual({type(real) for real in reals}, {float})
        for options in (["--format", "csv"], ["--format", "csv", "--wide"]):
            self.assertRegex(self.command(*arguments, *options).stdout, r",8\.1\d*e\+19\b")
        sizes = json.loads(self.command("info", "m.uai", "--format", "jsonl").stdout)
        self.assertEqual((type(sizes["work"]), type(sizes["variables"])), (float, int))


class AccountTest(BatchTest):
    def test_the_summary_names_the_first_failures(self):
        self.write_models(2)
        for index in range(7):
            self.write(f"models/bad{index}.uai", "MARKOV\n1\n2\n1\n1 0\n2\n1 -1\n")
        lines = self.command("models", "-j", 3, "--quiet", status=1).stderr.splitlines()
        for index in range(5):
            self.assertIn(f"error: models/bad{index}.uai:7: ", lines[index])
        self.assertIn("2 more", lines[5])
        self.assertRegex(lines[6], "9 records in .*: 2 ok, 7 error")

    def test_quiet_and_verbose(self):
        self.write_models(2)
        self.assertEqual(self.command("models", "--quiet").stderr, "")
        self.assertIn("ok: models/m001.uai", self.command("models", "--verbose").stderr)

    def test_a_terminal_shows_progress(self):
        self.write_models(1)
        os.mkfifo(self.dir / "slow.uai")
        terminal, device = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, device)
        with subprocess.Popen([COMMAND, "slow.uai", "models", "-j1", "-o", "out.h5"], cwd=self.dir,
                              stderr=device) as process:
            with open(self.dir / "slow.uai", "w") as fifo:
                self.assertRaises(subprocess.TimeoutExpired, process.wait, 0.15)
                fifo.write(TWO_NODES)
        self.assertRegex(os.read(terminal, 4096).decode(), r"1/2 records, 0 failed, .*/s, .* left")

    def test_the_run_object(self):
        (record,) = self.records(LAWN, "--repeat", 3, "--label", "first try", "-j", 2)
        run = record["run"]
        self.assertEqual((run["repeats"], run["label"], run["threads"]), (3, "first try", 2))
        self.assertEqual((run["host"], run["path"]), (os.uname().nodename, "lawn.yaml"))
        self.assertIn("--label 'first try'", run["options"])
        self.assertGreater(run["spread_seconds"], 0)
        self.assertGreater(record["seconds"], run["read_seconds"])

    def test_a_closed_pipe_ends_quietly(self):
        self.write_lawn_cases(2000)
        for restore_signals in (True, False):
            with subprocess.Popen([COMMAND, LAWN, "--cases", "cases.csv"], cwd=self.dir,
                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                  restore_signals=restore_signals) as process:
                process.stdout.close()
                self.assertEqual(process.stderr.read(), b"")
            self.assertNotEqual(process.returncode, 0)


if __name__ == "__main__":
    unittest.main()
