"""The anytime engine's pr and mar, through the command.

Without a timeout its effort is counted and follows --max-work, which keeps these short and the same
on every machine.
"""

import itertools
import math
import unittest

from harness import TWO_NODES, CommandTest
from reference import uai

ANYTIME = ("--engine", "anytime")
BRIEFLY = (*ANYTIME, "--max-work", "2^34")


def ferromagnet(size, equal, field):
    """A complete graph, with its log Z and each variable's chance of state 1."""
    pairs = [(pair, [equal, 1, 1, equal]) for pair in itertools.combinations(range(size), 2)]
    model = uai([2] * size, pairs + [([v], [1, field]) for v in range(size)])
    weights = [math.comb(size, k) * field**k * equal ** (math.comb(k, 2) + math.comb(size - k, 2))
               for k in range(size + 1)]
    ones = sum(k * weight for k, weight in enumerate(weights))
    return model, math.log(sum(weights)), ones / size / sum(weights)


class Estimates(CommandTest):
    def answer(self, model, *arguments, status=0):
        (record,) = self.records(self.write("model.uai", model), *arguments, status=status)
        return record

    def test_what_fits_is_exact(self):
        record = self.answer(TWO_NODES, *ANYTIME)
        self.assertEqual(record["status"], "ok")
        self.assertClose(record["marginals"], [[0.36, 0.64], [0.2, 0.8]])
        self.assertClose([record["log_z_lower"], record["log_z_upper"]], [record["log_z"]] * 2)
        self.assertNotIn("log_z_std_error", record)

    def test_both_modes_of_a_ferromagnet_get_their_weight(self):
        # Belief propagation settles on one of them, and gives state 1 a chance near 1.
        model, log_z, chance = ferromagnet(44, 1.15, 1.02)
        record = self.answer(model, *BRIEFLY)
        self.assertEqual(record["status"], "approximate")
        self.assertTrue(record["log_z_lower"] < log_z < record["log_z_upper"])
        self.assertLess(abs(record["log_z"] - log_z), min(0.1, 6 * record["log_z_std_error"]))
        for row in record["marginals"]:
            self.assertLess(abs(row[1] - chance), min(0.05, 6 * record["marginal_std_error"]))
        self.assertEqual(record["run"]["trace"][-1][1:],
                         [record["log_z"], record["log_z_lower"], record["log_z_upper"]])

    def test_a_minor_mode_is_not_lost(self):
        model, log_z, chance = ferromagnet(44, 1.5, 1.07)
        record = self.answer(model, *BRIEFLY)
        self.assertTrue(0.9 < chance < 0.97)
        self.assertLess(abs(record["log_z"] - log_z), 0.02)
        self.assertLess(abs(record["marginals"][0][1] - chance), 0.02)

    def test_the_seed_decides_the_answer_and_threads_do_not(self):
        self.command("generate", "grid", "--size", 34, "--coupling", 2, "-o", "grid.uai")
        one, three, other = (
            self.records("grid.uai", *BRIEFLY, *options)[0]
            for options in (["-j", 1], ["-j", 3], ["--seed", 1])
        )
        self.assertEqual([one["log_z"], one["marginals"]], [three["log_z"], three["marginals"]])
        self.assertNotEqual(one["log_z"], other["log_z"])

    def test_a_state_that_only_a_loop_rules_out_gets_no_weight(self):
        # Three more variables must all differ, and the first two of them lack state 2. That leaves
        # the third only state 2, though each constraint alone allows it any.
        different = [int(a != b) for a in range(3) for b in range(3)]
        pairs = [(pair, [1.1, 1, 1, 1.1]) for pair in itertools.combinations(range(44), 2)]
        loop = [(pair, different) for pair in itertools.combinations(range(44, 47), 2)]
        model = uai([2] * 44 + [3] * 3, pairs + loop + [([v], [1, 1, 0]) for v in (44, 45)])
        record = self.answer(model, *BRIEFLY)
        self.assertEqual(record["status"], "approximate")
        self.assertEqual(record["marginals"][46], [0, 0, 1])

    def test_constraints_too_wide_to_contract_are_counted(self):
        # No two of the variables are both 1, which leaves one assignment each, and all zeros.
        pairs = [(pair, [1, 1, 1, 0]) for pair in itertools.combinations(range(70), 2)]
        record = self.answer(uai([2] * 70, pairs), *ANYTIME)
        self.assertEqual(record["status"], "ok")
        self.assertClose([record["log_z"], record["marginals"][5][1]], [math.log(71), 1 / 71])

    def test_without_effort_for_samples_the_record_says_so(self):
        model, log_z, _ = ferromagnet(44, 1.15, 1.02)
        record = self.answer(model, *ANYTIME, "--max-work", 1000)
        self.assertTrue(record["log_z_lower"] < log_z < record["log_z_upper"])
        self.assertNotIn("log_z_std_error", record)
        self.assertIn("only the bounds are certain", record["message"])

    def test_it_answers_as_a_fallback_for_a_query_and_under_a_timeout(self):
        model, log_z, _ = ferromagnet(60, 1.01, 1.02)
        record = self.answer(model, "--fallback", "anytime", "--query", "3,1", "--timeout", 2,
                             "--memory", "64M")
        self.assertEqual([record["status"], record["run"]["engine"]], ["approximate", "anytime"])
        self.assertEqual(len(record["marginals"]), 2)
        self.assertTrue(record["log_z_lower"] < log_z < record["log_z_upper"])


if __name__ == "__main__":
    unittest.main()
