"""Sets of states, likelihoods and interventions, against enumeration and pyAgrum."""

import itertools
import json
import math
import os
import random
import subprocess
import sys
import unittest

from harness import DATASETS, CommandTest
from reference import Model, uai

LAWN = DATASETS / "lawn.yaml"
PEER_PYTHON = os.environ.get("PGMB_PEER_PYTHON", sys.executable)
DIE = "variables: {face: [one, two, three]}\nfactors: [{variable: face, table: [0.5, 0.3, 0.2]}]\n"


def random_network(rng, size):
    """A Bayesian network with zeros, and with variables of one state."""
    cardinalities = [rng.choice([1, 2, 2, 3, 3]) for _ in range(size)]
    factors = []
    for child in range(size):
        parents = rng.sample(range(child), min(child, rng.randint(0, 2)))
        table = []
        for _ in range(math.prod(cardinalities[parent] for parent in parents)):
            row = [rng.choice([0, 1, 2, 5]) for _ in range(cardinalities[child])]
            row[rng.randrange(len(row))] += 1
            table += [weight / sum(row) for weight in row]
        factors.append((parents + [child], table))
    return uai(cardinalities, factors).replace("MARKOV", "BAYES")


def random_cell(rng, n_states):
    """A cell of any form, and the weights that it means."""
    states = range(n_states)
    chosen = rng.sample(states, rng.randint(1, n_states))
    form = rng.choice(["", "", "", "", "state", "set", "not", "weights", "weights"])
    if form == "state":
        return str(chosen[0]), [s == chosen[0] for s in states]
    if form == "set":
        return "|".join(map(str, chosen)), [s in chosen for s in states]
    if form == "not" and n_states > 1:
        return f"!{chosen[0]}", [s != chosen[0] for s in states]
    if form == "weights" and n_states > 1:
        scale = rng.choice([1, 1, 40, 1e-30])
        weights = [scale * rng.choice([0, 0.25, 0.5, 0.9, 1]) for _ in states]
        return ":".join(map(repr, weights)), weights
    return "", [1] * n_states


def weighed(model, weights):
    return {states: value * math.prod(weights[v][s] for v, s in enumerate(states))
            for states, value in model.weights().items()}


def log(value):
    return math.log(value) if value else None


class EvidenceTest(CommandTest):
    def sheet(self, rng, model, n_rows):
        rows = [[random_cell(rng, n) for n in model.cardinalities] for _ in range(n_rows)]
        lines = [["id", *map(str, range(len(model.cardinalities)))]]
        lines += [["x", *(cell for cell, _ in row)] for row in rows]
        self.write("cases.csv", "".join(",".join(line) + "\n" for line in lines))
        return [weighed(model, [weights for _, weights in row]) for row in rows]

    def check(self, record, model, values):
        total = sum(values.values())
        self.assertEqual(record["status"], "ok" if total else "impossible")
        if not total:
            return
        query = record.get("query", range(len(model.cardinalities)))
        posterior = {states: value / total for states, value in values.items()}
        wanted = {
            "log_z": log(total),
            "map_log_value": log(max(values.values())),
            "marginals": [model.marginal([v], posterior) for v in query],
            "max_marginals": [[log(max(value for states, value in values.items() if states[v] == s))
                               for s in range(model.cardinalities[v])] for v in query],
            "joint": model.marginal(query, posterior),
            "mmap_log_value": log(max(model.marginal(query, values))),
        }
        for key in wanted.keys() & record.keys():
            self.assertClose(record[key], wanted[key])
        if "map_assignment" in record:
            self.assertClose(log(values[tuple(record["map_assignment"])]), wanted["map_log_value"])
        for sample in record.get("samples", []):
            self.assertGreater(values[tuple(sample)], 0)
        cliques = record.get("clique_tree", {}).get("cliques", [])
        for clique in cliques:
            self.assertClose(clique["belief"], model.marginal(clique["scope"], posterior))
        if cliques:
            self.assertCountEqual(sum((c["factors"] for c in cliques), []),
                                  range(len(model.scopes)))


