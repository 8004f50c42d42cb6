"""Building, saving and copying models, and the lifetime of their arrays."""

import copy
import gc
import pickle
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, DATASETS, LAWN, close, lawn, marginal, random_model

import pgmbatch


def test_a_model_shows_its_parts() -> None:
    model = lawn()
    assert repr(model) == "<pgmbatch.Model 'lawn': 4 variables, 4 factors>"
    assert model.variables == ("cloudy", "sprinkler", "rain", "wet")
    assert model.states("sprinkler") == ("on", "off")
    scope, table, conditional, log = model.factors[-1]
    assert (scope, conditional, log) == (("sprinkler", "rain", "wet"), True, False)
    close(table[1, 0], [0.9, 0.1])
    assert model.scopes == [factor.scope for factor in model.factors]


@pytest.mark.parametrize("suffix", ["yaml", "h5", "bif", "bif.gz", "xmlbif", "net", "xdsl"])
def test_formats_with_names(tmp_path: Path, suffix: str) -> None:
    lawn().write(tmp_path / f"é.{suffix}")
    close(pgmbatch.read(tmp_path / f"é.{suffix}").query(tasks="joint").joint, LAWN)


@pytest.mark.parametrize("format", ["uai", "lg", "fg", "opengm"])
def test_formats_without_names(format: str) -> None:
    with pytest.warns(pgmbatch.Remark, match="names") as caught:
        data = lawn().to_bytes(format)
    assert caught[0].filename == __file__
    result = pgmbatch.Model.from_bytes(data, format).query({3: 0})
    close(result.marginals[2], marginal(LAWN[..., 0], 2))


def test_a_bad_file_is_named(tmp_path: Path) -> None:
    (tmp_path / "short.uai").write_text("MARKOV\n1\n2\n1\n1 0\n3\n1 1 1\n")
    with pytest.raises(pgmbatch.InputError, match=r"short.uai:6: "):
        pgmbatch.read(tmp_path / "short.uai")
    with pytest.raises(pgmbatch.Error, match="absent.uai"):
        pgmbatch.read(tmp_path / "absent.uai")


def test_an_encoding(tmp_path: Path) -> None:
    text = (DATASETS / "lawn.yaml").read_text().replace("cloudy", "bewölkt")
    (tmp_path / "lawn.yaml").write_text(text, "cp1252")
    assert pgmbatch.read(tmp_path / "lawn.yaml", encoding="cp1252").variables[0] == "bewölkt"


def test_any_layout_of_array_is_a_table() -> None:
    table = np.arange(1, 7).reshape(2, 3)
    for given in np.asfortranarray(table), table.tolist(), table.ravel(), table.astype(">f4"):
        model = pgmbatch.Model()
        model.add_variable(None, 2)
        model.add_variable(None, 3)
        model.add_factor([0, 1], given)
        model.add_factor([], np.log(2), log=True)
        close(model.query(tasks="joint").joint, table / 21)
        close(model.query().log_z, np.log(42))


def test_a_bad_factor_leaves_the_model_as_it_was() -> None:
    model, _ = random_model(0)
    with pytest.raises(pgmbatch.InputError, match=r"shape \(3, 2\), but its scope needs \(2, 3\)"):
        model.add_factor(["a", "b"], np.ones((3, 2)))
    with pytest.raises(pgmbatch.InputError, match="3"):
        model.add_factor("b", [1, 1])
    with pytest.raises(pgmbatch.InputError, match="nan|NaN|finite"):
        model.add_factor("a", [1, np.nan])
    with pytest.raises(pgmbatch.InputError, match=r"'d' given \('a0'\) sum to 1.2, not 1"):
        model.add_factor(["a", "d"], [[0.9, 0.3], [0.1, 0.7]], conditional=True)
    with pytest.raises(pgmbatch.InputError, match="'a'"):
        model.add_variable("a", 2)
    assert (len(model.variables), len(model.factors)) == (4, 3)


def test_structured_factors_may_be_wide() -> None:
    model = pgmbatch.Model()
    causes = [f"cause{i}" for i in range(60)]
    for name in causes:
        model.add_variable(name, ["off", "on"])
        model.add_factor(name, [0.99, 0.01], conditional=True)
    clause = copy.copy(model)
    clause.add_sparse_factor(causes, 1, {("off",) * 60: 0})
    close(clause.query(tasks="pr").log_z, np.log(1 - 0.99**60))
    model.add_variable("effect", ["off", "on"])
    model.add_noisy_max([*causes, "effect"], [1, 0, 0.5, 0.5] * 60 + [1, 0])
    close(model.query(query="effect").marginals["effect"][0], 0.995**60)
    with pytest.raises(pgmbatch.TooLargeError):
        model.factors[-1]


