"""Runs that are killed, interrupted or short of disk or memory, and how they go on."""

import fcntl
import gzip
import json
import os
import random
import re
import resource
import shutil
import signal
import unittest

from batches import LAWN, BatchTest, answers, reused, weighted

OUTPUTS = [["out.h5"], ["out.jsonl"], ["out.jsonl.gz"], ["out.csv"], ["out.tsv.gz"], ["out.txt"],
           ["out.csv", "--wide"], ["out", "--format", "uai"]]


class RecoveryTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.write_models(12)
        self.write("models/m003.uai.evid", "3\n1 0 0\n1 0 1\n0\n")

    def take(self, name):
        """An output's content, without times. Removes it, and checks that nothing else is left."""
        path = self.dir / name
        if path.is_dir():
            content = {file.name: file.read_bytes() for file in path.glob("*.MAR")}
            self.assertEqual(list(path.glob("*.spool")), [])
            shutil.rmtree(path)
        else:
            if re.search("h5|jsonl", name):
                content = answers(self.read_results(name))
            else:
                content = (gzip.decompress if name.endswith(".gz") else bytes)(path.read_bytes())
            path.unlink()
        self.assertEqual(os.listdir(self.dir), ["models"])
        return content

    def interrupt(self):
        """Leaves a spool with the records of the first two models, and half a frame."""
        done = self.faulty("models", "-j1", "-o", "out.h5", kill_at_write=4)
        self.assertEqual(done.returncode, -signal.SIGKILL)

    def test_a_killed_run_resumes_to_the_same_result(self):
        chance = random.Random(1)
        for output in OUTPUTS:
            arguments = ["models", "-j", 2, "-o", *output]
            _, n_writes = self.count_calls(*arguments)
            whole = self.take(output[0])
            for moment in [*chance.sample(range(1, n_writes), 2), n_writes]:
                with self.subTest(output=output, moment=moment):
                    done = self.faulty(*arguments, kill_at_write=moment)
                    self.assertEqual(done.returncode, -signal.SIGKILL)
                    self.faulty(*arguments, "--resume", kill_at_write=chance.randint(1, 4))
                    done = self.command(*arguments, "--resume")
                    if moment == n_writes:
                        self.assertEqual(reused(done), 14)
                    self.assertEqual(self.take(output[0]), whole)

    def test_a_spool_with_zeros_ahead_of_its_frames_resumes(self):
        for i in range(60):
            entries = " ".join(str(i + state) for state in range(2000))
            self.write(f"models/wide{i:02}.uai", f"MARKOV 1 2000 1 1 0 2000 {entries}")
        arguments = ["models", "-j1", "-o", "out.h5"]
        self.command(*arguments)
        whole = self.take("out.h5")
        self.faulty(*arguments, kill_at_write=40)
        self.assertEqual((self.dir / "out.h5.spool").read_bytes()[-1000:], bytes(1000))
        self.faulty(*arguments, "--resume", kill_at_write=20)
        # All but a few of the writes were frames.
        self.assertGreater(reused(self.command(*arguments, "--resume")), 50)
        self.assertEqual(self.take("out.h5"), whole)

    def test_a_kill_while_the_spool_is_being_created(self):
        for _ in range(2):
            self.faulty("models", "-o", "out.h5", kill_at_write=1)
        self.command("models", "-o", "out.h5")
        self.assertEqual(len(self.take("out.h5")), 14)

    def test_a_full_disk_leaves_the_earlier_output(self):
        arguments = ["models", "-j1", "-o", "out.jsonl"]
        _, n_writes = self.count_calls(*arguments)
        whole = self.take("out.jsonl")
        for moment in [1, 2, 3, 10, *range(n_writes - 3, n_writes + 1)]:
            self.command("models/m000.uai", "-t", "pr", "-o", "out.jsonl")
            earlier = (self.dir / "out.jsonl").read_bytes()
            done = self.faulty(*arguments, fail_write=moment)
            self.assertEqual(done.returncode, 1)
            self.assertIn("No space left", done.stderr)
            self.assertEqual((self.dir / "out.jsonl").read_bytes(), earlier)
            self.command(*arguments, "--resume")
            self.assertEqual(self.take("out.jsonl"), whole)

    def test_a_limit_on_file_size_fails_hdf5_cleanly(self):
        self.command("models", "-o", "out.h5")
        size = (self.dir / "out.h5").stat().st_size
        whole = self.take("out.h5")
        for limit in (size // 20, size // 2, size - 1):
            self.command("models", "-o", "out.h5", status=1, preexec_fn=lambda: resource.setrlimit(
                resource.RLIMIT_FSIZE, (limit, limit)))
            self.assertFalse((self.dir / "out.h5").exists())
            self.command("models", "-o", "out.h5", "--resume")
            self.assertEqual(self.take("out.h5"), whole)

    def test_signals_stop_the_run_and_say_how_to_continue(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            done = self.faulty("models", "-j1", "-o", "out.h5", signal_at_write=3,
                               signal=int(number))
            self.assertEqual(done.returncode, -number)
            self.assertIn("--resume", done.stderr)
            self.assertCountEqual(os.listdir(self.dir), ["models", "out.h5.spool"])
            self.assertEqual(reused(self.command("models", "-o", "out.h5", "--resume")), 2)
            self.take("out.h5")

    def test_an_unfinished_run_is_not_silently_discarded(self):
        self.interrupt()
        spool = (self.dir / "out.h5.spool").read_bytes()
        self.assertIn("--resume", self.command("models", "-o", "out.h5", status=1).stderr)
        self.assertEqual((self.dir / "out.h5.spool").read_bytes(), spool)
        self.assertEqual(reused(self.command("models", "-o", "out.h5", "--force")), 0)

    def test_a_damaged_frame_is_redone(self):
        self.interrupt()
        spool = bytearray((self.dir / "out.h5.spool").read_bytes())
        spool[100] ^= 1
        self.write("out.h5.spool", spool)
        self.assertEqual(reused(self.command("models", "-o", "out.h5", "--resume")), 1)
        self.assertEqual(self.take("out.h5"), answers(self.records("models")))

    def test_a_second_run_on_the_same_output_is_refused(self):
        self.interrupt()
        with open(self.dir / "out.h5.spool") as spool:
            fcntl.flock(spool, fcntl.LOCK_EX)
            for option in ("--resume", "--force"):
                done = self.command("models", "-o", "out.h5", option, status=1)
                self.assertIn("another run", done.stderr)
        self.assertEqual(reused(self.command("models", "-o", "out.h5", "--resume")), 2)

    def test_another_file_is_not_taken_for_a_spool(self):
        self.write("out.h5.spool", "mine")
        self.command("models", "-o", "out.h5", "--force", status=1)
        self.assertEqual((self.dir / "out.h5.spool").read_text(), "mine")

    def test_a_finished_output_costs_only_what_changed(self):
        for name in ("out.h5", "out.jsonl.gz"):
            self.write("models/m005.uai", "MARKOV oops")
            self.write("models/m006.uai", weighted(0.5))
            (self.dir / "models/a.uai").unlink(missing_ok=True)
            self.command("models", "-o", name, status=1)
            self.write("models/a.uai", weighted(0.1))
            self.write("models/m005.uai", weighted(0.2))
            self.write("models/m006.uai", weighted(0.3))
            done = self.command("models", "-o", name, "--resume", "--memory", "1G", "-j", 1)
            self.assertEqual(reused(done), 12)
            for options in (["-t", "map"], ["-e", "0=0", "--no-evidence"], []):
                done = self.command("models", "-o", name, "--resume", *options)
                self.assertEqual(reused(done), 0)
            self.assertEqual(reused(self.command("models", "-o", name, "--resume")), 15)
            self.assertEqual(self.take(name), answers(self.records("models")))

    def test_more_cases_cost_only_their_blocks(self):
        arguments = [LAWN, "--cases", "cases.csv", "-t", "mar,map"]
        self.write_lawn_cases(600)
        self.command(*arguments, "-o", "out.h5")
        self.write_lawn_cases(700)
        self.assertEqual(reused(self.command(*arguments, "-o", "out.h5", "--resume")), 512)
        self.assertEqual(answers(self.read_results("out.h5")), answers(self.records(*arguments)))

    def test_approximate_answers_are_kept_only_under_the_same_options(self):
        self.command("generate", "grid", "-n", "12x12", "-o", "models/grid.uai")
        arguments = ["models", "-o", "out.h5", "--resume"]
        limited = [*arguments, "--max-work", 1000]
        self.command(*limited, status=1)
        self.assertEqual(reused(self.command(*limited, "--fallback", "bp")), 14)
        self.assertEqual(reused(self.command(*limited, "--fallback", "bp")), 15)
        self.assertEqual(reused(self.command(*arguments)), 14)
        self.assertEqual(self.read_results("out.h5")[0]["status"], "ok")


class AllocationTest(BatchTest):
    def test_each_failed_allocation_is_reported_and_spoils_nothing_else(self):
        self.write_models(2)
        self.write("cases.csv", 'id,0\n"a",1\n')
        arguments = ["models", "--cases", "cases.csv", "-j1", "--format", "jsonl"]
        whole = answers(self.records(*arguments))
        n_allocations, _ = self.count_calls(*arguments)
        n_single_failures = 0
        for moment in range(1, n_allocations + 1):
            done = self.faulty(*arguments, fail_allocation=moment)
            records = answers(json.loads(line) for line in done.stdout.splitlines())
            wrong = [got for got, want in zip(records, whole) if got != want]
            with self.subTest(moment=moment, stderr=done.stderr):
                self.assertEqual(done.returncode, int(records != whole))
                self.assertIn(len(records), (0, 2))
                self.assertIn([r["status"] for r in wrong], ([], ["error"]))
                if done.returncode:
                    self.assertIn("memory", done.stderr)
            n_single_failures += len(wrong)
        self.assertGreater(n_single_failures, 0)


if __name__ == "__main__":
    unittest.main()