class Likelihoods(EvidenceTest):
    def test_random_sheets_agree_with_enumeration(self):
        for seed in range(12):
            rng = random.Random(seed)
            path = self.write("model.uai", random_network(rng, 5))
            model = Model(path)
            cases = self.sheet(rng, model, 12)
            for options in ["-t pr", "-t mar --query 1", "-t mar,map,maxmar",
                            "-t mar,map,maxmar,joint,mmap,sample,cliques --query 3,0",
                            "-t mar,map,maxmar,joint,mmap,sample,cliques --query 2 --engine brute",
                            "-t mar,map --engine wmb", "-t pr --engine wmb",
                            "-t mar,map,mmap --query 4,1 --engine anytime", "-t map --top 3"]:
                records = self.records(path, "--cases", "cases.csv", *options.split())
                for record, values in zip(records, cases, strict=True):
                    with self.subTest(seed=seed, options=options, case=record["case"]):
                        self.check(record, model, values)

    def test_belief_propagation_on_a_chain(self):
        rng = random.Random(0)
        path = self.write("chain.uai", uai([3] * 4, [([v, v + 1], range(1, 10)) for v in range(3)]))
        cases = self.sheet(rng, Model(path), 10)
        records = self.records(path, "--cases", "cases.csv", "--engine", "bp", "-t", "mar,map")
        for record, values in zip(records, cases, strict=True):
            self.check(record, Model(path), values)

    def test_weights_at_the_ends_of_the_range(self):
        path = self.write("m.uai", uai([2, 2], [([0, 1], [0, 1, 1, 0])]))
        self.write("cases.csv", '"0","1"\n' + "1e-300:1e300,0\n1e300:1e-300,0\n5e-324:0,\n" * 4)
        records = self.records(path, "--cases", "cases.csv", "-t", "mar,map")
        for key in "log_z", "map_log_value":
            self.assertClose([record[key] for record in records],
                             [math.log(1e300), math.log(1e-300), math.log(5e-324)] * 4)

    def test_gradients_and_skeletons_have_only_the_models_factors(self):
        self.write("die.yaml", DIE + "samples: [{face: two}]\n")
        self.write("tree.yaml", "cliques: [[], [face]]\nedges: [[0, 1]]\n")
        (record,) = self.records("die.yaml", "-e", "face=!one", "-t", "grad,cliques",
                                 "--clique-tree", "tree.yaml")
        self.assertClose(record["log_likelihood"], math.log(0.6))
        self.assertClose(record["gradients"], [[0, 1 / 0.3 - 2, -2]])
        self.assertEqual([c["factors"] for c in record["clique_tree"]["cliques"]], [[], [0]])
        self.assertClose(record["clique_tree"]["cliques"][1]["log_potential"],
                         [None, math.log(0.3), math.log(0.2)])

    def test_records_list_them_and_files_keep_them(self):
        self.write("die.yaml", DIE)
        options = "die.yaml", "-e", "face=one|Two,face=0.5:2:1", "-e", "face=!one"
        (record,) = self.records(*options)
        self.assertEqual(json.dumps(record["likelihoods"]), "[[0, [1.0, 1.0, 0.0]], "
                         "[0, [0.5, 2.0, 1.0]], [0, [0.0, 1.0, 1.0]]]")
        self.assertClose(record["log_z"], math.log(0.6))
        for name in "out.h5", "out.jsonl":
            self.command(*options, "-o", name)
            self.assertEqual(self.records("merge", name)[0]["likelihoods"], record["likelihoods"])
        self.assertIn("evidence: face=!three face=0.5:2:1 face=!one", self.command(*options).stdout)

    def test_other_weights_are_not_resumed(self):
        for weight in 2, 4:
            self.command(self.write("die.yaml", DIE), "-e", f"face={weight}:0:0", "--resume", "-o",
                         "out.h5")
            self.assertClose(self.records("merge", "out.h5")[0]["log_z"], math.log(weight / 2))


