"""The installed library, as the reader of pgmbatch(3) meets it."""

import re
import unittest

import harness
from installed import Installation, output_of
from manual import examples


class LibraryTest(harness.CommandTest):
    def setUp(self):
        super().setUp()
        self.installation = Installation(self.dir / "root")

    def test_the_manuals_examples_print_what_the_manual_says(self):
        blocks = examples("pgmbatch.3")
        self.assertEqual(len(blocks), 4)
        arguments = [harness.DATASETS / "lawn.yaml", harness.DATASETS / "lawn_cases.csv"]
        for program, printed in zip(blocks[::2], blocks[1::2]):
            self.installation.compile(self.write("example.c", program), self.dir / "example")
            self.assertEqual(output_of([self.dir / "example", *arguments]), printed)

    def test_the_library_exports_just_what_its_headers_declare(self):
        headers = "".join(path.read_text() for path in (self.dir / "root").rglob("*.h"))
        declared = set(re.findall(r"^PGMB_API [^;(]*?(\w+)\(", headers, re.MULTILINE))
        symbols = output_of(["nm", "--dynamic", "--defined-only", self.installation.library])
        self.assertEqual(set(re.findall(r" T ([^_]\w+)", symbols)), declared)

    def test_no_message_of_the_library_names_a_flag(self):
        """A message gets an option's name from pgmb_option_name."""
        content = self.installation.library.read_bytes()
        messages = re.findall(rb"(?<=\0)[ -~]{8,}(?=\0)", content)
        self.assertIn(b"out of memory", messages)
        flag = re.compile(rb"(^|[ (])--[a-z-]{4,}([ :;,)]|$)")
        self.assertEqual([text for text in messages if flag.search(text)
                          and not text.startswith(b"GNU ")], [])


if __name__ == "__main__":
    unittest.main()
