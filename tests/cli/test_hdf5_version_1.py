"""HDF5 files of format version 1 open whole.

Release 0.1.0 wrote the files in hdf5_version_1/ from models of datasets/, and beside each the same
content as YAML or JSON Lines. They stand for the files that users hold: never write them again.
"""

import gzip
import json
import unittest

import yaml

from harness import SOURCE_DIR
from model_files import ModelFileTest

RELEASED = SOURCE_DIR / "tests" / "cli" / "hdf5_version_1"


def inflated(name):
    return gzip.decompress((RELEASED / f"{name}.gz").read_bytes())


def content(path):
    return yaml.safe_load(path.read_text())


class Version1Test(ModelFileTest):
    def test_a_model(self):
        self.write("model.h5", inflated("model.h5"))
        self.assertEqual(self.model("model.h5"), content(RELEASED / "model.yaml"))

    def test_a_bundle(self):
        self.write("bundle.h5", inflated("bundle.h5"))
        self.command("convert", "bundle.h5", "out", "--to", "yaml")
        expected = [path for path in (RELEASED / "bundle").rglob("*") if path.is_file()]
        names = [str(path.relative_to(RELEASED / "bundle")) for path in expected]
        self.assertEqual(self.files("out"), sorted(names))
        for name, path in zip(names, expected):
            self.assertEqual(content(self.dir / "out" / name), content(path), name)

    def test_results(self):
        for name, count in [("results", 8), ("cases", 5)]:
            self.write(f"{name}.h5", inflated(f"{name}.h5"))
            expected = [json.loads(line) for line in inflated(f"{name}.jsonl").splitlines()]
            self.assertEqual(len(expected), count)
            # A width that was not known is stored as 0, and is now absent.
            for record in expected:
                is_exact = (record["status"], record["run"]["engine"]) == ("ok", "exact")
                if record["run"]["width"] == 0 and not is_exact:
                    del record["run"]["width"]
            self.assertEqual(self.records("merge", f"{name}.h5"), expected)


if __name__ == "__main__":
    unittest.main()