class Spelling(CommandTest):
    def weights(self, states, text, status=0):
        self.write("m.yaml", f"variables: {{x: {json.dumps(states)}}}\nfactors: []\n")
        (record,) = self.records("m.yaml", "-e", f"x={text}", status=status)
        return record.get("message") or record.get("evidence") or record["likelihoods"][0][1]

    def test_a_states_own_name_comes_first(self):
        states = ["a|b", "!a", "a", "1:2", "b"]
        for index, name in enumerate(states):
            self.assertEqual(self.weights(states, name), [[0, index]])
        self.assertEqual(self.weights(states, "!a|b|1:2"), [0, 1, 0, 1, 1])
        self.assertEqual(self.weights(states, "!!a"), [1, 0, 1, 1, 1])
        self.assertEqual(self.weights(["a|b", "c", "d"], "!a|b"), [0, 1, 1])
        self.assertEqual(self.weights(["a|b", "c", "d"], "d | a|b"), [1, 0, 1])
        self.assertEqual(self.weights(["a", "b", "c"], "!a|b"), [0, 0, 1])
        self.assertEqual(self.weights(["a", "b"], " .5 : 2e-1"), [0.5, 0.2])

    def test_mistakes_are_named(self):
        for states, text, cause in [
            (["9:30", "10:00"], "1:2", "no state '1:2'"), (["a", "b"], "a|c", "no state 'c'"),
            (["a", "b"], "a|", "no state ''"), (["a", "b"], "!", "no state ''"),
            (["a", "b"], "1:2:3", "is 2 numbers"), (["a", "b", "c"], "1:2", "is 3 numbers"),
            (["a", "b"], "1:-2", "numbers from 0"), (["a", "b"], "1:nan", "numbers from 0"),
            (["a", "b"], "1:", "is 2 numbers"), (["a", "b"], "0,5:1", "with a point"),
        ]:
            self.assertIn(cause, self.weights(states, text, status=1))

    def test_a_bar_does_not_make_a_header(self):
        self.write("cases.csv", "face\none|two\ntwo|three\n")
        records = self.records(self.write("die.yaml", DIE), "--cases", "cases.csv")
        self.assertClose([record["log_z"] for record in records], [math.log(0.8), math.log(0.5)])

    def test_samples_take_only_plain_states(self):
        self.write("data.csv", "face\none|two\n")
        done = self.command("learn", self.write("die.yaml", DIE), "--samples", "data.csv", status=1)
        self.assertIn("no state 'one|two'", done.stderr)

    def test_yaml_takes_every_form_and_converts_without_loss(self):
        self.write("die.yaml", DIE + "name: !!str Yes, !a name\nevidence:\n"
                   "- {face: !one}\n- face: !one\n- face: '!one'\n- {face: !one|two}\n"
                   "- {face: one|two}\n- face: 1:0:2\n- {face: {likelihood: [1, 0, 2]}}\n"
                   "- {face: one}\n")
        wanted = [math.log(z) for z in (0.5, 0.5, 0.5, 0.2, 0.8, 0.9, 0.9, 0.5)]
        self.command("convert", "die.yaml", "copy.h5")
        self.command("convert", "copy.h5", "copy.yaml")
        self.assertIn("Yes, !a name", (self.dir / "copy.yaml").read_text())
        for name in "die.yaml", "copy.h5", "copy.yaml":
            self.assertClose([record["log_z"] for record in self.records(name)], wanted)
        self.assertIn("likelihoods", self.command("convert", "die.yaml", "d.uai", status=1).stderr)
        self.command("convert", "die.yaml", "d.uai", "--no-evidence")


