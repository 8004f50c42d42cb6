"""Our HDF5 models and bundles, as h5py writes and reads them."""

import contextlib
import random
import unittest

import h5py
import numpy as np

import manual
from harness import TWO_NODES
from model_files import ModelFileTest

MODEL_RECIPE, BUNDLE_RECIPE = manual.examples("pgm-batch-hdf5.5")[:2]
RECIPE_MODEL = {
    "variables": {"left": 2, "right": 2},
    "factors": [{"scope": ["left"], "table": [2, 2]}, {"scope": ["right"], "table": [1, 5]},
                {"scope": ["left", "right"], "table": [[4, 1], [1, 3]]}]}


def texts(*names):
    return np.frombuffer("".join(name + "\0" for name in names).encode(), "u1")


class Hdf5Test(ModelFileTest):
    def cook(self, recipe):
        exec(recipe.replace('File("', f'File("{self.dir}/'), {})

    @contextlib.contextmanager
    def edited(self, name, without):
        """The file of a recipe, less one dataset."""
        self.cook(MODEL_RECIPE if name == "model.h5" else BUNDLE_RECIPE)
        with h5py.File(self.dir / name, "r+") as file:
            file.pop(without, None)
            yield file

    def test_the_manuals_recipes_are_read(self):
        self.cook(MODEL_RECIPE)
        self.assertEqual(self.model("model.h5"), RECIPE_MODEL)
        self.cook(BUNDLE_RECIPE)
        self.command("convert", "bundle.h5", "out", "--to", "uai")
        self.assertEqual(self.files("out"), ["coin.uai", "die.uai"])
        self.assertEqual(self.model("out/coin.uai")["factors"], [{"scope": [0], "table": [1, 3]}])

    def test_h5py_reads_a_bundle_as_documented_and_its_bytes_do_not_vary(self):
        self.write("in/a.uai", TWO_NODES)
        self.write("in/sub/b.uai", "BAYES 1 3 1 1 0 3 .5 .25 .25")
        self.write("in/sub/b.uai.evid", "1 0 2")
        self.command("convert", "in", "one.h5")
        self.command("convert", "in", "two.h5", "-j", 1)
        self.assertEqual((self.dir / "one.h5").read_bytes(), (self.dir / "two.h5").read_bytes())
        with h5py.File(self.dir / "one.h5") as file:
            self.assertEqual(file.attrs["version"], 1)
            self.assertEqual(bytes(file["members"][:]), b"a.uai\0sub/b.uai\0")
            self.assertEqual(list(file["tables"]), [2, 2, 1, 5, 4, 1, 1, 3, .5, .25, .25])
            self.assertEqual(list(file["offsets/tables"]), [0, 8, 11])
            self.assertEqual(list(file["observations"]), [0, 2])
            self.assertEqual(list(file["offsets/table_kinds"]), [0, 0, 1])
            self.assertEqual(h5py.h5g.get_objinfo(file["tables"].id).mtime, 0)

    def test_other_types_and_compression_are_accepted(self):
        with self.edited("model.h5", "tables") as file:
            file.create_dataset("tables", data=[2, 2, 1, 5, 4, 1, 1, 3], dtype=">f4",
                                compression="gzip", shuffle=True, fletcher32=True)
            del file["scopes"]
            file["scopes"] = np.int64([0, 1, 0, 1])
        self.assertEqual(self.model("model.h5"), RECIPE_MODEL)

    def test_bad_datasets_are_refused_by_name(self):
        for name, data, message in [
                ("scopes", [0, 1, 0, -1], "scopes: holds a number that is negative or too large"),
                ("scopes", [0, 1, 0, 1.5], "scopes: must hold integers"),
                ("scopes", [0, 1, 0, 2], "scopes: factor 2 refers to variable 2"),
                ("tables", np.ones((2, 4)), "tables: must have one dimension"),
                ("tables", np.ones(7), "tables: has 7 items, but the model needs more"),
                ("tables", np.ones(9), "tables: has 9 items, but the model needs only 8"),
                ("tables", np.full(8, np.nan), "tables: entry 0 of factor 0 is not a number"),
                ("table_kind", [2, 2, 2], "did you mean 'table_kinds'"),
                ("table_owners", [1, 1, 2], "table_owners: factor 0 shares"),
                ("variable_names", texts("one"), "variable_names: has 4 items, but the model"),
                ("tables", h5py.SoftLink("/arities"), "tables: is a soft or external link")]:
            with self.subTest(message):
                with self.edited("model.h5", name) as file:
                    file[name] = data
                self.assertRefused("model.h5", message)

    def test_no_other_file_is_opened(self):
        raw = self.write("raw", np.ones(8).tobytes())
        with h5py.File(self.dir / "other.h5", "w") as other:
            other["tables"] = np.ones(8)
        with self.edited("model.h5", "tables") as file:
            file["tables"] = h5py.ExternalLink("other.h5", "tables")
        self.assertRefused("model.h5", "external link")
        with self.edited("model.h5", "tables") as file:
            file.create_dataset("tables", (8,), "f8", external=[(str(raw), 0, 64)])
        self.assertRefused("model.h5", "in other files")
        with self.edited("model.h5", "tables") as file:
            layout = h5py.VirtualLayout((8,), "f8")
            layout[:] = h5py.VirtualSource("other.h5", "tables", (8,))
            file.create_virtual_dataset("tables", layout)
        self.assertRefused("model.h5", "in other files")
        with self.edited("model.h5", "tables") as file:
            file.create_dataset("tables", data=np.ones(8), compression="lzf")
        self.assertRefused("model.h5", "uses a filter")

    def test_a_file_has_the_first_version_that_can_hold_it(self):
        plain = "variables: {a: 2}\nfactors: [{scope: [a], table: [1, 2]}]\n"
        for text, version in [
                (plain + "evidence: {a: 1}\nsamples: [{a: 0}]\n", 1),
                (plain + "log_cutoff: -5\n", 2),
                (plain + "evidence: {a: {likelihood: [0.8, 0.2]}}\n", 2),
                ("variables: {a: 2}\nfactors: [{scope: [a], default: 1, tuples: [[0, 2]]}]\n", 2)]:
            self.write("m.yaml", text)
            self.command("convert", "m.yaml", "m.h5")
            with h5py.File(self.dir / "m.h5") as file:
                self.assertEqual(file.attrs["version"], version, text)
            self.assertEqual(self.model("m.h5"), self.model("m.yaml"))

    def test_an_unknown_or_missing_version_is_refused(self):
        for version in 0, 3, 2**32 + 1:
            with self.edited("model.h5", "nothing") as file:
                file.attrs["version"] = version
            self.assertRefused("model.h5", f"has version {version}, but this program reads 1 to 2")
        with self.edited("model.h5", "nothing") as file:
            del file.attrs["version"]
        self.assertRefused("model.h5", "'version' is missing")

    def test_a_huge_claim_is_refused(self):
        with self.edited("model.h5", "tables") as file:
            file.create_dataset("tables", (2**40,), "f8", chunks=(1024,))
        self.assertRefused("model.h5", "more than the limit")

    def test_bad_bundles_are_refused(self):
        for name, data, message in [("offsets/tables", [0, 9, 8], "must hold 3 offsets that rise"),
                                    ("members", texts("a", "a"), "two are named 'a'")]:
            with self.edited("bundle.h5", name) as file:
                file[name] = data
            self.assertRefused("bundle.h5", message)

    def test_a_large_bundle_is_read_and_its_damage_is_survived(self):
        self.command("generate", "chain", "-n", 2, "--states", 750, "--count", 2, "-o", "large.h5")
        whole = (self.dir / "large.h5").read_bytes()
        self.assertGreater(len(whole), 8 << 20)
        self.assertEqual([r["status"] for r in self.records("large.h5")], ["ok", "ok"])
        self.write("large.h5", whole.replace(b"OHDR", b"oHDR", 1))
        self.assertIn("damaged", self.records("large.h5", status=1)[0]["message"])

    def test_a_members_name_never_leads_outside(self):
        for name in ["../escaped", "sub/../../escaped", f"{self.dir}/escaped", ""]:
            with self.edited("bundle.h5", "members") as file:
                file["members"] = texts(name, "fine")
            done = self.command("convert", "bundle.h5", "out", "--to", "uai", status=1)
            self.assertIn("not a path below the output directory", done.stderr)
            self.assertEqual(self.files(), ["bundle.h5", "out/fine.uai"])

    def test_damaged_files_do_not_stop_the_others(self):
        self.write("in/good.uai", TWO_NODES)
        self.command("convert", "in/good.uai", "ours.h5")
        self.cook(MODEL_RECIPE)
        draw = random.Random(1)
        for name in ["ours.h5", "model.h5"]:
            whole = (self.dir / name).read_bytes()
            self.write(f"in/short-{name}", whole[:len(whole) // 2])
            used = [i for i, byte in enumerate(whole[:2048]) if byte]
            for i in range(40):
                damaged = bytearray(whole)
                damaged[draw.choice(used)] = draw.randrange(256)
                self.write(f"in/{i}-{name}", damaged)
        done = self.command("convert", "in", "out", "--to", "uai", status=1, errors="replace")
        self.assertIn("short-ours.h5: the HDF5 file is damaged", done.stderr)
        self.assertIn("good.uai", self.files("out"))


if __name__ == "__main__":
    unittest.main()
