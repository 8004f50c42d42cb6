"""Evidence that lies in another directory than its model."""

import gzip
import json
import math
import unittest

from batches import BatchTest
from harness import TWO_NODES

# By hand, Z is 32 given the first, 10 given the second, and 50 given neither.
FIRST, SECOND = "1 0 1\n", "1 1 0\n"


class PairingTest(BatchTest):
    def lay_out(self, *models):
        for name in models:
            content = TWO_NODES.encode()
            self.write(name, gzip.compress(content) if name.endswith(".gz") else content)

    def totals(self, *arguments, status=0):
        return [round(math.exp(r["log_z"])) if "log_z" in r else r["message"]
                for r in self.records(*arguments, status=status)]

    def test_a_directory_of_evidence_pairs_by_name(self):
        self.lay_out("t/uai/a.uai", "t/uai/b.uai.gz", "t/uai/c.uai", "t/uai/d.uai", "t/uai/e.uai")
        self.write("t/evid/a.uai.evid", FIRST)
        self.write("t/uai/a.uai.evid", "replaced, and so never read")
        self.write("t/evid/b.uai.EVID", SECOND)
        self.write("t/evid/c.evid.gz", gzip.compress(FIRST.encode()))
        self.write("t/uai/d.uai.evid", SECOND)
        for root in ("t", "t/uai"):
            self.assertEqual(self.totals(root, "--evidence", "t/evid"), [32, 10, 32, 10, 50])
        (record,) = self.records("t/uai/c.uai", "--evidence", "t")
        self.assertEqual(record["run"]["evidence_file"], "t/evid/c.evid.gz")

    def test_evidence_apart_from_its_model_is_never_dropped_unseen(self):
        self.lay_out("t/uai/x.uai", "t/uai/y.uai")
        self.write("t/evid/x.uai.evid", FIRST)
        for inputs in (["t"], ["t/uai", "t/evid"], ["t", "-e", "1=1"]):
            failure, _ = self.totals(*inputs, status=1)
            self.assertRegex(failure, "t/evid/x.uai.evid .* --evidence t/evid")
        self.assertIn("--evidence", self.totals("t/uai/x.uai", "t/evid/x.uai.evid", status=1)[0])
        self.assertEqual(self.totals("t", "--no-evidence"), [50, 50])

    def test_a_namesakes_own_evidence_is_no_stray(self):
        self.lay_out("t/a/x.uai", "t/b/x.uai.gz", "t/c/x.uai")
        self.write("t/b/x.uai.evid", FIRST)
        self.write("t/c/x.evid", SECOND)
        self.assertEqual(self.totals("t"), [50, 32, 10])

    def test_subdirectories_tell_namesakes_apart(self):
        self.lay_out("uai/a/x.uai", "uai/b/x.uai", "uai/c/x.uai")
        self.write("evid/a/x.uai.evid", FIRST)
        self.write("evid/b/x.uai.evid", SECOND)
        self.assertEqual(self.totals("uai", "--evidence", "evid"), [32, 10, 50])
        (self.dir / "evid/b").rename(self.dir / "evid/other")
        first, *others = self.totals("uai", "--evidence", "evid", status=1)
        self.assertEqual((first, ["may be its evidence" in text for text in others]),
                         (32, [True, True]))

    def test_a_directory_that_pairs_nothing_stops_the_run(self):
        self.lay_out("uai/x.uai")
        self.write("evid/x_evidence.evid", FIRST)
        self.assertIn("named after a model",
                      self.command("uai", "--evidence", "evid", status=1).stderr)

    def test_members_of_a_bundle_pair_too(self):
        self.lay_out("uai/x.uai", "uai/y.uai")
        self.write("evid/y.uai.evid", FIRST)
        self.command("convert", "uai", "all.h5")
        self.assertEqual(self.totals("all.h5", "--evidence", "evid"), [50, 32])

    def test_a_stray_query_fails_only_the_tasks_that_would_read_it(self):
        self.lay_out("t/uai/x.uai")
        self.write("t/query/x.uai.query", "1 1\n")
        self.assertEqual(self.totals("t"), [50])
        self.assertIn("t/query/x.uai.query", self.totals("t", "-t", "mmap", status=1)[0])

    def test_changed_evidence_is_not_resumed(self):
        self.lay_out("uai/x.uai")
        for evidence, total in ((FIRST, 32), (SECOND, 10)):
            self.write("evid/x.uai.evid", evidence)
            self.command("uai", "--evidence", "evid", "-o", "r.h5", "--resume")
            self.assertClose(self.read_results("r.h5")[0]["log_z"], math.log(total))

    def test_info_and_compare_see_the_same_evidence(self):
        self.lay_out("t/uai/x.uai")
        self.write("t/evid/x.uai.evid", FIRST)
        self.assertIn("--evidence", self.command("info", "t", status=1).stdout)
        done = self.command("info", "t", "--evidence", "t/evid", "--format", "jsonl")
        self.assertEqual(json.loads(done.stdout)["observed"], 1)
        self.command("t", "--evidence", "t/evid", "-t", "map", "-o", "with.h5")
        self.command("t", "--no-evidence", "-t", "mar,map", "-o", "without.h5")
        self.write("theirs/uai/x.uai.MAP", "MAP 2 0 1")
        self.assertIn("-inf in the reference",
                      self.command("compare", "with.h5", "theirs", status=1).stdout)
        self.command("t", "--evidence", "t/evid", "-o", "with.h5")
        self.assertIn("evidence only here",
                      self.command("compare", "with.h5", "without.h5", status=1).stdout)


if __name__ == "__main__":
    unittest.main()
