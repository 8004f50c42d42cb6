"""`pgm-batch convert`: what it writes, and what it will not do."""

import gzip
import os
import resource
import shlex
import stat
import unittest

import manual
from harness import DATASETS, TWO_NODES
from model_files import TWO_NODES_MODEL, ModelFileTest


class OneModelTest(ModelFileTest):
    def setUp(self):
        super().setUp()
        self.write("m.uai", TWO_NODES)

    def test_the_manuals_examples_run(self):
        (self.dir / "datasets").symlink_to(DATASETS)
        for line in "".join(manual.examples("pgm-batch-convert.1")).splitlines():
            self.command(*shlex.split(line)[1:])
        self.assertIn("lawn.uai", self.files("unpacked"))

    def test_streams_and_gzip(self):
        packed = self.command("convert", "m.uai", "-", "--to", "hdf5.gz", text=False).stdout
        self.assertTrue(gzip.decompress(packed).startswith(b"\x89HDF"))
        self.command("convert", "-", "out.YAML.gz", input=packed, text=False)
        self.assertIn(b"variables:", gzip.decompress((self.dir / "out.YAML.gz").read_bytes()))
        self.assertEqual(self.model("out.YAML.gz"), TWO_NODES_MODEL)

    def test_dropped_names_get_one_line(self):
        done = self.command("convert", DATASETS / "lawn.yaml", "lawn.uai")
        self.assertRegex(done.stderr, r"\A.*uai drops the names of variables and states\n\Z")
        self.assertEqual(self.command("convert", "lawn.uai", "lawn.h5").stderr, "")

    def test_sidecars_travel_and_stale_ones_go(self):
        for suffix, text in {"evid": "1 0 1\n", "samples": "0 *\n", "query": "1 1\n"}.items():
            self.write(f"m.uai.{suffix}", text)
        self.command("convert", "m.uai", "m.h5")
        (self.dir / "out").mkdir()
        self.command("convert", "m.h5", "out/m.uai")
        for name in ["m.uai.evid", "m.uai.samples", "m.uai.query"]:
            self.assertEqual((self.dir / "out" / name).read_text(), (self.dir / name).read_text())
        self.write("out/m.uai.evid.gz", "1 0 0")
        self.command("convert", "-", "out/m.uai", "--force", input=TWO_NODES)
        self.assertEqual(self.files("out"), ["m.uai"])

    def test_another_models_evidence_is_neither_removed_nor_taken(self):
        others = self.write("out.evid", "1 0 1")
        self.command("convert", "m.uai", "out.uai")
        self.assertEqual(others.read_text(), "1 0 1")
        self.assertEqual(self.model("out.uai"), TWO_NODES_MODEL)

    def test_evidence_is_not_lost_to_a_stream(self):
        self.write("m.uai.evid", "1 0 1")
        done = self.command("convert", "m.uai", "-", "--to", "uai", status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("--no-evidence", done.stderr)
        self.assertEqual(self.model("m.uai", "--no-evidence"), TWO_NODES_MODEL)

    def test_a_refusal_leaves_the_old_output(self):
        self.write("costs.LG", "MARKOV 1 2 1 1 0 2 0 -1000")
        done = self.command("convert", "costs.LG", "m.uai", status=1)
        self.assertRegex(done.stderr, r"exp\(-1000\).*yaml or hdf5 can hold it")
        self.command("convert", "costs.LG", "m.uai", "--to", "lg", status=1)
        self.assertEqual(self.files(), ["costs.LG", "m.uai"])
        self.assertEqual((self.dir / "m.uai").read_text(), TWO_NODES)

    def test_a_failed_write_leaves_nothing(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
        for source, name in [("m.uai", "out.yaml"), ("m.uai", "out.h5"), (".", "out.h5")]:
            done = self.command("convert", source, name, status=1, preexec_fn=limit)
            self.assertIn(f"{name}: cannot write: File too large", done.stderr)
            self.assertEqual(self.files(), ["m.uai"])

    def test_an_input_is_never_overwritten(self):
        (self.dir / "link.yaml").symlink_to("m.uai")
        self.command("convert", "m.uai", "link.yaml", status=2)
        with open(self.dir / "m.uai") as model:
            self.command("convert", "-", "m.uai", stdin=model, status=2)
        self.write("m.uai.evid", "1 0 1")
        self.command("convert", "m.uai", "m.uai.evid", "--to", "yaml", status=1)
        self.assertEqual(self.model("m.uai"), {**TWO_NODES_MODEL, "evidence": {0: 1}})

    def test_evidence_that_the_input_shares_with_the_output_is_untouched(self):
        self.write("twin.uai.gz", TWO_NODES)
        evidence = self.write("twin.uai.evid", "1 0 1 # by hand")
        self.command("convert", "twin.uai.gz", "twin.uai", "--no-evidence", status=1)
        self.command("convert", "twin.uai.gz", "twin.uai")
        self.assertEqual(evidence.read_text(), "1 0 1 # by hand")

    def test_a_fifo_is_written_and_a_files_mode_is_kept(self):
        os.mkfifo(self.dir / "pipe.uai")
        with open(os.open(self.dir / "pipe.uai", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
            self.command("convert", "m.uai", "pipe.uai")
            self.assertEqual(pipe.read().split(), TWO_NODES.split())
        private = self.write("private.yaml", "")
        private.chmod(0o600)
        self.command("convert", "m.uai", private)
        self.assertEqual(stat.S_IMODE(private.stat().st_mode), 0o600)

    def test_bad_usage(self):
        for arguments, message in [(["out.txt"], "--to"), (["-", "--to", "ymal"], "'yaml'?"),
                                   (["out.erg"], "can only be read"),
                                   (["out.yaml", "--clique-tree"], "for the format dot")]:
            self.assertIn(message, self.command("convert", "m.uai", *arguments, status=2).stderr)


class TreeTest(ModelFileTest):
    def setUp(self):
        super().setUp()
        self.write("in/a.uai", TWO_NODES)
        self.write("in/sub/b.v2.UAI.gz", gzip.compress(TWO_NODES.encode()))
        self.write("in/sub/b.v2.UAI.gz.evid", "1 0 1")
        self.write("in/sub/b.v2.UAI.gz.query", "1 1")
        self.write("in/a.yaml", "colour: blue")
        self.write("in/notes.md", "")

    def test_a_tree_keeps_its_layout_directly_and_through_a_bundle(self):
        done = self.command("convert", "in", "direct", "--to", "uai.gz")
        self.assertIn("converted 2 models; skipped 2 files", done.stderr)
        self.command("convert", "in", "all.h5.gz")
        self.command("convert", "all.h5.gz", "unpacked", "--to", "uai.gz")
        for tree in ["direct", "unpacked"]:
            self.assertEqual(self.files(tree), ["a.uai.gz", "sub/b.v2.uai.gz",
                                                "sub/b.v2.uai.gz.evid", "sub/b.v2.uai.gz.query"])
            self.assertEqual(self.model(f"{tree}/sub/b.v2.uai.gz"),
                             {**TWO_NODES_MODEL, "evidence": {0: 1}})

    def test_a_bundle_larger_than_its_buffers_comes_back_the_same(self):
        self.command("generate", "tree", "--size", 200, "--states", 5, "--count", 50, "-o", "big")
        self.command("convert", "big", "big.h5")
        self.command("convert", "big.h5", "back", "--to", "uai")
        self.assertEqual(len(self.files("back")), 50)
        for name in self.files("big"):
            self.assertEqual((self.dir / "back" / name).read_bytes(),
                             (self.dir / "big" / name).read_bytes())

    def test_bad_and_rival_models_do_not_stop_the_others(self):
        self.write("in/bad.uai", "MARKOV")
        self.write("in/a.LG", TWO_NODES)
        done = self.command("convert", "in", "out", "--to", "hdf5", status=1)
        self.assertIn("in/bad.uai:1: ", done.stderr)
        self.assertIn("in/a.uai: not converted: in/a.LG would be written as out/a.h5", done.stderr)
        self.assertEqual(self.files("out"), ["sub/b.v2.h5", "sub/b.v2.h5.query"])

    def test_inputs_are_never_overwritten(self):
        done = self.command("convert", "in", "in", "--to", "yaml", status=1)
        self.assertIn("in/a.uai: not converted: its output would replace an input", done.stderr)
        self.assertEqual((self.dir / "in/a.yaml").read_text(), "colour: blue")
        self.command("convert", "in", "in/all.h5")
        self.assertIn("is an input", self.command("convert", "in", "in/all.h5", status=1).stderr)

    def test_no_model_is_an_error(self):
        self.write("empty/config.yaml", "a: 1")
        self.assertRefused("empty", "found no model")
        self.assertRefused("empty/config.yaml", "this is no model")


if __name__ == "__main__":
    unittest.main()
