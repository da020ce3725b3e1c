"""Ranks, strata, split intervals and the summaries, on inputs with known answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from leaveout import (
    ConformalRegressor,
    LeaveoutWarning,
    StableRidge,
    conformal_quantile,
    coverage,
    interval_score,
    mean_width,
)
from reference.ridge import rank


class Zero:
    def __init__(self, shape=(-1,)):
        self.shape = shape

    def predict(self, X):
        return np.zeros(len(X)).reshape(self.shape)


@pytest.mark.parametrize(
    ("n", "level", "expected"),
    [
        (9, 0.9, 9),
        (10, 0.9, 10),
        (19, 0.9, 18),
        (99, 0.9, 90),
        (24, 0.56, 14),
        (9, np.float32(0.9), 9),
    ],
)
def test_quantile(n, level, expected):
    assert conformal_quantile(np.arange(n, 0, -1), level) == expected


@settings(max_examples=200)
@given(st.integers(1, 9999), st.integers(1, 4), st.integers(-1, 1))
def test_rounding_never_moves_the_rank(digits, multiple, shift):
    n = multiple * 10_000 - 1 + shift
    if (k := rank(n, digits / 10_000)) <= n:
        assert conformal_quantile(np.arange(1, n + 1), digits / 10_000) == k


def test_too_few_scores():
    with pytest.warns(LeaveoutWarning, match="needs 9 scores"):
        assert conformal_quantile(np.arange(1, 9)) == np.inf
    model = ConformalRegressor().fit(np.arange(8.0)[:, None], np.arange(8.0))
    with pytest.warns(LeaveoutWarning, match="needs 9 scored rows, and the fit has 8") as caught:
        assert model.predict_interval([[1.0]]).tolist() == [[-np.inf, np.inf]]
    assert caught[0].filename == __file__


@pytest.mark.parametrize("n", [9, 19, 20, 21])
@pytest.mark.parametrize("adaptive", [False, True])
def test_few_rows_give_a_finite_interval(n, adaptive):
    X = np.random.default_rng(0).normal(size=(n, 3))
    assert np.isfinite(
        ConformalRegressor(adaptive=adaptive).fit(X, X[:, 0]).predict_interval(X)
    ).all()


@pytest.mark.parametrize("names", [(0, 1, 2), (-1, 1, 7), ("a", "b", "<b>x")])
def test_strata(names):
    y = np.r_[1:10, 10:100:10]
    model = ConformalRegressor(Zero()).fit(np.zeros((18, 1)), y, strata=np.repeat(names[:2], 9))
    with pytest.warns(LeaveoutWarning, match=f"stratum '{names[2]}' was not seen"):
        intervals = model.predict_interval(np.zeros((3, 1)), strata=list(names))
    np.testing.assert_allclose(intervals[:, 1], [9, 90, np.inf], rtol=1e-6)


def test_exact_strata_that_are_tiny_unseen_or_forgotten():
    X = np.random.default_rng(0).normal(size=(45, 2))
    model = ConformalRegressor().fit(X, X[:, 0], strata=["big"] * 40 + ["tiny"] * 5)
    with pytest.warns(LeaveoutWarning, match="2 of 3 .* stratum 'tiny' has 5"):
        intervals = model.predict_interval(X[:3], strata=["big", "tiny", "new"])
    assert np.isfinite(intervals).all(axis=1).tolist() == [True, False, False]
    with pytest.raises(ValueError, match="passed to fit but not to predict_interval"):
        model.predict_interval(X)
    with pytest.raises(ValueError, match="passed to predict_interval but not to fit"):
        ConformalRegressor().fit(X, X[:, 0]).predict_interval(X, strata=np.zeros(45))


def test_a_model_that_predicts_a_column():
    model = ConformalRegressor(Zero((-1, 1)), check_order=False)
    model.fit(np.zeros((19, 1)), np.arange(1, 20))
    np.testing.assert_allclose(model.predict_interval(np.zeros((2, 1))), [[-18, 18]] * 2, rtol=1e-6)
    assert model.predict(np.zeros((2, 1))).shape == (2,)


def test_a_fitted_model_is_calibrated_and_never_refitted():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(99, 2)), rng.normal(size=99)
    tree = DecisionTreeRegressor().fit(X[:50], y[:50])
    model = ConformalRegressor(FrozenEstimator(tree)).fit(X[50:], y[50:])
    radius = np.sort(np.abs(y - tree.predict(X))[50:])[44]
    np.testing.assert_allclose(model.predict_interval(X)[:, 1], tree.predict(X) + radius, atol=1e-6)
    with pytest.warns(LeaveoutWarning, match="look like its training rows"):
        ConformalRegressor(FrozenEstimator(tree)).fit(X[:50], y[:50])
    frozen_ridge = FrozenEstimator(StableRidge().fit(X[:50], y[:50]))
    assert ConformalRegressor(frozen_ridge, adaptive=True).fit(X[50:], y[50:]).method_ == "split"


def test_split_hands_containers_through():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.normal(size=80), "kind": rng.choice(["red", "blue"], 80)})
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), (StandardScaler(), ["size"]))
    for estimator, X in [
        (make_pipeline(columns, Ridge()), frame),
        (make_pipeline(CountVectorizer(), Ridge()), frame["kind"].tolist()),
        (Ridge(), sparse.coo_matrix(pd.get_dummies(frame).to_numpy(float))),
    ]:
        model = ConformalRegressor(estimator).fit(X, frame["kind"] == "red")
        assert mean_width(model.predict_interval(X)) < 0.2


def test_a_sparse_preprocessor_feeds_the_engine():
    kinds = np.random.default_rng(0).integers(0, 9, (90, 1))
    model = ConformalRegressor(
        StableRidge(1e-3), preprocessor=OneHotEncoder(handle_unknown="ignore")
    )
    assert np.median(np.diff(model.fit(kinds, kinds[:, 0] % 2).predict_interval(kinds))) < 0.01


def test_summaries():
    y, intervals = [0, 5, 1], [[-1, 1], [0, 4], [1, 1]]
    assert coverage(y, intervals) == pytest.approx(2 / 3)
    assert mean_width(intervals) == 2
    assert interval_score(y, intervals, 0.8) == pytest.approx(2 + 10 / 3)
    assert interval_score([0], [[-np.inf, np.inf]]) == np.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: conformal_quantile([1, np.nan]), "scores contains NaN at row 1"),
        (lambda: coverage([1, 2], [[0, 1]]), "y has 2 rows but intervals has 1"),
        (lambda: coverage([1], [[np.nan, 1]]), "at row 0"),
        (lambda: mean_width([[2, 1]]), r"holds \(2, 1\) at row 0"),
        (lambda: mean_width(np.zeros((3, 3, 2))), r"or \(rows, 2, levels\)"),
        (lambda: mean_width(np.zeros((0, 2))), "at least one row"),
    ],
)
def test_bad_summaries(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("direction", [-np.inf, np.inf])
def test_rounding_that_depends_on_the_batch_loses_no_tied_label(kind, direction):
    class Jittery:
        def predict(self, X):
            exact = np.full(len(X), 1e3 + 0.5, kind)
            return exact if len(X) > 1 else np.nextafter(exact, kind(direction))

    y = 1e3 + 0.5 + np.resize([-1, 1], 40) * max(4 * float(np.spacing(kind(1e3))), 1e-8)
    model = ConformalRegressor(Jittery(), check_order=False).fit(np.zeros((40, 1)), y)
    assert coverage(y, np.tile(model.predict_interval([[0]]), (40, 1))) == 1


def test_date_strata_match_across_units():
    days = np.resize(np.array(["2020-01-01", "2020-01-02"], "datetime64[ns]"), 40)
    model = ConformalRegressor(Zero()).fit(np.zeros((40, 1)), np.resize([1, 5], 40), strata=days)
    intervals = model.predict_interval(np.zeros((2, 1)), strata=days[:2].astype("datetime64[s]"))
    np.testing.assert_allclose(intervals[:, 1], [1, 5], rtol=1e-6)


def test_a_split_takes_column_types_from_all_rows():
    frame = pd.DataFrame(
        {"x": np.arange(60.0), "note": pd.Series(["rare"] + [None] * 59, dtype=object)}
    )
    for seed in range(8):
        model = ConformalRegressor(StableRidge(), method="split", random_state=seed)
        assert np.isfinite(model.fit(frame, frame["x"]).predict_interval(frame)).all()
