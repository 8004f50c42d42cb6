"""Every task, engine and kind of evidence, against enumeration."""

import pickle
from typing import Any

import numpy as np
import pandas as pd
import pytest
from support import DATASETS, LAWN, close, lawn, marginal, random_model

import pgmbatch


@pytest.mark.parametrize("engine", ["exact", "brute"])
@pytest.mark.parametrize("seed", range(3))
def test_sums_and_maxima(engine: str, seed: int) -> None:
    model, table = random_model(seed)
    table = table * [0, 1]
    result = model.query({"d": "d1"}, "pr,mar,map,maxmar,joint,maxjoint,mmap", ["c", "a"],
                         engine=engine)
    assert result.status == "ok" and result["evidence"] == {"d": "d1"}
    close(result.log_z, np.log(table.sum()))
    assert list(result.marginals) == ["c", "a"]
    close(result.marginals["c"], marginal(table, 2))
    close(result.joint, marginal(table, 2, 0))
    close(result.max_marginals["a"], np.log(table.max((1, 2, 3))))
    close(result.max_joint, np.log(table.max((1, 3))).T)
    best = np.unravel_index(table.argmax(), table.shape)
    assert result.map_assignment == {name: f"{name}{state}" for name, state in zip("abcd", best)}
    close(result.map_log_value, np.log(table.max()))
    c, a = np.unravel_index(marginal(table, 2, 0).argmax(), (4, 2))
    assert result.mmap_assignment == {"c": f"c{c}", "a": f"a{a}"}


@pytest.mark.parametrize("value, weights", [
    ("b1", [0, 1, 0]), (" B1", [0, 1, 0]), (np.str_("b1"), [0, 1, 0]),
    ({"b0", "b2"}, [1, 0, 1]), (["b0", "b2"], [1, 0, 1]), ("b0|b2", [1, 0, 1]), ("!b0", [0, 1, 1]),
    ([0.5, 2, 0], [0.5, 2, 0]), ((0.5, 2, 0), [0.5, 2, 0]), (np.array([1, 2, 3]), [1, 2, 3]),
    ("0.5:2:0", [0.5, 2, 0]), (None, [1, 1, 1]), (np.nan, [1, 1, 1]),
])
def test_kinds_of_evidence(value: Any, weights: list[float]) -> None:
    model, table = random_model(0)
    table = np.einsum("abcd,b->abcd", table, weights)
    result = model.query({"b": value})
    close(result.log_z, np.log(table.sum()))
    close(result.marginals["c"], marginal(table, 2))
    close(model.predict({"b": [value]}, "c").to_numpy()[0], marginal(table, 2))


def test_a_likelihood_by_state_may_come_in_any_order() -> None:
    for value in {"no": 0.2, "yes": 0.8}, pd.Series({"no": 0.2, "yes": 0.8}):
        close(lawn().query({"wet": value}).marginals["rain"], marginal(LAWN * [0.8, 0.2], 2))
        with pytest.raises(TypeError, match="in the order of the states"):
            pgmbatch.run(DATASETS / "lawn.yaml", evidence={"wet": value})


def test_the_best_assignments() -> None:
    model, table = random_model(1)
    result = model.query(tasks="map", top=5)
    close(result.top_log_values, np.log(np.sort(table, axis=None)[:-6:-1]))
    for assignment, value in zip(result.top_assignments, result.top_log_values, strict=True):
        close(np.log(table[tuple(int(state[1]) for state in assignment.values())]), value)


def test_an_intervention_leaves_the_causes_alone() -> None:
    result = lawn().query(do={"sprinkler": "on"})
    close(result.marginals["cloudy"], [0.4, 0.6])
    close(result.marginals["wet"][0], 0.31 * 0.98 + 0.69 * 0.85)
    assert result["interventions"] == {"sprinkler": "on"}


def test_samples_follow_the_posterior_and_the_seed() -> None:
    model = lawn()
    frame = model.sample(20_000, {"wet": "yes"}, seed=1)
    assert list(frame) == list(model.variables) and set(frame["wet"]) == {"yes"}
    # Over five standard errors.
    close((frame["rain"] == "yes").mean(), marginal(LAWN[..., 0], 2)[0], 0.02)
    assert frame.equals(model.sample(20_000, {"wet": "yes"}, seed=1))
    assert not frame.equals(model.sample(20_000, {"wet": "yes"}, seed=2))


def test_gradients_have_the_shapes_of_the_tables() -> None:
    model, table = random_model(0)
    result = model.query(tasks="grad", samples=[[1, 2, 3, 0]])
    close(result.log_likelihood, np.log(table[1, 2, 3, 0] / table.sum()))
    counts = np.zeros((3, 2))
    counts[2, 1] = 1
    close(result.gradients[0], (counts - marginal(table, 1, 0)) / model.factors[0].table)
    by_name = {"a": ["a1"], "b": ["b2"], "c": ["c3"], "d": ["d0"]}
    close(model.query(tasks="grad", samples=by_name).gradients[2], result.gradients[2])


def test_gradients_under_an_intervention() -> None:
    result = lawn().query(tasks="grad", samples=[[0, 0, 0, 0]], do={"sprinkler": "on"})
    close(result.log_likelihood, np.log(0.4 * 0.7 * 0.98))
    assert result.gradients[3].shape == (2, 2, 2)


