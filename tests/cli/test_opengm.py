"""OpenGM's HDF5 files, made and inspected with h5py."""

import math
import unittest

import h5py
import numpy as np

from factor_formats import FORBIDDEN, FactorFormatTest, assignments, weights

SIZES = [3, 4, 3, 4]

# For each type: its indices and values, a scope, and the energy of an assignment.
TYPES = {
    16000: ([2, 3, 4], range(12), [0, 1], lambda a, b: a + 3 * b),
    16001: ([3, 3, 4, 3, 2, 1, 17], [9, 5, 6], [0, 1, 2],
            lambda *states: {(1, 0, 0): 5, (2, 1, 1): 6}.get(states, 9)),
    16002: ([3, 4], [1.5], [0, 1], lambda a, b: 1.5 * abs(a - b)),
    16003: ([3, 4], [2, 0.5], [0, 3], lambda a, b: 0.5 * min(abs(a - b), 2)),
    16004: ([4, 3], [-2], [1, 2], lambda a, b: -2 * (a - b) ** 2),
    16005: ([4, 4], [5, 3], [1, 3], lambda a, b: 3 * min((a - b) ** 2, 5)),
    16006: ([3, 4], [1, 7], [2, 3], lambda a, b: 1 if a == b else 7),
    16007: ([3, 4, 3, 4], [2, 8], [1, 2, 3], lambda a, b, c: 2 if a == b == c else 8),
    16008: ([2, 3, 3], [4], [0, 2], lambda a, b: 4),
    16011: ([4, 3, 4, 3, 4], range(15), [0, 1, 2, 3], lambda *states: partition_number(states)),
}


def partition_number(states):
    """The position of a partition of four variables among a generalised Potts function's values."""
    patterns = "abcd aacd abad abbd aaad abca abba abcb abab aaca abcc aacc abaa abbb aaaa".split()
    return patterns.index("".join("abcd"[states.index(state)] for state in states))


def datasets(**changes):
    """A chain of three variables whose two factors share a Potts function."""
    return {"header": [2, 0, 3, 2, 2, 16077, 0, 16006, 1, 1],
            "numbers-of-states": [2, 2, 2],
            "factors": [0, 1, 2, 0, 1, 0, 1, 2, 1, 2],
            "function-id-16006/indices": [2, 2],
            "function-id-16006/values": [0.5, 2.0], **changes}


class OpenGmTest(FactorFormatTest):
    def save(self, contents, group="gm", mode="w"):
        with h5py.File(self.dir / "a.h5", mode) as file:
            for name, data in contents.items():
                if data is not None:
                    file[f"{group}/{name}"] = data