class Interventions(EvidenceTest):
    def test_random_networks_agree_with_cutting_the_arcs(self):
        for seed in range(20):
            rng = random.Random(seed)
            path = self.write("model.uai", random_network(rng, 5))
            model = Model(path)
            done = [[v, rng.randrange(model.cardinalities[v])] for v in rng.sample(range(5), 2)]
            for v, state in done:
                model.scopes[v] = (v,)
                model.tables[v] = [s == state for s in range(model.cardinalities[v])]
            cases = self.sheet(rng, model, 10)
            options = itertools.chain(*(["--do", f"{v}={state}"] for v, state in done))
            records = self.records(path, "--cases", "cases.csv", "-t", "mar,map", *options)
            for record, values in zip(records, cases, strict=True):
                self.assertEqual(record["interventions"], done)
                self.check(record, model, values)

    def test_setting_is_not_seeing(self):
        for option, cloudy in ("-e", 0.04 / 0.4), ("--do", 0.4):
            (record,) = self.records(LAWN, option, "sprinkler=on", "--query", "cloudy")
            self.assertClose(record["marginals"][0][0], cloudy)

    def test_a_noisy_max_can_be_set_or_left(self):
        self.write("m.yaml", "variables: {a: 2, b: 2, c: 2}\nfactors:\n"
                   "- {variable: a, table: [0.5, 0.5]}\n"
                   "- {variable: b, given: a, noisy_max: [[[1, 0], [0.2, 0.8]]]}\n"
                   "- {variable: c, given: b, noisy_max: [[[1, 0], [0.3, 0.7]]]}\n")
        (record,) = self.records("m.yaml", "--do", "b=1")
        self.assertClose(record["marginals"], [[0.5, 0.5], [0, 1], [0.3, 0.7]])

    def test_anything_else_is_refused_with_the_reason(self):
        for model, texts, cause in [
            (DATASETS / "two_nodes.uai", ["0=1"], "factor 0 is not a conditional table"),
            (self.write("a.uai", "BAYES 1 2 1 1 0 2 1 0.5"), ["0=1"], "do not sum to 1"),
            (self.write("b.uai", "BAYES 2 2 2 2 2 0 1 2 1 0 4 1 0 0 1 4 1 0 0 1"), ["0=1"],
             "cycle"),
            (LAWN, ["rain=!yes"], "to one state"),
            (LAWN, ["rain=yes", "rain=no"], "both 'yes' and 'no'"),
            (LAWN, ["snow=yes"], "no variable 'snow'"),
        ]:
            options = itertools.chain(*(["--do", text] for text in texts))
            (record,) = self.records(model, *options, status=1)
            self.assertRegex(record["message"], "--do.*" + cause)
        self.command(LAWN, "--do", "rain", status=2)


# Prints the marginals under likelihoods, and then those under an intervention and an observation.
PEER = """
import json, sys
import pyagrum, pyagrum.causal

network = pyagrum.loadBN(sys.argv[1])
likelihoods, done, seen = json.loads(sys.argv[2])
names = [network.variable(v).name() for v in sorted(network.nodes())]
engine = pyagrum.LazyPropagation(network)
engine.setEvidence(likelihoods)
soft = [engine.posterior(name).tolist() for name in names]
causal = pyagrum.causal.CausalModel(network)
impacts = {name: pyagrum.causal.causalImpact(causal, on=name, doing=set(done), knowing=set(seen),
                                             values={**done, **seen})[1].tolist()
           for name in names if name not in done and name not in seen}
print(json.dumps([names, soft, impacts]))
"""


def has_peer():
    done = subprocess.run([PEER_PYTHON, "-c", "import pyagrum"], capture_output=True)
    return done.returncode == 0


@unittest.skipUnless(has_peer(), "PGMB_PEER_PYTHON names no Python with pyAgrum")
class PyAgrum(CommandTest):
    def test_likelihoods_and_interventions_agree(self):
        self.command("generate", "bayes", "--size", 8, "--states", 3, "--names", "-o", "net.bif")
        (first,) = self.records("net.bif")
        names, states = first["variable_names"], first["state_names"]
        likelihoods = {names[7]: [0.8, 0.1, 0.3], names[4]: [1, 0, 1], names[2]: [2, 5, 1]}
        done, seen = {names[3]: states[3][1]}, {names[6]: states[6][0]}
        answer = subprocess.run([PEER_PYTHON, "-c", PEER, "net.bif",
                                 json.dumps([likelihoods, done, seen])],
                                cwd=self.dir, capture_output=True, text=True, check=True)
        order, soft, impacts = json.loads(answer.stdout)
        self.assertEqual(order, names)

        # pyAgrum reads its tables as floats of 32 bits.
        text = ",".join(f"{v}=" + ":".join(map(str, w)) for v, w in likelihoods.items())
        self.assertClose(self.records("net.bif", "-e", text)[0]["marginals"], soft, 1e-6)
        (record,) = self.records("net.bif", "--do", "=".join(*done.items()), "-e",
                                 "=".join(*seen.items()), "--query", ",".join(impacts))
        self.assertClose(record["marginals"], list(impacts.values()), 1e-6)


if __name__ == "__main__":
    unittest.main()
