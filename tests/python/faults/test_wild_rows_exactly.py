"""The guarantees hold exactly when some rows are far, and so have less weight or none."""

import pickle
import warnings

import numpy as np
import pytest
from sklearn.base import clone

from leaveout import (
    ConformalRegressor,
    ConformalSelector,
    LeaveoutWarning,
    StableHuber,
    StableMLP,
    StableRidge,
    StableSGD,
)
from reference import ridge, stable


def sample(rows, cols=3, seed=0):
    """Every third row lies further out than the one before, and half of those have wild labels."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, cols))
    X[::3, 0] = np.geomspace(12, 1e5, len(X[::3])) * rng.choice([-1, 1], len(X[::3]))
    y = X[:, 0] + rng.normal(size=rows)
    y[::6] = rng.normal(size=len(y[::6]))
    return X, y


def tuned(model, cols=3):
    rng = np.random.default_rng(9)
    X = rng.normal(size=(40, cols))
    return model.tune(X, X[:, 0] + rng.normal(size=40), n_samples=30)


def scaled_rows_and_scales(model, X):
    scaling = model.tuning.learned["scaling"]
    reaches = np.maximum(np.max(np.abs(X - scaling["fill"]) / scaling["reach"], axis=1), 1)
    assert np.count_nonzero(reaches > 1) > 5
    scaled = np.clip(
        (X - scaling["center"]) / scaling["scale"], -scaling["limit"], scaling["limit"]
    )
    return scaled, reaches * np.minimum(reaches, 1000)


@pytest.fixture(autouse=True)
def _allow_wide_intervals():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LeaveoutWarning)
        yield


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("kernel", "cols"), [("linear", 3), ("linear", 600), ("poly", 3)])
def test_ridge_intervals_are_those_of_refitting(kernel, cols, intercept):
    model = tuned(StableRidge(kernel=kernel, degree=2, fit_intercept=intercept), cols)
    X, y = sample(39, cols)
    test = np.arange(39) % 4 == 0
    X, y = np.vstack([X[~test], X[test]]), y[~test]
    scaled, scales = scaled_rows_and_scales(model, X)
    shape = {"length_scale": model.length_scale, "degree": 2} if kernel == "poly" else {}
    expected = ridge.intervals(
        scaled[:29], y, scaled[29:], 0.8, model.alpha, intercept, kernel, scales, **shape
    )
    fitted = pickle.loads(pickle.dumps(ConformalRegressor(model).fit(X[:29], y)))
    errors = np.abs(fitted.predict_interval(X[29:], 0.8) - expected)
    assert np.all(errors < 1e-5 * np.diff(expected))


def test_ridge_p_values_are_those_of_refitting():
    model = tuned(StableRidge())
    X, y = sample(90)
    test = np.arange(90) % 2 == 0
    wanted = (y[~test] > 0.5).astype(float)
    expected = []
    for row in X[test]:
        rows = np.vstack([X[~test], row])
        scores = clone(model).fit(rows, np.append(wanted, 0)).predict(rows)
        expected.append((1 + np.sum(scores[:-1][wanted == 0] >= scores[-1])) / 46)
    selector = ConformalSelector(model, method="loo").fit(X[~test], wanted)
    np.testing.assert_allclose(selector.p_values(X[test]), expected)


@pytest.mark.parametrize(
    "model",
    [
        StableHuber(),
        StableHuber(kernel="auto"),
        StableHuber(bound="published", fit_intercept=False),
        StableSGD(),
        StableSGD(learning_rate=0.05),
        StableMLP(3, bound="proven", epochs=2),
    ],
)
def test_bounds_hold_against_refits(model):
    X, y = sample(39)
    test = np.arange(39) % 4 == 0
    share = stable.largest_share_of_bound(tuned(model), X[~test], y[~test], X[test])
    assert 0 < share <= 1 + 1e-6


@pytest.mark.parametrize("method", ["exact", "loo"])
def test_huber_gives_no_bound_if_every_row_is_far(method):
    X, y = sample(30)
    model = ConformalRegressor(tuned(StableHuber()), method=method).fit(X + 1e6, y)
    assert np.isfinite(model.predict(X)).all()
    assert np.isinf(model.predict_interval(X)).all()


@pytest.mark.parametrize(
    ("estimator", "adaptive"),
    [(None, False), (None, True), (StableRidge(), False), (StableHuber(), False)],
)
def test_enough_rows_are_covered_when_each_is_the_test_row_in_turn(estimator, adaptive):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(46, 3))
    y = X[:, 0] + rng.normal(size=46)
    method = "loo" if isinstance(estimator, StableHuber) else "exact"
    model = ConformalRegressor(estimator, method=method, adaptive=adaptive).fit(X[:45], y[:45])
    scored = np.append(np.flatnonzero(model._method_.fit.partition.scored), 45)
    X[scored[:4], 0] = [40, -60, 1e5, 99999999]
    y[scored[:2]] = [40, -60]
    y[scored[5]] = 9999
    X[np.setdiff1d(np.arange(45), scored)[0]] = 999
    covered = 0
    for row in scored:
        order = np.arange(46)
        order[[row, 45]] = 45, row
        model.fit(X[order[:45]], y[order[:45]])
        lower, upper = model.predict_interval(X[[row]], 0.8)[0]
        covered += lower <= y[row] <= upper
    needed = ridge.rank(len(scored) - 1, 0.8)
    assert needed <= covered <= needed + (4 if method == "loo" else 0)


def test_transductive_p_values_are_uniform_when_each_null_is_the_test_row_in_turn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3))
    wanted = X[:, 0] + rng.normal(size=60) > 0
    nulls = np.flatnonzero(~wanted)
    X[nulls[:2], 0] = [999, -1e6]
    p_values = []
    for row in nulls:
        selector = ConformalSelector(method="transductive")
        selector.fit(np.delete(X, row, axis=0), np.delete(wanted, row))
        p_values.append(selector.p_values(X[[row]])[0])
    np.testing.assert_allclose(np.sort(p_values), np.arange(1, len(nulls) + 1) / 60)


@pytest.mark.parametrize("seed", range(30))
def test_equal_far_rows_tie_in_p_values(seed):
    """Of equal null rows, the one under test is no more unusual than the others."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(121, 4))
    y = X[:, 0] + rng.normal(size=121)
    X[-20:], y[-20:] = [99999999, 0, 0, 0], -1
    selector = ConformalSelector(tuned(StableRidge(), 4), method="loo", correction="by")
    assert selector.fit(X[:-1], y[:-1]).p_values(X[-1:])[0] >= 20 / 121 - 1e-12