class ReadingTest(OpenGmTest):
    def test_every_function_type(self):
        contents = {"header": [2, 0, 4, len(TYPES), len(TYPES)], "numbers-of-states": SIZES,
                    "factors": []}
        for position, (number, (indices, values, scope, _)) in enumerate(TYPES.items()):
            contents["header"] += [number, 1]
            contents["factors"] += [0, position, len(scope), *scope]
            contents[f"function-id-{number}/indices"] = np.uint64(indices)
            contents[f"function-id-{number}/values"] = np.float32(values)
        self.save(contents, group="any name")
        tables = self.model("a.h5", logs=True).tables
        self.assertEqual(len(tables), len(TYPES))
        for table, (number, (_, _, scope, energy)) in zip(tables, TYPES.items()):
            with self.subTest(number):
                states = assignments(SIZES[v] for v in scope)
                self.assertEqual(table, [-energy(*s) for s in states])

    def test_wide_sparse_and_potts_functions_need_no_table(self):
        n = 40
        self.save({"header": [2, 0, n, 2, 2, 16001, 1, 16007, 1], "numbers-of-states": [2] * n,
                   "factors": [0, 0, n, *range(n), 0, 1, n, *range(n)],
                   "function-id-16001/indices": np.uint64([n, *[2] * n, 1, 2**(n - 1)]),
                   "function-id-16001/values": [30.0, 1.0],
                   "function-id-16007/indices": np.uint64([n, *[2] * n]),
                   "function-id-16007/values": [2.0, 9.0]})
        [record] = self.records("a.h5", "-t", "pr,map")
        self.assertEqual(record["map_assignment"], [0] * (n - 1) + [1])
        self.assertClose(record["log_z"],
                         math.log(math.exp(-10) + 2 * math.exp(-32) + (2**n - 3) * math.exp(-39)))

    def test_values_are_energies_unless_they_are_said_to_multiply(self):
        self.save(datasets())
        self.assertEqual(self.model("a.h5", logs=True).tables, [[-0.5, -2, -2, -0.5]] * 2)
        self.assertEqual(self.model("a.h5", "--opengm-multiply").tables, [[0.5, 2, 2, 0.5]] * 2)

    def test_an_infinite_energy_forbids(self):
        self.save(datasets(**{"function-id-16006/values": [0, math.inf]}))
        self.assertEqual(self.model("a.h5", logs=True).tables[0], [0, FORBIDDEN, FORBIDDEN, 0])

    def test_faults_name_their_dataset(self):
        potts = "function-id-16006"
        for name, data, *parts in [
            ("header", None, "gm/header"),
            ("header", [2, 0], "gm/header", "only 2 numbers"),
            ("header", [3, 0, 3, 0, 0], "gm/header", "version 3"),
            ("header", [2, 0, 3, 2, 2, 16006, 1], "gm/header", "2 function types"),
            ("header", [2, 0, 3, 2, 1, 16165, 1], "gm/header", "type 16165 is not supported"),
            ("header", [2, 0, 3, 3, 2, 0, 0, 16006, 1], "gm/factors", "the header says 3"),
            ("header", [2, 0, 3, 2, 2, 0, 0, 16006, 2**50], potts, "too short"),
            ("numbers-of-states", [2, 2], "gm/numbers-of-states", "the header says 3"),
            ("numbers-of-states", [2, 2, 3], "gm/factors", "variable 2 has 3 states, but 2"),
            ("factors", [0, 1, 2, 0], "gm/factors", "ends inside factor 0"),
            ("factors", [1, 1, 2, 0, 1], "gm/factors", "does not exist"),
            ("factors", [0, 1, 1, 0], "gm/factors", "its function has 2"),
            ("factors", [0, 1, 2, 0, 2**32 + 1], "gm/factors", "refers to variable"),
            ("factors", [0, 1, 2, 0, -1], "gm/factors"),
            ("factors", [0, 1, 2, 0, 1.5], "gm/factors"),
            (f"{potts}/values", [1.0], potts, "end too soon"),
            (f"{potts}/values", [1.0, 2, 3], potts, "holds more"),
            (f"{potts}/values", [1.0, math.nan], "gm/factors", "not a number"),
            (f"{potts}/values", h5py.ExternalLink("other.h5", "values"), f"{potts}/values"),
        ]:
            with self.subTest(name=name, data=data):
                self.save(datasets(**{name: data}))
                self.assertRefused("a.h5", *parts)

    def test_a_small_file_cannot_claim_gigabytes(self):
        self.save(datasets(**{"numbers-of-states": [9999] * 3,
                              "function-id-16006/indices": [9999, 9999]}))
        self.assertRefused("a.h5", "gm/factors", "for a file of this size")
        self.save(datasets(factors=None))
        with h5py.File(self.dir / "a.h5", "a") as file:
            file.create_dataset("gm/factors", (10**8,), "u8", chunks=(1000,))
        self.assertRefused("a.h5", "gm/factors")

    def test_two_models_in_one_file_are_refused(self):
        self.save(datasets(), group="first")
        self.save(datasets(), group="second", mode="a")
        self.assertRefused("a.h5", "'first' and 'second'")


class WritingTest(OpenGmTest):
    def written(self, name, *options):
        self.command("convert", name, "out.h5", "--to", "opengm", *options)
        with h5py.File(self.dir / "out.h5") as file:
            return [file["gm"][key][:].tolist() for key in (
                "header", "factors", "function-id-16000/indices", "function-id-16000/values")]

    def test_scopes_ascend_and_a_table_is_shared_only_in_the_same_order(self):
        self.write("a.wcsp", "p 3 2 3 9\n2 2 2\n-2 0 1 0 2\n0 1 3\n1 1 9\n2 1 2 0 -1\n2 2 0 0 -1\n")
        self.assertEqual(self.written("a.wcsp"), [
            [2, 0, 3, 3, 1, 16000, 2, 1],
            [0, 0, 2, 0, 1, 0, 0, 2, 1, 2, 1, 0, 2, 0, 2],
            [2, 2, 2, 2, 2, 2],
            [0, 0, 3, math.inf, 0, 3, 0, math.inf]])

    def test_random_models_read_back_with_or_without_the_option(self):
        for seed in range(8):
            model = self.write_random_uai("a.uai", seed, most_arity=4)
            self.written("a.uai")
            self.assertClose(weights(self.model("out.h5", "--opengm-multiply")), weights(model))
            values = self.written("a.uai", "--opengm-multiply")[-1]
            self.assertEqual(sorted(values), sorted(sum(model.tables, [])))
            self.assertEqual(weights(self.model("out.h5")), weights(model))

    def test_a_cost_with_no_value_cannot_be_a_potential(self):
        self.write("a.LG", "MARKOV\n1\n2\n1\n1 0\n2\n0 -1e6\n")
        self.assertEqual(self.written("a.LG")[-1], [0, 1e6])
        done = self.command("convert", "a.LG", "b.h5", "--to", "opengm", "--opengm-multiply",
                            status=1)
        self.assertIn("range of a double", done.stderr)

    def test_a_model_without_factors(self):
        self.write("a.uai", "MARKOV\n2\n2 3\n0\n")
        self.command("convert", "a.uai", "a.h5", "--to", "opengm")
        self.assertEqual(weights(self.model("a.h5")), [1] * 6)


if __name__ == "__main__":
    unittest.main()
