"""Help, bad usage, suggestions and completion."""

import re
import subprocess
import unittest

from batches import LAWN
from harness import COMMAND, DATASETS, SOURCE_DIR, CommandTest
from manual import examples


class CommandLineTest(CommandTest):
    def test_every_option_is_in_its_manual_page(self):
        for name in self.command("--list-commands").stdout.split():
            page = (SOURCE_DIR / "man" / f"pgm-batch-{name}.1").read_text().replace("\\-", "-")
            text = self.command(name, "--help").stdout
            options = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.MULTILINE)
            self.assertIn("--help", options)
            self.assertEqual([o for o in options if o not in page and o != "--help"], [], name)

    def test_the_version_is_the_changelogs_latest(self):
        version = re.search(r"^## (\S+)", (SOURCE_DIR / "CHANGELOG.md").read_text(), re.M)[1]
        self.assertEqual(self.command("--version").stdout, f"pgm-batch {version}\n")
        self.assertEqual(self.records(LAWN)[0]["run"]["version"], version)

    def test_help_takes_a_command(self):
        self.assertEqual(self.command("help", "merge").stdout, self.command("merge", "-h").stdout)

    def test_merge_offers_only_formats_that_it_can_write(self):
        self.command(LAWN, "-o", "r.h5")
        names = self.command("merge", "--list-completions=--format").stdout.split()
        self.assertIn("csv", names)
        for name in names:
            self.command("merge", "r.h5", "--format", name, "-o", f"as_{name}")

    def test_the_manuals_examples_run(self):
        (self.dir / "datasets").symlink_to(DATASETS)
        for page in ("pgm-batch.1", "pgm-batch-run.1", "pgm-batch-info.1"):
            scripts = [text for text in examples(page) if " datasets" in text]
            self.assertGreater(len(scripts), 0)
            for line in "".join(scripts).splitlines():
                self.command(*line.split()[1:])

    def test_bad_usage_names_its_cause(self):
        for arguments, cause in [
            (["-j", "0"], "--threads"), (["-j", "2x"], "--threads"), (["--seed", "-1"], "--seed"),
            (["--seed", "9" * 30], "too large"), (["--memory", "4X"], "--memory"),
            (["--memory", "4096"], "at least 32M"), (["--memory", "1e30G"], "too large"),
            (["--timeout", "nan"], "--timeout"), (["--shard", "0/2"], "--shard"),
            (["--shard", "3/2"], "--shard"), (["--resume"], "-o FILE"), (["-o"], "needs a value"),
            (["-e", "rain"], "VARIABLE=STATE"), (["--cases", "c", "--no-evidence"], "only one"),
            (["--count", "5"], "-t sample"), (["--damping", "1"], "below 1"),
            (["--format", "uai", "-o", "answers", "--query", "rain"], "without --query"),
            (["-t", "mar,marr"], "did you mean 'mar'"), (["--treads", "2"], "mean '--threads'"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.command(LAWN, *arguments, status=2).stderr)
        self.assertIn("did you mean 'convert'", self.command("covnert", "a", status=2).stderr)
        self.command(status=2)

    def test_a_second_file_is_bad_usage(self):
        for command, option in [("run", "--cases"), ("run", "--samples"), ("run", "--evidence"),
                                ("run", "-o"), ("run", "--id-column"), ("info", "--cases"),
                                ("learn", "--samples"), ("merge", "-o"), ("generate", "-o"),
                                ("report", "--reference"), ("compare", "--models")]:
            done = self.command(command, LAWN, option, "a.csv", option, "b.csv", status=2)
            self.assertIn("given twice, as 'a.csv' and 'b.csv'", done.stderr)
        self.command(LAWN, "--shard", "1/2", "--shard", "2/2", status=2)
        (record,) = self.records(LAWN, "-j1", "-j2", "--format", "csv")
        self.assertEqual(record["run"]["threads"], 2)

    def test_every_command_can_be_quiet(self):
        self.write("times.csv", "model,seconds\nlawn,1\nTotal,1\n")
        for arguments in (["run", LAWN, "--shard", "2/2", "-o", "2.h5"],
                          ["run", LAWN, "--shard", "1/2", "-o", "1.h5"], ["info", LAWN],
                          ["merge", "1.h5", "2.h5", "-o", "r.h5"], ["compare", "r.h5", "r.h5"],
                          ["report", "r.h5", "times.csv", "-o", "r.html"],
                          ["generate", "grid", "-n", 15, "--samples", 1, "--names", "-o", "g.uai"]):
            self.assertEqual(self.command(*arguments, "-q").stderr, "")

    def test_a_failure_is_not_judged_by_its_words(self):
        done = self.command(LAWN, "-o", "Broken pipe/x/out.jsonl", status=1)
        self.assertIn("No such file", done.stderr)

    def test_a_failed_write_to_stdout_is_a_failure(self):
        with open("/dev/full", "w") as full:
            for arguments in ([LAWN], ["info", LAWN], ["--help"]):
                self.command(*arguments, status=1, capture_output=False, stdout=full,
                             stderr=subprocess.PIPE)

    def test_completion(self):
        script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _pgm_batch "$1"; echo "${COMPREPLY[@]}" """
        completion = SOURCE_DIR / "completion" / "pgm-batch.bash"
        for words, offered in [(["co"], "convert compare"), (["d", "--res"], "--resume"),
                               (["-t", "mar,max"], "mar,maxmar mar,maxcliques mar,maxjoint"),
                               (["run", "--fallback", "="], "bp wmb anytime"), (["-o", ""], ""),
                               (["info", "--format", "j"], "jsonl")]:
            done = subprocess.run(["bash", "-c", script, "bash", completion, COMMAND, *words],
                                  capture_output=True, text=True, check=True)
            self.assertEqual(done.stdout.strip(), offered)


if __name__ == "__main__":
    unittest.main()
