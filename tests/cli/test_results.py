"""Result formats and `merge`, on records that are written out here by hand."""

import csv
import gzip
import json
import math
import os
import subprocess
import sys
import unittest

import h5py

from harness import COMMAND, DATASETS, TWO_NODES, CommandTest
from manual import examples

RUN = {"engine": "exact", "read_seconds": 0.5, "plan_seconds": 0, "solve_seconds": 0.25,
       "width": 1, "work": 1e30, "memory_bytes": 64, "position": 0}
NAMES = {"variable_names": ["rain", "wet"],
         "state_names": [["yes", "no"], ["dry", "damp", "soaked"]]}
MARGINALS = [[0.1, 0.9], [1 / 3, 2 / 3, 0]]
CLIQUES = {"cliques": [{"scope": [0, 1], "factors": [], "log_potential": [None, -1.5],
                        "belief": [0, 1]}], "messages": []}
EVERY_ANSWER = {
    "log_z": -1234.5678901234567, "log_z_upper": 5e-324, "converged": False, "marginals": MARGINALS,
    "map_log_value": None, "map_log_upper": 1.7976931348623157e308, "map_assignment": [1, 2],
    "max_marginals": [[None, 0.5], [-1, -2, -3]], "log_likelihood": -2, "gradients": [[], [0.25]],
    "clique_tree": CLIQUES, "max_clique_tree": {**CLIQUES, "messages": [[0, 1], [1, 0]]},
    "joint_shape": [2, 3], "joint": [0.1, 0.2, 0.3, 0.15, 0.25, 0], "mmap_log_value": -3,
    "mmap_assignment": [0, 1], "samples": [[0, 2], [1, 1]]}


def record(model="a.uai", case=0, status="ok", run=None, **fields):
    return {"model": model, "case": case, "status": status, "variables": 2, "factors": 2,
            "seconds": 0.75, **fields, "run": {**RUN, **(run or {})}}


class ResultsTest(CommandTest):
    def save(self, name, *records):
        self.write(name, "".join(json.dumps(one) + "\n" for one in records))
        return name

    def table(self, records, *options):
        self.command("merge", self.save("in.jsonl", *records), "-o", "out.csv", *options)
        with open(self.dir / "out.csv", newline="", encoding="utf-8") as file:
            return list(csv.reader(file))

    def refusal(self, *arguments, status=1):
        return self.command("merge", *arguments, status=status).stderr


