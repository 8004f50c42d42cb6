"""Earlier results are not lost, and nothing is left behind."""

import fcntl
import os
import signal
import unittest

from batches import LAWN, BatchTest, reused, weighted

OUTPUTS = [["r.h5"], ["r.jsonl"], ["r.jsonl.gz"], ["r.csv"], ["r.tsv.gz"], ["r.txt"],
           ["wide.csv", "--wide"], ["drawn.csv", "-t", "sample"]]


class EarlierOutputTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.write_models(3)

    def assertKept(self, name, *arguments):
        """The command fails, and changes no file. Returns its messages."""
        before = (self.dir / name).read_bytes(), sorted(os.listdir(self.dir))
        done = self.command(*arguments, status=1)
        self.assertEqual(((self.dir / name).read_bytes(), sorted(os.listdir(self.dir))), before)
        self.assertIn("--force", done.stderr)
        return done.stderr

    def test_a_run_without_an_answer_replaces_none(self):
        for output in OUTPUTS:
            with self.subTest(output):
                self.command("models", "-o", *output)
                for more in ([], ["--resume"]):
                    said = self.assertKept(output[0], "models", "-e", "rian=yes", "-o", *output,
                                           *more)
                    self.assertIn("-e rian=yes", said)
                before = (self.dir / output[0]).read_bytes()
                self.command("models", "-e", "rian=yes", "-o", *output, "--force", status=1)
                failures = (self.dir / output[0]).read_bytes()
                self.assertNotEqual(failures, before)
                # Failures are not worth keeping.
                self.command("models", "-e", "9=0", "-o", *output, status=1)
                self.assertNotEqual((self.dir / output[0]).read_bytes(), failures)

    def test_a_missing_input_replaces_nothing(self):
        self.command("models", LAWN, "-o", "r.h5")
        (self.dir / "models").rename(self.dir / "moved")
        for more in ([], ["--resume"]):
            self.assertIn("models: No such file",
                          self.assertKept("r.h5", "models", LAWN, "-o", "r.h5", *more))
        self.assertEqual(reused(self.command("moved", LAWN, "-o", "r.h5", "--resume")), 4)
        self.command("models", LAWN, "-o", "new.h5", status=1)
        self.assertEqual([r["status"] for r in self.read_results("new.h5")], ["error", "ok"])

    def test_unfinished_work_outlasts_a_failed_attempt_to_resume(self):
        self.faulty("models", "-j1", "-o", "r.h5", kill_at_write=4)
        for mistake in (["gone"], ["models", "-e", "9=0"]):
            self.command(*mistake, "-o", "r.h5", "--resume", status=1)
        self.assertEqual(reused(self.command("models", "-o", "r.h5", "--resume")), 2)

    def test_resuming_drops_no_model_unasked(self):
        self.command("models", "-o", "r.jsonl")
        again = ["-o", "r.jsonl", "--resume"]
        self.assertIn("2 models", self.assertKept("r.jsonl", "models/m001.uai", *again))
        (self.dir / "models/m002.uai").unlink()
        self.assertIn("m002.uai", self.assertKept("r.jsonl", "models", *again))
        (self.dir / "models/m002.uai").symlink_to("unmounted/m002.uai")
        self.assertKept("r.jsonl", "models", *again)
        self.assertEqual(reused(self.command("models/m001.uai", *again, "--force")), 1)
        self.assertEqual(len(self.read_results("r.jsonl")), 1)

    def test_a_changed_models_failure_replaces_its_record(self):
        self.command("models", "-o", "r.h5")
        self.write("models/m000.uai", "MARKOV oops")
        self.command("generate", "grid", "-n", "12x12", "-o", "models/m001.uai")
        self.command("models", "-o", "r.h5", "--resume", "--max-work", 1000, status=1)
        self.assertEqual([r["status"] for r in self.read_results("r.h5")],
                         ["error", "too_large", "ok"])

    def test_a_limit_costs_an_unchanged_model_no_answer(self):
        self.command("generate", "grid", "-n", "12x12", "-o", "models/grid.uai")
        limited = ["models", "-o", "r.h5", "--resume", "--max-work", 1000]
        self.command(*limited, "--fallback", "bp")
        before = (self.dir / "r.h5").read_bytes()
        self.assertIn("answers for models/grid.uai", self.command(*limited, status=1).stderr)
        self.assertEqual((self.dir / "r.h5").read_bytes(), before)
        self.assertEqual(reused(self.command(*limited, "--fallback", "bp")), 4)

    def test_other_commands_spare_results_too(self):
        for name in ("r.h5", "r.jsonl", "r.csv"):
            self.command("models", "-o", name)
        self.command("models", "-e", "9=0", "-o", "failed.h5", status=1)
        self.assertKept("r.h5", "merge", "failed.h5", "-o", "r.h5")
        for arguments in (["generate", "tree", "-o", "r.h5"], ["info", "models", "-o", "r.jsonl"],
                          ["info", "models", "-o", "r.csv"]):
            self.assertIn("holds the results", self.command(*arguments, status=2).stderr)
        for name in ("sizes.jsonl", "sizes.csv") * 2:
            self.command("info", "models", "-o", name)

    def test_a_link_leads_to_the_same_lock_and_file(self):
        (self.dir / "sub").mkdir()
        (self.dir / "sub/link.h5").symlink_to("../second.h5")
        (self.dir / "second.h5").symlink_to("r.h5")
        for _ in ("before the output exists", "and after"):
            with open(self.dir / "r.h5.spool", "w") as spool:
                fcntl.flock(spool, fcntl.LOCK_EX)
                done = self.command("models", "-o", "sub/link.h5", status=1)
                self.assertIn("another run", done.stderr)
            self.command("models", "-o", "sub/link.h5")
            self.assertTrue((self.dir / "sub/link.h5").is_symlink())
            self.assertEqual(len(self.read_results("r.h5")), 3)

    def test_a_spool_of_another_version_is_not_read(self):
        for first_line in (b"pgm-batch spool\n", b"pgm-batch spool version 9\n"):
            self.write("r.h5.spool", first_line + bytes(range(100)))
            said = self.assertKept("r.h5.spool", "models", "-o", "r.h5", "--resume")
            self.assertIn("another version", said)
            self.command("models", "-o", "r.h5", "--resume", "--force")