@pytest.mark.parametrize("skeleton", [
    None, DATASETS / "lawn_cliques.yaml",
    pgmbatch.Skeleton([["rain", "cloudy", "sprinkler"], ["wet", "sprinkler", "rain"]], [(0, 1)]),
])
def test_clique_trees(skeleton: Any) -> None:
    model = lawn()
    result = model.query(tasks=["cliques", "maxcliques"], skeleton=skeleton)
    for clique in result.clique_tree.cliques:
        close(clique.belief, marginal(LAWN, *map(model.variables.index, clique.scope)))
    close(result.max_clique_tree.cliques[0].belief.max(), np.log(LAWN.max()))
    first, second = result.clique_tree.messages
    assert (first.sender, first.receiver) == (second.receiver, second.sender)
    assert set(first.scope or ()) == ({"sprinkler", "rain"} if skeleton else set())


def test_approximate_engines() -> None:
    model = pgmbatch.generate("grid", 8, coupling=0.2)
    exact = model.query().log_z
    loopy = model.query(engine="bp", damping=0.1, max_iterations=300)
    assert loopy.status == "approximate" and loopy.converged is True
    close(loopy.log_z, exact, 0.1)
    bounded = model.query(tasks="pr", fallback="wmb", ibound=3, max_work=1e3)
    assert bounded["run.engine"] == "wmb" and bounded.log_z_upper > exact


def test_anytime_gives_bounds_and_a_trace() -> None:
    result = pgmbatch.generate("grid", 50).query(tasks="pr", engine="anytime", timeout_seconds=1)
    assert result.status == "approximate"
    assert result.log_z_lower <= result.log_z <= result.log_z_upper
    assert result.trace.shape[1] == 4
    result = pgmbatch.generate("regular", 200, degree=20).query(tasks="map", engine="anytime",
                                                                timeout_seconds=0.5)
    assert result.map_log_value <= result.map_log_upper
    close(result.trace[-1, 1], result.map_log_value)


def test_a_plan_says_what_is_too_large() -> None:
    model = pgmbatch.generate("grid", 15)
    plan = model.plan(max_work=1e4)
    assert plan.status == "too_large" and plan.work > 1e4
    assert lawn().plan().status == "ok"
    with pytest.raises(pgmbatch.TooLargeError, match="raise max_work"):
        model.query(max_work=1e4)


@pytest.mark.parametrize("arguments, error, message", [
    ({"evidence": {"rian": "no"}}, pgmbatch.InputError, "did you mean 'rain'"),
    ({"evidence": {"rain": "maybe"}}, ValueError, "choose from yes, no"),
    ({"evidence": {"rain": [1, 2, 3]}}, pgmbatch.InputError, r"shape \(2,\), not \(3,\)"),
    ({"evidence": {"rain": [1, -1]}}, pgmbatch.InputError, "negative|from 0"),
    ({"evidence": {"rain": "no", "sprinkler": "off", "wet": "yes"}}, pgmbatch.ImpossibleError, ""),
    ({"evidence": {"rain": set()}}, pgmbatch.ImpossibleError, ""),
    ({"evidence": {"rain": {"yes": 0.5}}}, pgmbatch.InputError, "needs every state"),
    ({"evidence": ["rain"]}, TypeError, "must map variables to states"),
    ({"tasks": ["marginals"]}, pgmbatch.InputError, "choose from pr, mar"),
    ({"engine": "fast"}, pgmbatch.InputError, "choose from exact"),
    ({"query": ["rain", "rain"]}, pgmbatch.InputError, "twice"),
    ({"damping": 2}, pgmbatch.InputError, "damping must be"),
    ({"seed": -1}, ValueError, "seed must be an integer"),
    ({"max_work": "much"}, TypeError, "max_work must be a number"),
    ({"timeout": 1}, TypeError, "timeout"),
    ({"tasks": "grad", "samples": [[0, 0, 0]]}, pgmbatch.InputError, "rows of 4"),
    ({"tasks": "grad", "samples": [[0, 0, 0, 2**32]]}, pgmbatch.InputError, "rows of 4"),
    ({"tasks": "cliques", "skeleton": pgmbatch.Skeleton([["rain"]], [])}, pgmbatch.InputError, ""),
])
def test_errors(arguments: dict[str, Any], error: type[Exception], message: str) -> None:
    with pytest.raises(error) as caught:
        lawn().query(**arguments)
    caught.match(message or ".")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_timeout() -> None:
    with pytest.raises(TimeoutError, match="raise timeout_seconds"):
        pgmbatch.generate("grid", 40).query(max_work=2.0**90, timeout_seconds=0.05)


def test_a_result_shows_itself_and_says_what_it_lacks() -> None:
    result = pickle.loads(pickle.dumps(lawn().query({"wet": "yes"}, ["mar", "map"])))
    assert "rain: [0.4844 0.5156]" in repr(result)
    assert "map_assignment: cloudy=no sprinkler=on rain=no wet=yes" in repr(result)
    assert dict(result)["log_z"] == result.log_z
    assert "joint" not in result and result.get("joint") is None
    with pytest.raises(AttributeError, match="no joint. Task joint gives"):
        result.joint
    assert len(repr(pgmbatch.generate("chain", 1000).query(tasks="mar,map"))) < 1000


def test_options_that_change_are_not_remembered() -> None:
    model, query, do = lawn(), ["rain"], {"rain": "yes"}
    model.query(query=query)
    query.append("wet")
    assert list(model.query(query=query).marginals) == query
    model.query(do=do)
    do["rain"] = "no"
    close(model.query(do=do).marginals["rain"], [0, 1])
