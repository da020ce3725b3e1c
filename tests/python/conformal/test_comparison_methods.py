"""Full conformal prediction by refitting, and votes among many splits."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import parallel_config
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from leaveout import (
    ConformalRegressor,
    LeaveoutWarning,
    StableHuber,
    StableRidge,
    StableSGD,
    _core,
    coverage,
)
from leaveout.conformal._methods import _many_splits
from reference.stable import full_conformal_keeps, sample, vote

VOTES = ["multi_split", "exchangeable_split"]


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsRegressor(4),
        StableRidge(1.0),
        StableHuber(1.0, epsilon=1.0),
        StableSGD(learning_rate=0.01, epsilon=1.0),
    ],
    ids=repr,
)
def test_full_finds_the_edges_of_the_set(model):
    X, y = sample(0, 42, 2)
    fitted = ConformalRegressor(model, method="full").fit(X[:40], y[:40])
    assert fitted.guarantee_.kind == "heuristic"
    for row, ends in zip(X[40:], fitted.predict_interval(X[40:], [0.5, 0.9]), strict=True):
        for (low, high), level in zip(ends.T, [0.5, 0.9], strict=True):
            step = 0.002 * (high - low)
            labels = (low, low + step, high - step, high)
            kept = [full_conformal_keeps(model, X[:40], y[:40], row, v, level) for v in labels]
            assert kept == [False, True, True, False]


@pytest.mark.parametrize("kind", ["pandas", "polars", "sparse", "list"])
def test_full_keeps_the_container(kind):
    X, y = sample(1, 21, 2)
    model = Ridge(tol=1e-12)
    expected = ConformalRegressor(model, method="full").fit(X[:20], y[:20]).predict_interval(X[20:])
    if kind in ("pandas", "polars"):
        rows = (pd if kind == "pandas" else pl).DataFrame({"a": X[:, 0], "b": X[:, 1]})
        model = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), model)
    else:
        rows = sparse.csr_matrix(X) if kind == "sparse" else X.tolist()
    fitted = ConformalRegressor(model, method="full").fit(rows[:20], y[:20])
    np.testing.assert_allclose(fitted.predict_interval(rows[20:]), expected, rtol=1e-3)


@pytest.mark.filterwarnings("ignore:the stability bound makes up most")
def test_full_lies_inside_leave_one_out_with_strata_and_adaptive_widths():
    X, y = sample(2, 124, 2)
    strata = np.arange(124) % 2
    ends = {}
    for method in ("full", "loo"):
        options = {"method": method, "adaptive": True, "preprocessor": StandardScaler()}
        fitted = ConformalRegressor(StableHuber(), **options)
        fitted.fit(X[:120], (y * (1 + strata))[:120], strata=strata[:120])
        ends[method] = pickle.loads(pickle.dumps(fitted)).predict_interval(
            X[120:], strata=strata[120:]
        )
    assert np.all((ends["loo"] - ends["full"]) * [-1, 1] > 0)
    assert np.all(np.diff(ends["full"]) > 0.7 * np.diff(ends["loo"]))


def test_full_says_when_a_model_fits_any_label():
    X, y = sample(3, 21, 2)
    fitted = ConformalRegressor(KNeighborsRegressor(1), method="full").fit(X[:20], y[:20])
    with pytest.warns(LeaveoutWarning, match="whatever its label"):
        assert np.isinf(fitted.predict_interval(X[20:])).all()


@pytest.mark.parametrize("method", ["full", *VOTES])
def test_a_constant_label_is_covered_tightly(method):
    X, y = sample(4, 62, 2)[0], np.full(62, 0.1)
    fitted = ConformalRegressor(StableRidge(1.0), method=method, n_splits=3).fit(X[:60], y[:60])
    intervals = fitted.predict_interval(X[60:])
    assert coverage(y[60:], intervals) == 1 and np.ptp(intervals) < 1e-6


@settings(max_examples=100)
@given(seed=st.integers(0, 10_000), splits=st.integers(1, 12), every_prefix=st.booleans())
def test_the_vote_matches_its_definition(seed, splits, every_prefix):
    rng = np.random.default_rng(seed)
    centers, radii = rng.integers(0, 8, (9, splits)), rng.choice([0, 1, 2, 3, np.inf], (9, splits))
    arguments = (centers - radii, centers + radii, rng.normal(size=9))
    rule = "every_prefix" if every_prefix else "majority"
    merged = _core.conformal.merge_splits(*arguments, rule, _core.Execution(1, None))
    np.testing.assert_array_equal(
        merged, [vote(*row, every_prefix) for row in zip(*arguments, strict=True)]
    )


@pytest.mark.parametrize("method", VOTES)
def test_votes_are_among_different_splits_at_the_stricter_level(method, monkeypatch):
    X, y = sample(5, 230, 2)
    strata = np.arange(230) % 2
    fitted = ConformalRegressor(Ridge(), method=method, n_splits=5).fit(
        X[:200], y[:200], strata=strata[:200]
    )
    ends = []
    for split in fitted._method_.splits:
        own, model = split.fit.partition.scored & (strata[:200] == 0), split.fit.learner.estimator
        errors = np.sort(np.abs(y[:200] - model.predict(X[:200]))[own])
        # At 0.12 the splits run at 0.56, and 0.56 × 26 rounds up to 15.
        ends.append(model.predict(X[200:201]) + errors[[22, 14]] * [[-1], [1]])
    assert len(np.unique(ends, axis=0)) == 5
    intervals = fitted.predict_interval(X[200:], [0.7, 0.12], strata=strata[200:])
    for k, (lower, upper) in enumerate(np.transpose(ends, (2, 1, 0))):
        expected = vote(lower, upper, fitted.predict(X[200:201])[0], method == VOTES[1])
        np.testing.assert_allclose(intervals[0, :, k], expected, rtol=1e-5)
    monkeypatch.setattr(_many_splits, "MOST_HELD", 200)
    in_parts = fitted.predict_interval(X[200:], [0.7, 0.12], strata=strata[200:])
    np.testing.assert_allclose(in_parts, intervals, rtol=1e-12)


@pytest.mark.parametrize("method", VOTES)
def test_votes_cover(method):
    covered = []
    for run in range(60):
        X, y = sample(run, 140, 6)
        fitted = ConformalRegressor(StableRidge(0.1), method=method, n_splits=7, random_state=run)
        covered.append(coverage(y[40:], fitted.fit(X[:40], y[:40]).predict_interval(X[40:], 0.8)))
    assert fitted.guarantee_.kind == "finite_sample"
    assert ("also an average over random_state" in str(fitted.guarantee_)) == (method == VOTES[1])
    assert np.mean(covered) > 0.8


def test_a_vote_needs_twice_the_scores():
    X, y = sample(6, 38, 2)
    model = ConformalRegressor(LinearRegression(), method="multi_split", n_splits=3)
    assert np.isfinite(model.fit(X, y).predict_interval(X)).all()
    with pytest.warns(LeaveoutWarning, match="needs 19 scored rows"):
        model.fit(X[:37], y[:37]).predict_interval(X)


@pytest.mark.parametrize("method", ["full", *VOTES])
def test_workers_do_not_change_the_answer(method):
    X, y = sample(7, 62, 2)
    model = ConformalRegressor(StableHuber(), method=method, n_splits=4)
    alone = model.fit(X[:60], y[:60]).predict_interval(X[60:])
    with parallel_config(backend="threading"):
        together = model.set_params(n_jobs=2).fit(X[:60], y[:60]).predict_interval(X[60:])
    np.testing.assert_array_equal(together, alone)


def test_methods_that_a_model_cannot_support_are_errors():
    X, y = sample(8, 40, 2)
    with pytest.raises(ValueError, match=r"'multi_split' does not work with Frozen.*use 'split'"):
        ConformalRegressor(FrozenEstimator(Ridge().fit(X, y)), method="multi_split").fit(X, y)
    with pytest.raises(ValueError, match="'replace_one' does not work with Ridge; use 'split'"):
        ConformalRegressor(Ridge(), method="replace_one").fit(X, y)
    with pytest.raises(ValueError, match="n_splits=0"):
        ConformalRegressor(Ridge(), method="multi_split", n_splits=0).fit(X, y)
