"""pyAgrum means the same by the files that we write. PGMB_PEER_PYTHON names its Python."""

import itertools
import json
import os
import subprocess
import sys
import unittest

from bayesian import WRITTEN, NetworkTest, random_network, uai_text

PEER_PYTHON = os.environ.get("PGMB_PEER_PYTHON", sys.executable)
SKIPPED = 77  # Automake's exit status for a skipped test

# Prints each variable's states, and its table over a scope in pyAgrum's own order.
LOADER = """
import itertools, json, sys
import pyagrum

def describe(network, name):
    table = network.cpt(name)
    scope = list(reversed(table.names))
    ranges = [range(network.variable(variable).domainSize()) for variable in scope]
    entries = [table[dict(zip(scope, states))] for states in itertools.product(*ranges)]
    return {"states": network.variable(name).labels(), "scope": scope, "entries": entries}

networks = map(pyagrum.loadBN, sys.argv[1:])
print(json.dumps([{name: describe(n, name) for name in n.names()} for n in networks]))
"""


class PyAgrum(NetworkTest):
    def load(self, paths):
        done = subprocess.run([PEER_PYTHON, "-c", LOADER, *paths], cwd=self.dir, text=True,
                              capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def assertSame(self, theirs, path, reverses_xdsl_parents):
        names, states = self.names(path)

        def by_assignment(scope, entries):
            choices = [itertools.product([name], states[names.index(name)]) for name in scope]
            return dict(zip(map(frozenset, itertools.product(*choices)), entries, strict=True))

        self.assertCountEqual(theirs, names)
        for scope, entries in self.tables(path):
            node = theirs[names[scope[-1]]]
            ours = [names[variable] for variable in scope]
            self.assertEqual(node["states"], states[scope[-1]])
            self.assertCountEqual(node["scope"], ours)
            if path.endswith(".xdsl") and reverses_xdsl_parents:
                ours[:-1] = reversed(ours[:-1])
            want = by_assignment(ours, entries)
            for assignment, entry in by_assignment(node["scope"], node["entries"]).items():
                self.assertClose(entry, want[assignment], 1e-7)  # it parses in single precision

    def test_loads_what_we_write(self):
        # It has no variables of one state.
        sources = [self.write(f"{seed}.uai", uai_text(*random_network(seed, fewest_states=2))).name
                   for seed in range(4)]
        sources.append(self.edited("bif", "clear", "<5", "slow", '"5, up to 12"', "shut", "12+",
                                   "Snow", '"Snow (in cm)"', "some", "table", "none", "-1"))
        paths = []
        for source in sources:
            # BIF keeps the awkward names of the last source, which pyAgrum rejects there.
            for suffix in WRITTEN[1:] if source == sources[-1] else WRITTEN:
                paths.append(f"{source}.{suffix.replace('xmlbif', 'bifxml')}")
                self.command("convert", source, paths[-1])
        # Version 2.3 takes an XDSL node's parents in the reverse of GeNIe's order. A file that
        # the command did not write shows whether this one does.
        control, *networks = self.load([self.edited("xdsl", "Late?", "Late"), *paths])
        late = control["Late"]
        reverses_xdsl_parents = late["scope"][0] == "Snow" and round(late["entries"][2], 3) == 0.1
        for path, theirs in zip(paths, networks, strict=True):
            with self.subTest(path):
                self.assertSame(theirs, path, reverses_xdsl_parents)


if __name__ == "__main__":
    if subprocess.run([PEER_PYTHON, "-c", "import pyagrum"], capture_output=True).returncode:
        print("skipped: set PGMB_PEER_PYTHON to a Python that has pyAgrum")
        sys.exit(SKIPPED)
    unittest.main()
