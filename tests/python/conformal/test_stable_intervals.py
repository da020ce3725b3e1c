"""From bounds to intervals, for built-in models and for users' own."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from leaveout import (
    ConformalRegressor,
    LeaveoutWarning,
    StabilityBound,
    StableBagging,
    StableHuber,
    StableRidge,
    StableSGD,
    _core,
)
from leaveout.conformal._bound import as_block
from reference.stable import ClippedMean, dense_bounds, full_conformal_keeps, sample, stable_radii

FIXED = [
    StableHuber(1.0, epsilon=1.0),
    StableHuber(30.0, epsilon=1.0, bound="published", fit_intercept=False),
    StableHuber(3.0, epsilon=1.0, kernel="rbf", length_scale=2.0),
    StableSGD(learning_rate=0.002, epsilon=1.0),
    StableBagging(n_estimators=12, max_samples=4, prediction_range=(-2, 2)),
]


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10_000),
    n=st.sampled_from([1, 9, 10, 57, 400]),
    m=st.sampled_from([1, 2, 7, 90]),
    digits=st.sampled_from([0, 1, 12]),
    infinite=st.sampled_from([0.0, 0.05]),
)
def test_the_sweep_matches_the_definition(seed, n, m, digits, infinite):
    rng = np.random.default_rng(seed)

    def sizes(count):
        values = np.round(rng.exponential(size=count), digits)
        return np.where(rng.random(count) < infinite, np.inf, values)

    residuals, centers = sizes(n) * rng.choice([-1, 1], n), rng.normal(size=m)
    scales, test_scales = rng.choice([0.5, 1, 2], n), rng.uniform(0.5, 2, m)
    strata, test_strata = rng.choice([-1, 0, 0, 0, 1], n), rng.choice([-1, 0, 0, 1, 2], m)
    parts = np.array_split(rng.permutation(m), 3)
    bounds = [StabilityBound(rows, sizes(n), sizes(len(rows)), sizes(len(rows))) for rows in parts]
    levels = [0.9, 0.56, 0.01]
    request = {
        "confidence_levels": levels,
        "training_strata": strata,
        "test_strata": test_strata,
        "test_noise_scales": test_scales,
    }
    run = _core.Execution(1, None)
    ends = _core.conformal.stable_intervals(
        residuals, centers, list(map(as_block, bounds)), request, scales, run
    )
    tau = dense_bounds(bounds, m)
    for j in range(m):
        own = (strata == test_strata[j]) & (strata >= 0)
        row = tau[[j]][:, np.append(own, True)]
        radii = [
            stable_radii(residuals[own], row, c, scales[own], test_scales[j])[0] for c in levels
        ]
        np.testing.assert_allclose(ends[j, 3:] - centers[j], radii, rtol=1e-6, atol=1e-12)
        np.testing.assert_allclose(centers[j] - ends[j, :3], radii, rtol=1e-6, atol=1e-12)


@pytest.mark.filterwarnings("ignore:the stability bound makes up most")
@pytest.mark.parametrize("method", ["loo", "replace_one"])
@pytest.mark.parametrize("model", FIXED, ids=repr)
def test_intervals_hold_the_full_conformal_set(model, method):
    X, y = sample(0, 62, 2)
    fitted = ConformalRegressor(model, method=method).fit(X[:60], y[:60])
    assert fitted.guarantee_.kind == "finite_sample"
    for row, (low, high) in zip(X[60:], fitted.predict_interval(X[60:], 0.8), strict=True):
        arguments = (fitted.estimator_, X[:60], y[:60], row)
        assert full_conformal_keeps(*arguments, (low + high) / 2, 0.8)
        for gap in (1e-9, 0.3, 1e9):
            assert not full_conformal_keeps(*arguments, low - gap, 0.8)
            assert not full_conformal_keeps(*arguments, high + gap, 0.8)


@pytest.mark.filterwarnings("ignore:the stability bound makes up most")
@pytest.mark.parametrize("model", FIXED, ids=repr)
def test_replace_one_is_a_refit_with_twice_the_bound(model):
    X, y = sample(1, 63, 2)
    fitted = ConformalRegressor(model, method="replace_one").fit(X[:60], y[:60])
    tau = 2 * dense_bounds(fitted.estimator_.stability_bounds(X[60:]), 3)
    for j, ends in enumerate(fitted.predict_interval(X[60:])):
        rows = np.vstack([X[:60], X[60 + j]])
        if getattr(model, "bound", "") == "published":
            norms = np.linalg.norm(rows, axis=1)
            tau[j] = 4 * norms * norms[-1] / (30 / 60 * 61)
        refit = clone(fitted.estimator_).fit(rows, np.append(y[:60], fitted.predict(rows[-1:])))
        predictions = refit.predict(rows)
        radius = stable_radii(y[:60] - predictions[:-1], tau[[j]], 0.9)[0]
        np.testing.assert_allclose(ends, predictions[-1] + [-radius, radius], rtol=1e-5)


@pytest.mark.parametrize("method", ["loo", "replace_one", "full"])
def test_a_users_model_gets_plain_floats_and_a_pilot(method):
    X, y = sample(2, 94, 1)
    frame = pd.DataFrame({"x": np.where(X[:, 0] > 1, np.nan, X[:, 0]), "kind": ["a", "b"] * 47})
    given_y = y[:90].copy()
    fitted = ConformalRegressor(ClippedMean(), method=method).fit(frame[:90], given_y)
    np.testing.assert_array_equal(given_y, y[:90])
    model = fitted.estimator_
    assert isinstance(model, ClippedMean) and model.shape_ == (90, 4)
    scored = fitted._method_.fit.partition.scored
    assert model.limit == np.median(np.abs(np.append(y[:90][~scored], 1)))
    tau = np.full((1, 61), 2 * model.limit / 91)
    radius = stable_radii(y[:90][scored] - model.mean_, tau, 0.9)[0]
    intervals = pickle.loads(pickle.dumps(fitted)).predict_interval(frame[90:])
    slack = 1e-5 if method == "loo" else 6 * tau[0, 0]
    np.testing.assert_allclose(intervals - model.mean_, [[-radius, radius]] * 4, atol=slack)


@pytest.mark.parametrize(
    "model",
    [ClippedMean(), StableBagging(n_estimators=2, max_samples=2, prediction_range=(0, 1))],
    ids=repr,
)
def test_a_category_that_only_scored_rows_have_gets_no_column(model):
    X, y = sample(3, 60, 1)
    frame = pd.DataFrame({"x": X[:, 0], "kind": ["a", "b"] * 30})
    first = ConformalRegressor(model).fit(frame, y)
    frame.loc[np.argmax(first._method_.fit.partition.scored), "kind"] = "rare"
    encoder = ConformalRegressor(model).fit(frame, y)._method_.fit.learner.model._encoder_
    assert encoder.output_names == ["x", "kind=a", "kind=b", "kind=(unseen)"]


def test_a_users_unproven_bound_is_heuristic():
    class Guess(ClippedMean):
        bound_is_proven = False

    X, y = sample(4, 60, 1)
    proven = ConformalRegressor(ClippedMean()).fit(X, y).guarantee_
    assert proven.kind == "finite_sample" and "stability_bounds hold" in str(proven)
    assert ConformalRegressor(Guess()).fit(X, y).guarantee_.kind == "heuristic"


@pytest.mark.parametrize("method", ["loo", "replace_one"])
@pytest.mark.parametrize(
    ("block", "message"),
    [
        (([0], np.ones(60), [1], [1]), "no StabilityBound holds test row 1"),
        (([0, 0], np.ones(60), [1, 1], [1, 1]), "rows holds 0"),
        (([0, 2], np.ones(60), [1, 1], [1, 1]), "rows holds 2"),
        (([0.0, 1.5], np.ones(60), [1, 1], [1, 1]), "whole-number"),
        (([0, 1], np.ones(40), [1, 1], [1, 1]), "train has 40 values"),
        (([0, 1], np.ones(60), [1, -1], [1, 1]), "test holds -1 at position 1"),
        (([0, 1], np.ones(60), [1, 1], [np.nan, 1]), "own holds (?i:nan)"),
        (([0, 1], np.ones(60), [1, 1], 1.0), "own has shape"),
    ],
)
def test_a_malformed_bound_is_an_error(block, message, method):
    class Broken(ClippedMean):
        def stability_bounds(self, X_test):
            return [StabilityBound(*block)]

    X, y = sample(5, 60, 1)
    with pytest.raises(ValueError, match=message):
        ConformalRegressor(Broken(), method=method).fit(X, y).predict_interval(X[:2])


def test_half_a_protocol_is_an_error():
    class Untunable:
        predict = fit = stability_bounds = print

    class Forgetful(ClippedMean):
        def tune(self, X_pilot, y_pilot, *, n_samples):
            pass

    class Tuples(ClippedMean):
        def stability_bounds(self, X_test):
            yield 1, 2, 3, 4

    X, y = sample(6, 60, 1)
    with pytest.raises(ValueError, match="no tune"):
        ConformalRegressor(Untunable()).fit(X, y)
    with pytest.raises(ValueError, match="tune returned None"):
        ConformalRegressor(Forgetful()).fit(X, y)
    with pytest.raises(TypeError, match="gave a tuple"):
        ConformalRegressor(Tuples()).fit(X, y).predict_interval(X)
    with pytest.raises(ValueError, match="'loo' does not work with StableRidge; use 'exact'"):
        ConformalRegressor(StableRidge(), method="loo").fit(X, y)


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        (StableHuber(1e-3, epsilon=1.0, kernel="rbf", length_scale=0.3), "raise alpha"),
        (StableSGD(learning_rate=5.0, epsilon=1.0), "lower learning_rate"),
        (
            StableBagging(n_estimators=9, max_samples=50, prediction_range=(-9, 9)),
            "lower max_samples",
        ),
    ],
)
def test_a_bound_that_makes_up_most_of_the_width_is_reported(model, remedy):
    X, y = sample(7, 65, 2)
    fitted = ConformalRegressor(model, method="loo").fit(X[:60], y[:60])
    with pytest.warns(LeaveoutWarning, match=f"most of the width .* of 5 of 5 .*{remedy}"):
        fitted.predict_interval(X[60:])


@pytest.mark.filterwarnings("ignore:the stability bound makes up most")
@pytest.mark.parametrize("method", ["loo", "replace_one"])
@pytest.mark.parametrize("model", ["huber", "bagging"])
@pytest.mark.parametrize("shift", [1.5 * 2**52, -1.5 * 2**52])
def test_rounded_predictions_lose_no_label(shift, model, method):
    """At this shift, doubles are whole numbers. The unshifted fit shows what must be held."""
    X = np.random.default_rng(0).normal(size=(260, 3))
    y = np.round(X @ [1.0, 0.5, -0.3])

    def intervals(offset):
        bagging = StableBagging(
            n_estimators=8, max_samples=4, prediction_range=(offset - 1, offset + 1)
        )
        chosen = StableHuber(0.01, epsilon=0.6) if model == "huber" else bagging
        fitted = ConformalRegressor(chosen, method=method).fit(X[:200], y[:200] + offset)
        return fitted.predict_interval(X[200:], np.arange(0.5, 0.99, 0.03)) - offset

    plain, shifted = intervals(0.0), intervals(shift)
    assert np.all(shifted[:, 0] <= np.ceil(plain[:, 0]))
    assert np.all(shifted[:, 1] >= np.floor(plain[:, 1]))
    assert np.abs(shifted - plain).max() < 10