def test_a_pickle_keeps_everything() -> None:
    model, table = random_model(0)
    model.add_variable((0, 1), 2)
    model.add_case({"a": "a1", "b": [1, 2, 3]})
    model.add_samples([[1, 2, 3, -1, 0]])
    twin = pickle.loads(pickle.dumps(model))
    assert repr(twin) == "<pgmbatch.Model 'random': 5 variables, 3 factors, 1 case, 1 sample>"
    assert twin.variables[-1] == (0, 1) and twin.samples.tolist() == [[1, 2, 3, -1, 0]]
    close(twin.query(twin.cases[0]).log_z, np.log(2 * (table[1].sum((1, 2)) @ [1, 2, 3])))
    assert repr(pickle.loads(pickle.dumps(pgmbatch.Model()))) == "<pgmbatch.Model: 0 variables>"


def test_a_pickle_does_not_make_a_refused_model_acceptable(tmp_path: Path) -> None:
    path = tmp_path / "slip.yaml"
    path.write_text("variables: {a: [x, y]}\nfactors: [{variable: a, table: [0.5, 0.9]}]\n")
    with pytest.raises(pgmbatch.InputError, match="sum to 1.4"):
        pickle.dumps(pgmbatch.read(path))


def test_changing_a_refused_model_in_use_does_not_make_it_acceptable(tmp_path: Path) -> None:
    path = tmp_path / "slip.yaml"
    path.write_text("variables: {a: [x, y]}\nfactors: [{variable: a, table: [0.5, 0.9]}]\n")
    model = pgmbatch.read(path)
    in_use = model.factors[0].table
    with pytest.raises(pgmbatch.InputError, match="sum to 1.4"):
        model.add_variable("b", ["x", "y"])
        model.query()
    assert list(in_use) == [0.5, 0.9]


def test_a_bundle_is_not_one_model(tmp_path: Path) -> None:
    pgmbatch.write_bundle(tmp_path / "two.h5", {"a": lawn(), "b": lawn()})
    with pytest.raises(pgmbatch.InputError, match="bundle of 2 models, where one model is wanted$"):
        pgmbatch.Model.from_bytes((tmp_path / "two.h5").read_bytes())


def test_a_table_is_lent_and_outlives_its_model() -> None:
    model = lawn()
    table = model.factors[0].table
    assert np.shares_memory(table, model.factors[0].table) and not table.flags.writeable
    del model
    gc.collect()
    others = [pgmbatch.generate("chain", 4) for _ in range(100)]
    assert others and table.tolist() == [0.4, 0.6]


def test_adding_to_a_model_spares_what_it_gave() -> None:
    model = lawn()
    solver, table, result = pgmbatch.Solver(model), model.factors[0].table, model.query()
    model.add_variable("dog", 2)
    model.add_factor(["dog", "cloudy"], [[1, 0], [1, 0]])
    close(model.query().marginals["cloudy"], [1, 0])
    close(solver.query().marginals["cloudy"], table)
    assert len(result.marginals) == 4


def test_bundles(tmp_path: Path) -> None:
    pgmbatch.write_bundle(tmp_path / "b.h5", ((f"chain/{n}", pgmbatch.generate("chain", n))
                                              for n in (2, 3)))
    bundle = pgmbatch.read_bundle(tmp_path / "b.h5")
    assert {name: len(model.variables) for name, model in bundle.items()} == {"chain/2": 2,
                                                                              "chain/3": 3}
    with pytest.raises(ZeroDivisionError):
        pgmbatch.write_bundle(tmp_path / "b.h5", ((str(1 / n), lawn()) for n in (1, 0)))
    assert [path.name for path in tmp_path.iterdir()] == ["b.h5"]
    assert list(pgmbatch.read_bundle(tmp_path / "b.h5")) == list(bundle)
    with pytest.raises(pgmbatch.InputError, match="use read_bundle"):
        pgmbatch.read(tmp_path / "b.h5")
    with pytest.raises(pgmbatch.InputError, match="no bundle"):
        pgmbatch.read_bundle(DATASETS / "lawn.yaml")


def test_generate_makes_what_the_command_does() -> None:
    options = "--size 3x4 --states 3 --seed 5 --names --observed 0.5 --samples 2 --to yaml"
    made = subprocess.check_output([COMMAND, "generate", "grid", *options.split()], text=True)
    model = pgmbatch.generate("grid", (3, 4), states=3, seed=5, names=True, observed=0.5,
                              n_samples=2)
    assert model.to_bytes("yaml").decode() == re.sub(r"(?m)^name: .*\n", "", made)
    with pytest.raises(pgmbatch.InputError, match="choose from tree"):
        pgmbatch.generate("forest")
