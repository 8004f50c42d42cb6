"""Compressed files, and zip and tar archives as directories. Python packs and unpacks them."""

import bz2
import gzip
import io
import json
import lzma
import random
import struct
import tarfile
import unittest
import zipfile

from harness import DATASETS, TWO_NODES
from model_files import TWO_NODES_MODEL, ModelFileTest


def zstd_frame(data):
    """One raw block, as RFC 8878 lays it out."""
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data)) + (
        len(data) << 3 | 1).to_bytes(3, "little") + data


PACK = {"gz": gzip.compress, "xz": lzma.compress, "bz2": bz2.compress, "zst": zstd_frame}
UNPACK = {"gz": gzip.decompress, "xz": lzma.decompress, "bz2": bz2.decompress}
MODEL = TWO_NODES.encode()
# By hand: the weights are [[8, 10], [2, 30]].
GIVEN_FIRST_IS_1 = [[0, 1], [2 / 32, 30 / 32]]
SET = {"z.uai": MODEL, "a/é.uai.xz": lzma.compress(MODEL), "a.uai": MODEL, "README.md": b"A set",
       "a/é.uai.evid.gz": gzip.compress(b"1 1 0"), "z.uai.evid": b"1 0 1", "a/._é.uai": b"\0"}


def tar_of(files, links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for name, kind, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    return packed.getvalue()


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


class CompressionTest(ModelFileTest):
    def test_models_sidecars_and_sheets_are_read(self):
        for suffix, pack in PACK.items():
            with self.subTest(suffix):
                self.write(f"{suffix}/m.uai.{suffix}", pack(MODEL[:9]) + pack(MODEL[9:]))
                self.write(f"{suffix}/m.uai.evid.{suffix}", pack(b"1 0 1"))
                self.write(f"cases.csv.{suffix}", pack(b"0,1\n1,\n"))
                self.write("m.uai", MODEL)
                for arguments in ([suffix], ["m.uai", "--cases", f"cases.csv.{suffix}"]):
                    self.assertClose(self.records(*arguments)[0]["marginals"], GIVEN_FIRST_IS_1)
                done = self.command("-", "--format", "jsonl", input=pack(MODEL), text=False)
                self.assertClose(json.loads(done.stdout)["marginals"][0], [0.36, 0.64])

    def test_models_and_results_are_written(self):
        self.write("m.uai", MODEL)
        for suffix in PACK:
            with self.subTest(suffix):
                self.command("convert", "m.uai", f"m.yaml.{suffix}")
                self.assertEqual(self.model(f"m.yaml.{suffix}"), TWO_NODES_MODEL)
                self.command("m.uai", "-o", f"r.jsonl.{suffix}")
                self.assertClose(self.records("merge", f"r.jsonl.{suffix}")[0]["marginals"][1],
                                 [0.2, 0.8])
                packed = (self.dir / f"r.jsonl.{suffix}").read_bytes()
                if suffix in UNPACK:
                    self.assertEqual(json.loads(UNPACK[suffix](packed))["status"], "ok")
                else:
                    self.assertEqual(packed[:4], zstd_frame(b"")[:4])

    def test_damage_is_an_error(self):
        for suffix in UNPACK:
            packed = bytearray(PACK[suffix](MODEL))
            packed[len(packed) // 2] ^= 1
            self.write("m.uai", packed)
            self.assertRefused("m.uai", "data is damaged or cut short")

    def test_the_limit_on_memory_holds(self):
        self.write("m.uai.bz2", bz2.compress(bytes(1 << 20)) * 2000)
        self.write("set.zip", zip_of({"m.uai": bytes(40 << 20)}))
        for name in ["m.uai.bz2", "set.zip"]:
            [record] = self.records(name, "--memory", "32M", status=1)
            self.assertEqual(record["status"], "too_large")


class ArchiveTest(ModelFileTest):
    def answers(self, root, *options, status=0):
        return [(record["model"].removeprefix(f"{root}/"), record.get("marginals"))
                for record in self.records(root, *options, status=status)]

    def test_an_archive_gives_what_its_directory_does(self):
        for name, data in SET.items():
            self.write(f"set/{name}", data)
        expected = self.answers("set")
        self.assertEqual([name for name, _ in expected], ["a/é.uai.xz", "a.uai", "z.uai"])
        self.assertClose(expected[2][1], GIVEN_FIRST_IS_1)
        archives = {"set.ZIP": zip_of(SET), "set.zip.gz": gzip.compress(zip_of(SET)),
                    "set.tar": tar_of({f"./{name}": data for name, data in SET.items()}),
                    "set.tgz": gzip.compress(tar_of(SET)),
                    **{f"set.tar.{suffix}": pack(tar_of(SET)) for suffix, pack in PACK.items()}}
        for name, packed in archives.items():
            with self.subTest(name):
                self.write(name, packed)
                self.assertEqual(self.answers(name), expected)

    def test_a_path_may_lead_into_one(self):
        self.write("all/set.zip", zip_of(SET))
        self.assertEqual(len(self.answers("all")), 3)
        self.assertEqual([name for name, _ in self.answers("all/set.zip/a")], ["é.uai.xz"])
        self.assertClose(self.records("all/set.zip/z.uai")[0]["marginals"], GIVEN_FIRST_IS_1)
        self.assertEqual(self.model("all/set.zip/a.uai"), TWO_NODES_MODEL)
        self.assertIn("no such file", self.command("all/set.zip/b.uai", status=1).stderr)

    def test_evidence_may_lie_apart(self):
        self.write("set.tar", tar_of({"uai/m.uai": MODEL, "evid/m.uai.evid": b"1 0 1"}))
        self.assertIn("--evidence set.tar/evid", self.command("set.tar", status=1).stderr)
        [(_, marginals)] = self.answers("set.tar", "--evidence", "set.tar/evid/")
        self.assertClose(marginals, GIVEN_FIRST_IS_1)

    def test_bundles_in_it_are_opened(self):
        self.command("convert", DATASETS / "grids", "grids.h5")
        self.write("set.zip", zip_of({"grids.h5": (self.dir / "grids.h5").read_bytes()}))
        self.assertEqual([marginals for _, marginals in self.answers("set.zip")],
                         [marginals for _, marginals in self.answers("grids.h5")])

    def test_one_too_large_to_hold_comes_in_its_own_order(self):
        files = {f"m{i}.uai": f"MARKOV 1 2 1 1 0 2 1 {i}".encode() + b" " * (1 << 20)
                 for i in random.Random(0).sample(range(40), 40)}
        order = list(files)
        files.update({f"m{i}.uai.evid": b"1 0 0" for i in range(0, 40, 2)})
        for name, packed in {"set.zip": zip_of(files),
                             "set.tgz": gzip.compress(tar_of(files), 1)}.items():
            self.write(name, packed)
            answers = self.answers(name, "-j", 3)
            self.assertEqual([model for model, _ in answers], order)
            for model, marginals in answers:
                i = int(model[1:-4])
                self.assertClose(marginals[0][0], 1 / (1 + i) if i % 2 else 1)

    def test_a_run_resumes_and_is_compared(self):
        self.write("set.zip", zip_of(SET))
        self.command("set.zip", "-t", "mar,map", "-o", "r.jsonl")
        before = (self.dir / "r.jsonl").read_text().splitlines()
        self.write("set.zip", zip_of({**SET, "z.uai.evid": b"1 0 0"}))
        self.command("set.zip", "-t", "mar,map", "-o", "r.jsonl", "--resume")
        after = (self.dir / "r.jsonl").read_text().splitlines()
        self.assertEqual(after[:2], before[:2])
        self.assertClose(json.loads(after[2])["marginals"][1], [8 / 18, 10 / 18])
        self.write("answers.zip", zip_of({"a.uai.MAP": b"MAP\n2 0 1\n"}))
        done = self.command("compare", "r.jsonl", "answers.zip", status=1)
        self.assertIn("0 agree, 1 disagree", done.stderr)

    def test_no_name_leads_outside_an_output_directory(self):
        self.write("set.tar", tar_of({"../up.uai": MODEL, f"{self.dir}/root.uai": MODEL}))
        self.command("convert", "set.tar", "out/models", "--to", "yaml")
        self.command("set.tar", "--format", "uai", "-o", "out/answers")
        self.assertEqual(self.files(), [
            "out/answers/__/up.uai.MAR", f"out/answers{self.dir}/root.uai.MAR",
            "out/models/__/up.yaml", f"out/models{self.dir}/root.yaml", "set.tar"])

    def test_links_lead_only_within_it(self):
        self.write("outside.uai", MODEL)
        self.write("set.tar", tar_of({"a.uai": MODEL, "seen": b"1 0 1"}, [
            ("b/c.uai", tarfile.LNKTYPE, "a.uai"), ("b/c.uai.evid", tarfile.SYMTYPE, "../seen"),
            ("d.uai", tarfile.SYMTYPE, "../outside.uai"), ("e.uai", tarfile.SYMTYPE, "e.uai")]))
        _, linked, outside, loop = self.records("set.tar", status=1)
        self.assertClose(linked["marginals"], GIVEN_FIRST_IS_1)
        for record in (outside, loop):
            self.assertIn("a link to no file of the archive", record["message"])

    def test_damage_fails_no_more_than_it_must(self):
        other = MODEL.replace(b"1 5", b"1 7")
        stored = zip_of({"a.uai": other, "b.uai": MODEL}, zipfile.ZIP_STORED)
        self.write("all/a.zip", stored.replace(b"1 7", b"1 8"))
        self.write("all/b.tgz", gzip.compress(tar_of({"a.uai": other}), 0).replace(b"1 7", b"1 8"))
        self.write("all/c.tar.xz", lzma.compress(tar_of(SET))[:-30])
        self.write("all/d.zip", b"not an archive")
        self.assertEqual([(r["model"], r["status"]) for r in self.records("all", status=1)],
                         [("all/a.zip/a.uai", "error"), ("all/a.zip/b.uai", "ok"),
                          ("all/b.tgz", "error"), ("all/c.tar.xz", "error"),
                          ("all/d.zip", "error")])

    def test_results_never_replace_one(self):
        self.write("set.zip", zip_of(SET))
        self.command("set.zip/a.uai", "-o", "set.zip", "--format", "jsonl", status=2)
        self.assertEqual(len(self.answers("set.zip")), 3)


if __name__ == "__main__":
    unittest.main()