class ShardTest(BatchTest):
    def merge_after_edit(self, before, after):
        self.write("cases.csv", "0\n" + "1\n" * 600)
        for shard, content in enumerate((before, after), 1):
            self.write("m.uai", content)
            self.faulty("m.uai", "--cases", "cases.csv", "--shard", f"{shard}/2", "-o",
                        f"{shard}.h5", "--force")
        return self.command("merge", "2.h5", "1.h5", "-o", "all.h5", status=int(before != after))

    def test_shards_of_a_model_that_changed_do_not_merge(self):
        for before, after in [(weighted(2), weighted(3)), (weighted(2), "MARKOV oops"),
                              ("MARKOV oops", weighted(2))]:
            self.assertIn("mismatched shards", self.merge_after_edit(before, after).stderr)
            self.assertFalse((self.dir / "all.h5").exists())
        for content in (weighted(2), "MARKOV oops"):
            (self.dir / "all.h5").unlink(missing_ok=True)
            self.merge_after_edit(content, content)

    def test_a_shard_of_no_bytes_is_refused_but_one_without_records_is_not(self):
        self.write_models(2)
        for suffix in ("jsonl.gz", "h5", "jsonl"):
            names = [f"{shard}.{suffix}" for shard in (1, 2, 3)]
            for shard, name in enumerate(names, 1):
                self.command("models", "--shard", f"{shard}/3", "-o", name)
            self.assertEqual(len(self.read_results(*names)), 2)
            self.write(names[1], "")
            self.assertIn(f"{names[1]}: the file is empty",
                          self.command("merge", *names, status=1).stderr)
            self.assertEqual(len(self.read_results(*names, "--partial")), 1)


class SignalTest(BatchTest):
    def test_no_command_leaves_a_temporary_file(self):
        self.write_models(3)
        self.command("models", "-o", "r.jsonl")
        self.write("samples.txt", "0\n1\n")
        (self.dir / "out").mkdir()
        for arguments in (["merge", "r.jsonl", "-o", "out/r.jsonl"],
                          ["merge", "r.jsonl", "-o", "out/r.h5"],
                          ["merge", "r.jsonl", "--format", "uai", "-o", "out"],
                          ["generate", "tree", "--count", 50, "--cases", 2, "-j2", "-o", "out"],
                          ["generate", "tree", "--count", 2, "-o", "out/trees.h5"],
                          ["info", "models", "-o", "out/sizes.csv"],
                          ["report", "r.jsonl", "-o", "out/page.html"],
                          ["convert", "models", "out", "--to", "yaml"],
                          ["learn", "models/m000.uai", "--samples", "samples.txt", "-o",
                           "out/learned.yaml"]):
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_IGN and number == signal.SIGHUP:
                    continue
                with self.subTest(arguments=arguments, signal=number):
                    done = self.faulty(*arguments, signal_at_write=1, signal=int(number))
                    self.assertEqual(done.returncode, -number)
                    self.assertEqual(list((self.dir / "out").glob(".*")), [])


if __name__ == "__main__":
    unittest.main()