class RoundTripTest(ResultsTest):
    def assertSurvives(self, records):
        self.save("in.jsonl", *records)
        for name in ("out.h5", "out.jsonl.gz"):
            with self.subTest(name):
                self.command("merge", "in.jsonl", "-o", name)
                self.assertEqual(self.records("merge", name), records)

    def test_every_field_survives_exactly(self):
        self.assertSurvives([
            record("bad.uai", status="error", message='bad.uai:3: "x"\n\\ \x01 é'),
            record(id="", evidence=[[1, 2]], query=[0, 1], **NAMES, **EVERY_ANSWER,
                   run={"label": "<b>", "repeats": 3, "spread_seconds": 0.125, "threads": 2}),
            record(case=1, status="impossible"),
            record("empty.uai", marginals=[], map_assignment=[])])

    def test_columns_longer_than_a_chunk_survive(self):
        records = [record(f"dir/model {i:0200}.uai", log_z=i / 7, marginals=[[i, 1]] * (i % 9),
                          run={"host": "one"}) for i in range(3000)]
        self.assertSurvives(records + [record(map_assignment=list(range(20000)))])

    def test_no_records_survive(self):
        self.assertSurvives([])
        self.assertEqual(gzip.decompress((self.dir / "out.jsonl.gz").read_bytes()), b"")

    def test_a_name_that_is_not_utf8_is_spelled_out(self):
        self.write("models/caf\udce9\n.uai", TWO_NODES)
        for name in ("out.h5", "out.jsonl", "out.csv"):
            self.command("models", "-o", name)
        spelled = "models/caf\\xe9\n.uai"
        for name in ("out.h5", "out.jsonl"):
            self.assertEqual(self.records("merge", name)[0]["model"], spelled)
        with open(self.dir / "out.csv", newline="", encoding="utf-8") as file:
            self.assertEqual(next(csv.DictReader(file))["model"], spelled)

    def test_the_manuals_h5py_lines_give_the_marginals(self):
        code = examples("pgm-batch-results.5")[0]
        (self.dir / "datasets").symlink_to(DATASETS)
        self.command("datasets/lawn.yaml", "datasets/two_nodes.uai", "-o", "results.h5")
        code += "print([list(map(float, row)) for row in marginals])"
        done = subprocess.run([sys.executable, "-c", code], cwd=self.dir, capture_output=True)
        if b"No module named 'pandas'" in done.stderr:
            self.skipTest("pandas is not installed")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertClose(json.loads(done.stdout.splitlines()[-1]), [[0.36, 0.64], [0.2, 0.8]])
        with h5py.File(self.dir / "results.h5") as file:
            self.assertEqual(file.attrs["version"], 1)
            self.assertIn(file.attrs["program_version"], self.command("--version").stdout)
            self.assertIn("options", file.attrs)

    def test_the_manuals_examples_run(self):
        (self.dir / "datasets").symlink_to(DATASETS)
        environment = {**os.environ, "PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
        for page in ("results.5", "merge.1", "compare.1", "report.1"):
            script = "".join(text for text in examples(f"pgm-batch-{page}") if "h5py" not in text)
            done = subprocess.run(["sh", "-ec", script], cwd=self.dir, env=environment,
                                  capture_output=True)
            self.assertEqual(done.returncode, 0, done.stderr)
        self.assertTrue((self.dir / "plots" / "error.svg").exists())


class TextTest(ResultsTest):
    def test_later_cases_have_names_too(self):
        self.save("in.jsonl", record(**NAMES, status="timeout", message="a\x1b[2Jb"),
                  record(case=1, id="p1", evidence=[[1, 1]], **EVERY_ANSWER))
        text = self.command("merge", "in.jsonl").stdout
        self.assertIn("a.uai: timeout\n  a\\x1b[2Jb\n", text)
        self.assertIn("a.uai, case 1 (p1): ok\n  evidence: wet=damp\n", text)
        self.assertRegex(text, r"rain +yes: +0\.1 +no: +0\.9\n")
        self.assertIn("MAP assignment: rain=no wet=soaked\n", text)
        self.assertIn("no,damp: 0.25\n", text)


class TableTest(ResultsTest):
    def test_a_tidy_table_has_a_row_per_number_and_per_failure(self):
        rows = self.table([record(**NAMES, query=[1], log_z=None, marginals=MARGINALS[1:]),
                           record(case=1, id="p1", status="error", message="row 2: no")])
        self.assertEqual([",".join(row) for row in rows], [
            "model,case,id,status,quantity,variable,state,value",
            "a.uai,0,,ok,log_z,,,-inf",
            f"a.uai,0,,ok,marginal,wet,dry,{1 / 3}",
            f"a.uai,0,,ok,marginal,wet,damp,{2 / 3}",
            "a.uai,0,,ok,marginal,wet,soaked,0",
            "a.uai,1,p1,error,message,,row 2: no,"])

    def test_names_stay_text(self):
        states = ["=1+1", "-1", "-x", "@a", 'a,"b"\nc', "'=2", "'tis"]
        rows = self.table([record(variable_names=["+v"], state_names=[states],
                                  marginals=[[0] * len(states)])])
        self.assertEqual({row[5] for row in rows[1:]}, {"'+v"})
        self.assertEqual([row[6] for row in rows[1:]],
                         ["'=1+1", "-1", "'-x", "'@a", 'a,"b"\nc', "''=2", "'tis"])

    def test_a_wide_table_has_the_columns_of_every_record(self):
        rows = self.table([record(**NAMES, status="error", message="bad row"),
                           record(case=1, query=[0], marginals=[[0.1, 0.9]], map_assignment=[0, 1]),
                           record("b.uai", marginals=[[1]])], "--wide")
        self.assertEqual([",".join(row) for row in rows], [
            "model,case,id,status,message,rain=yes,rain=no,map_assignment:rain,"
            "map_assignment:wet,0=0",
            "a.uai,0,,error,bad row,,,,,", "a.uai,1,,ok,,0.1,0.9,yes,damp,", "b.uai,0,,ok,,,,,,1"])

    def test_wide_columns_of_one_name_are_refused(self):
        self.save("in.jsonl", record(variable_names=["a", "a=b"], state_names=[["b=c"], ["c"]],
                                     marginals=[[1], [1]]))
        self.assertIn("a=b=c", self.refusal("in.jsonl", "--wide", "-o", "out.tsv"))

    def test_samples_are_a_table_of_states(self):
        first = record(**NAMES, log_z=0, samples=[[0, 2], [1, 1]])
        self.assertEqual(self.table([first]), [["rain", "wet"], ["yes", "soaked"], ["no", "damp"]])
        rows = self.table([first, record(case=1, samples=[[0, 0]])])
        self.assertEqual((rows[0], rows[-1]), (["id", "rain", "wet"], ["1", "yes", "dry"]))

    def test_samples_feed_cases_and_learn(self):
        lawn = DATASETS / "lawn.yaml"
        self.command(lawn, "-t", "sample", "--count", 20, "-o", "samples.csv")
        records = self.records(lawn, "--cases", "samples.csv")
        self.assertEqual([len(one["evidence"]) for one in records], [records[0]["variables"]] * 20)
        self.command("learn", lawn, "--samples", "samples.csv", "-o", "learned.yaml")


class UaiTest(ResultsTest):
    def test_files_mirror_the_tree_and_are_replaced_only_by_force(self):
        self.write("models/sub/two.uai.gz", gzip.compress(TWO_NODES.encode()))
        arguments = ["models", "-t", "pr,mar,map", "--format", "uai", "-o", "out"]
        self.command(*arguments)
        words = {task: (self.dir / f"out/sub/two.uai.{task}").read_text().split()
                 for task in ("PR", "MAR", "MAP")}
        self.assertClose(float(words["PR"][1]), math.log10(50))
        self.assertClose([float(x) for x in words["MAR"][1:]], [2, 2, 0.36, 0.64, 2, 0.2, 0.8])
        self.assertEqual(words["MAP"], ["MAP", "2", "1", "1"])

        published = self.write("out/sub/two.uai.PR", "published")
        self.assertIn("--force", self.command(*arguments, status=1).stderr)
        self.assertEqual(published.read_text(), "published")
        self.command(*arguments, "--force")
        self.assertNotEqual(published.read_text(), "published")

    def test_a_case_without_an_answer_keeps_its_line(self):
        self.save("in.jsonl", record(status="timeout"), record(case=1, map_assignment=[1, 0]))
        self.command("merge", "in.jsonl", "--format", "uai", "-o", "out")
        self.assertEqual((self.dir / "out/a.uai.MAP").read_text(), "MAP\n0\n2 1 0\n")

    def test_no_name_leads_outside_or_onto_another(self):
        self.save("up.jsonl", record(log_z=1, run={"path": "x/../../a"}))
        self.assertIn("leads out", self.refusal("up.jsonl", "--format", "uai", "-o", "out"))
        self.save("two.jsonl", record("x/a.uai", log_z=1), record("y/a.uai.gz", log_z=2))
        fault = self.refusal("two.jsonl", "--format", "uai", "-o", "out", "--force")
        self.assertIn("already", fault)


class ShardTest(ResultsTest):
    def shard(self, name, shard, positions, shards=3, batch="b"):
        marks = {"shard": shard, "shards": shards, "batch_hash": batch}
        return self.save(name, *(record(f"m{position}", case, run={**marks, "position": position})
                                 for position in positions for case in range(2)))

    def setUp(self):
        super().setUp()
        self.parts = [self.shard(f"{i}.jsonl", i, range(i, 11, 3)) for i in (1, 2, 3)]
        self.whole = [record(f"m{i}", case) for i in range(1, 11) for case in range(2)]

    def test_shards_come_out_as_one_run(self):
        self.assertEqual(self.records("merge", *reversed(self.parts)), self.whole)

    def test_a_partial_merge_can_be_completed(self):
        self.command("merge", "--partial", "3.jsonl", "1.jsonl", "-o", "most.h5")
        self.assertEqual(self.records("merge", "2.jsonl", "most.h5"), self.whole)

    def test_shards_of_one_models_cases_keep_its_names(self):
        self.write("cases.csv", "rain\n" + "yes\nno\n" * 800)
        arguments = [DATASETS / "lawn.yaml", "--cases", "cases.csv"]
        self.command(*arguments, "-o", "whole.csv")
        self.command(*arguments, "--shard", "1/2", "-o", "a.h5")
        self.command(*arguments, "--shard", "2/2", "-o", "b.jsonl")
        self.command("merge", "b.jsonl", "a.h5", "-o", "merged.csv")
        self.assertEqual(*((self.dir / name).read_bytes() for name in ("whole.csv", "merged.csv")))

    def test_an_empty_file_stands_for_one_shard(self):
        done = self.command("merge", "1.jsonl", "2.jsonl", self.write("empty.jsonl", "\n"))
        self.assertIn("no records came from shard 3/3", done.stderr)
        self.refusal("1.jsonl", "empty.jsonl")

    def test_faults_are_named_and_leave_no_output(self):
        self.shard("other.jsonl", 3, [3], batch="c")
        self.shard("half.jsonl", 2, [3], shards=2)
        for names, fault in [(["2.jsonl"], "missing shards 1/3, 3/3"),
                             ([*self.parts, "2.jsonl"], "shard 2/3 is doubled"),
                             (["1.jsonl", "2.jsonl", "other.jsonl"], "other.jsonl: mismatched"),
                             (["1.jsonl", "half.jsonl"], "half.jsonl: mismatched")]:
            with self.subTest(fault):
                self.assertIn(fault, self.refusal(*names, "-o", "all.h5"))
                self.assertEqual(list(self.dir.glob("*all*")), [])


class RefusalTest(ResultsTest):
    def setUp(self):
        super().setUp()
        self.save("in.jsonl", *[record(**NAMES, **EVERY_ANSWER)] * 3)

    def test_a_bad_line_is_named(self):
        good = json.dumps(record())
        for bad in [good[:-9], "[1]", "{}", json.dumps(record(status="fine")),
                    json.dumps(record(marginals=[0.5])), json.dumps(record(case=-1)),
                    good + " 1", json.dumps(record(log_z="1")), json.dumps(record(evidence=[[1]])),
                    json.dumps(record(clique_tree={"cliques": [{"scope": [0]}]}))]:
            with self.subTest(bad):
                self.write("bad.jsonl", f"\ufeff{good}\r\n\r\n{bad}")
                self.assertIn("bad.jsonl:3: ", self.refusal("bad.jsonl"))

    def test_a_file_that_is_cut_short_is_refused(self):
        for name in ("cut.h5", "cut.jsonl.gz"):
            self.command("merge", "in.jsonl", "-o", name)
            self.write(name, (self.dir / name).read_bytes()[:-5])
            self.assertIn(name, self.refusal(name))

    def test_hdf5_that_does_not_fit_together_is_refused(self):
        for path in ("marginals/offsets", "marginals/rows", "text/offsets", "status", "model"):
            with self.subTest(path):
                self.command("merge", "in.jsonl", "-o", "bad.h5")
                with h5py.File(self.dir / "bad.h5", "r+") as file:
                    file[path][1] = 10**9
                self.assertIn("damaged", self.refusal("bad.h5"))

    def test_a_newer_version_is_refused(self):
        self.command("merge", "in.jsonl", "-o", "new.h5")
        with h5py.File(self.dir / "new.h5", "r+") as file:
            file.attrs["version"] = 2
        self.assertIn("version 2", self.refusal("new.h5"))

    def test_neither_an_input_nor_a_model_is_replaced(self):
        self.command("convert", DATASETS / "lawn.yaml", "model.h5")
        self.assertIn("no results", self.refusal("model.h5"))
        for name in ("in.jsonl", "model.h5"):
            before = (self.dir / name).read_bytes()
            self.refusal("in.jsonl", "-o", name, status=2)
            self.assertEqual((self.dir / name).read_bytes(), before)

    def test_bad_usage(self):
        for options in (["-o", "out.xls"], ["--format", "xml"], ["--wide"], ["--format", "hdf5"],
                        ["-o", "out.h5.gz"]):
            with self.subTest(options):
                self.refusal("in.jsonl", *options, status=2)

    def test_a_failed_write_fails(self):
        for options in ([], ["--format", "csv", "--wide"]):
            self.assertIn("No space", self.refusal("in.jsonl", "--format", "jsonl", *options,
                                                   "-o", "/dev/full"))


if __name__ == "__main__":
    unittest.main()
