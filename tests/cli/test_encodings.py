"""Text that is not UTF-8, HDF5 after a user block, and files that are no models of ours."""

import pickle
import unittest

import bayesian
import h5py
from harness import DATASETS, TWO_NODES
from model_files import TWO_NODES_MODEL


class EncodingTest(bayesian.NetworkTest):
    def state(self, *arguments):
        return self.records(*arguments, "-t", "pr")[0]["state_names"][1][2]

    def test_the_option_names_the_encoding_of_any_text_model(self):
        for suffix, text in bayesian.TEXTS.items():
            for encoding, word in [("latin1", "fermé"), ("cp1251", "закрыт"), ("sjis", "表示"),
                                   ("utf-16le", "fermé")]:
                with self.subTest(suffix, encoding=encoding):
                    self.write(f"m.{suffix}", text.replace("shut", word).encode(encoding))
                    self.assertEqual(self.state(f"m.{suffix}", "--encoding", encoding), word)

    def test_without_it_the_message_names_the_option(self):
        for suffix in ["bif", "net", "xmlbif"]:
            self.write(f"m.{suffix}", bayesian.TEXTS[suffix].replace("shut", "é").encode("latin1"))
            self.assertRegex(self.command(f"m.{suffix}", status=1).stderr,
                             rf"m.{suffix}:\d+: .*not UTF-8.*--encoding")
        self.write("d.csv", "Road\nfermé\n".encode("latin1"))
        self.write("m.yaml", "variables: {é: 2}\nfactors: []\n".encode("latin1"))
        for arguments in (["m.yaml"], [self.edited("erg", "shut", "fermé"), "--cases", "d.csv"]):
            self.assertRegex(self.command(*arguments, status=1).stderr, "not UTF-8.*--encoding")
        self.assertIn("'klingon' is unknown",
                      self.command("m.bif", "--encoding", "klingon", status=2).stderr)
        self.assertIn("m.bif:7: the text is not in the encoding ascii",
                      self.command("m.bif", "--encoding", "ascii", status=1).stderr)

    def test_xml_is_in_the_encoding_that_it_declares(self):
        for encoding, word in [("windows-1252", "€5"), ("KOI8-R", "закрыт"), ("GB2312", "关闭"),
                               ("ISO-2022-JP", "表示"), ("UTF-16", "fermé")]:
            text = bayesian.XDSL.replace("ISO-8859-1", encoding).replace("shut", word)
            self.write("m.xdsl", text.encode(encoding))
            self.assertEqual(self.state("m.xdsl"), word)

    def test_a_mark_or_sound_utf8_needs_no_option_and_outweighs_it(self):
        for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-32"]:
            self.write("m.bif", bayesian.BIF.replace("shut", "fermé").encode(encoding))
            self.write("m.bif.evid", "1 2 1\r\n".encode(encoding))
            self.assertEqual(self.state("m.bif"), "fermé")
            self.assertEqual(self.state("m.bif", "--encoding", "latin1"), "fermé")

    def test_spreadsheets(self):
        """The first name that is not ASCII comes late, and characters straddle the chunks."""
        self.write("m.bif", bayesian.BIF.replace("shut", "表示"))
        text = "Road\n" + "slow\n" * 14000 + "表示\n" * 21000
        for encoding, options in [("sjis", ["--encoding", "sjis"]), ("utf-16", []),
                                  ("utf-8", ["--encoding", "sjis"])]:
            self.write("d.csv", text.encode(encoding))
            done = self.command("m.bif", "--cases", "d.csv", "-t", "pr", "-o", "r.h5", *options)
            self.assertIn("35000 ok", done.stderr.replace(",", ""))
            self.command("learn", "m.bif", "--samples", "d.csv", "-o", "l.yaml", *options)
            self.assertClose(self.records("l.yaml")[0]["marginals"][1], [0, 0.4, 0.6], 1e-5)


class OtherFilesTest(bayesian.NetworkTest):
    def with_user_block(self, name, size):
        with h5py.File(self.dir / name) as old:
            with h5py.File(self.dir / "new.h5", "w", userblock_size=size) as new:
                new.attrs.update(old.attrs)
                for key in old:
                    old.copy(key, new)
        return "new.h5"

    def test_hdf5_may_have_a_user_block(self):
        self.write("m.uai", TWO_NODES)
        self.command("convert", "m.uai", "m.h5")
        self.command("convert", DATASETS / "grids", "grids.h5")
        expected = [record["log_z"] for record in self.records("grids.h5")]
        for size in [512, 1 << 17]:
            tables = [table for _, table in self.tables(self.with_user_block("m.h5", size))]
            self.assertEqual(tables[:2], [f["table"] for f in TWO_NODES_MODEL["factors"][:2]])
            records = self.records(self.with_user_block("grids.h5", size))
            self.assertEqual([record["log_z"] for record in records], expected)

    def test_what_is_recognised_but_not_read_is_named(self):
        for name, content, words in [
                ("g.pickle", pickle.dumps({}, 0), "Python pickle"),
                ("g", pickle.dumps({}), "node-link JSON"),
                ("f.uai", b"MATLAB 5.0 MAT-file\0", "MATLAB"),
                ("n.neta", b"\x01\x02", "save it as .dne"),
                ("n.DSL", b"net Net1\n{\n HEADER = { ID = Net1; };\n};", "save it as .xdsl"),
                ("n.pgmx", b"<?xml version='1.0'?><ProbModelXML/>", "OpenMarkov"),
                ("d.xlsx", b"PK\x03\x04\0", "workbook"),
                ("d.csv", b"rain,wet\nno,yes\n", "cases or samples"),
                ("r.jsonl", b'{"model":"a.uai","case":0,"status":"ok"}\n', "pgm-batch merge"),
                ("set", b"PK\x03\x04\0", "named *.zip"),
                ("m.bif", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
                ("notes", b"Dear reader,\n", "no known model format")]:
            with self.subTest(name):
                self.write(name, content)
                message = self.command("./" + name, status=1).stderr
                self.assertIn(words, message)
                self.assertNotIn("--from", message)


if __name__ == "__main__":
    unittest.main()
