"""Tables of cases: predicting, scoring and learning."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from support import DATASETS, LAWN, close, lawn, marginal

import pgmbatch

RAIN_IF_WET = [marginal(LAWN[..., 0], 2), marginal(LAWN, 2), marginal(LAWN[..., 1], 2)]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_predict_keeps_the_index(dtype: Any) -> None:
    frame = pd.DataFrame({"wet": ["yes", None, "no"]}, index=["b", "a", "b"], dtype=dtype)
    predicted = lawn().predict(frame, query=["rain"])
    assert list(predicted) == ["rain=yes", "rain=no"] and predicted.index.equals(frame.index)
    close(predicted.to_numpy(), RAIN_IF_WET)


@pytest.mark.parametrize("dtype", [float, "Int8", "category", object])
def test_numbers_are_states(dtype: Any) -> None:
    with pytest.warns(pgmbatch.Remark):
        model = pgmbatch.Model.from_bytes(lawn().to_bytes("uai"))
    predicted = model.predict(pd.DataFrame({3: [0, np.nan, 1]}).astype(dtype), query=2)
    assert list(predicted) == ["2=0", "2=1"]
    close(predicted.to_numpy(), RAIN_IF_WET)


def test_many_rows_agree_with_single_queries() -> None:
    model = pgmbatch.generate("bayes", 12, states=3, names=True)
    frame = model.sample(3000)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.6)
    predicted = model.predict(frame, tasks=["mar", "pr", "map"], n_threads=2)
    for row in 0, 513, 2999:
        result = model.query(frame.loc[row].to_dict(), ["mar", "map"])
        close(predicted.loc[row, "x7=s2"], result.marginals["x7"][2])
        close(predicted.loc[row, "log_z"], result.log_z)
        assert predicted.loc[row, list(model.variables)].to_dict() == result.map_assignment


def test_cells_that_are_equal_but_not_one_object() -> None:
    cells = [cell for _ in range(1000) for cell in ("YES".lower(), float("nan"), {"no"})]
    close(lawn().predict({"wet": cells}, "rain"), RAIN_IF_WET * 1000)


def test_a_bad_row_fails_alone() -> None:
    frame = pd.DataFrame({"wet": ["yes", "yse"]}, index=["good", "bad"])
    with pytest.warns(pgmbatch.Remark, match="1 of 2 rows have no answer; .* bad: .*'yse'"):
        predicted = lawn().predict(frame, "rain", ["mar", "mmap"])
    assert predicted.isna().all(axis="columns").tolist() == [False, True]
    with pytest.warns(pgmbatch.Remark):
        assert lawn().predict(frame[1:], "rain", ["mar", "map"]).isna().all(axis=None)
    records = pgmbatch.Solver(lawn(), "joint", ["rain"]).records(frame)
    assert records["status"].to_dict() == {"good": "ok", "bad": "error"}
    close(records.loc["good", "joint"], RAIN_IF_WET[0])


def test_other_columns() -> None:
    frame = pd.DataFrame({"wet": ["yes", "n/k", "no"], "age": [1, 2, 3]})
    with pytest.raises(pgmbatch.InputError, match="no variable 'age'.*ignore_columns"):
        lawn().predict(frame)
    close(lawn().predict(frame, "rain", ignore_columns=["age"], missing="n/k"), RAIN_IF_WET)
    with pytest.warns(pgmbatch.Remark, match="passed over 1 column"):
        lawn().predict(frame, ignore_unknown_columns=True, missing="n/k")
    with pytest.warns(pgmbatch.Remark, match="gives the answer away"):
        lawn().predict({"rain": ["no"]}, "rain")


def test_no_rows_and_no_columns() -> None:
    assert lawn().predict(pd.DataFrame({"wet": []}), "rain").shape == (0, 2)
    close(lawn().predict(pd.DataFrame(index=[7]), "rain"), RAIN_IF_WET[1:2])


def test_a_spreadsheet_is_a_table() -> None:
    close(lawn().predict(DATASETS / "lawn_cases.csv", "cloudy", target="rain").iloc[0, 2:],
          RAIN_IF_WET[0])


def test_scores() -> None:
    scores = lawn().score({"wet": ["yes", "no", "no"], "rain": ["yes", "no", None]}, "rain")
    assert (scores.accuracy, scores.n_scored, scores.n_without_truth) == (0.5, 2, 1)
    close(scores.log_loss, -np.log(RAIN_IF_WET[0][0] * RAIN_IF_WET[2][1]) / 2)
    assert scores.confusion.loc["yes", "no"] == 1 and scores.confusion.loc["no", "yes"] == 0


def test_learning_counts() -> None:
    frame = lawn().sample(500)
    fit = pgmbatch.learn(lawn(), frame, prior=1)
    counts = pd.crosstab(frame["cloudy"], frame["rain"]).to_numpy() + 1
    close(fit.model.factors[2].table, counts / counts.sum(1, keepdims=True))
    assert (fit.method, fit.converged) == ("counting", True)


def test_learning_from_a_structure_with_weights(tmp_path: Path) -> None:
    (tmp_path / "s.yaml").write_text("factors:\n- {variable: a}\n- {variable: b, given: [a]}\n")
    frame = pd.DataFrame({"a": ["x", "x", "y"], "b": [1, 2, 2], "n": [1, 3, 4]})
    for fit in (pgmbatch.learn(tmp_path / "s.yaml", frame, weights="n"),
                pgmbatch.learn(tmp_path / "s.yaml", frame[["a", "b"]], weights=frame["n"])):
        close(fit.model.query({"a": "x", "b": 2}).log_z, np.log(3 / 8))
    with pytest.raises(ValueError, match="2 weights for 3 samples"):
        pgmbatch.learn(fit.model, frame[["a", "b"]], weights=[1, 2])


def test_learning_tied_tables() -> None:
    model = pgmbatch.Model()
    model.add_variable("a", 2)
    model.add_variable("b", 2)
    model.add_factor("a", [1, 1])
    model.share_factor(0, "b")
    fit = pgmbatch.learn(model, [[0, 0], [0, 1]], tie=True)
    close(fit.model.query().marginals["a"], [0.75, 0.25], 1e-5)  # L-BFGS stops at 1e-6


def test_learning_with_missing_values() -> None:
    frame = lawn().sample(200).drop(columns="cloudy")
    with pytest.warns(pgmbatch.Remark) as caught:
        fit = pgmbatch.learn(lawn(), frame, max_iterations=1)
    assert "hidden, with no value in any sample: 'cloudy'" in str(caught[0].message)
    assert (fit.method, fit.converged, len(caught)) == ("em", False, 2)
    with pytest.raises(pgmbatch.InputError, match="row 1: .*'maybe'"):
        pgmbatch.learn(lawn(), [{"rain": "yes"}, {"rain": "maybe"}])
    with pytest.raises(pgmbatch.InputError, match="no samples"):
        pgmbatch.learn(pgmbatch.generate("chain", 4, n_samples=5), pd.DataFrame({0: []}))
