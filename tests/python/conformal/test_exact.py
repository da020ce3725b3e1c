"""End points of the exact method against refitting by brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from leaveout import ConformalRegressor, StableRidge
from leaveout._core import conformal as _engine
from leaveout._running import engine
from reference import ridge as reference


def assert_same_ends(actual, expected):
    width = expected[:, 1:] - expected[:, :1]
    np.testing.assert_array_less(np.abs(actual - expected) / width, 1e-6)


def make_data(kind, n=40, d=4, m=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + m, {"wide": 60, "wide_and_large": 60, "very_wide": 600}.get(kind, d)))
    y = X[:, 0] + rng.normal(size=n + m)
    if kind == "ties":
        X, y = np.round(X / 2), np.round(y / 2)
    elif kind == "heavy":
        X = rng.standard_cauchy(X.shape) ** 3
    elif kind == "wild_row":
        X[3] *= 1e7
    elif kind == "wild_cell":
        X[3, 1] = 1e9
    elif kind == "wide_and_large":
        X *= 1e4
    elif kind == "twin_columns":
        X[:, 1] = X[:, 0] = 1e6 * X[:, 0]
    return X[:n], y[:n], X[n:]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    "kind",
    [
        "plain",
        "ties",
        "heavy",
        "wild_row",
        "wild_cell",
        "twin_columns",
        "wide",
        "wide_and_large",
        "very_wide",
    ],
)
def test_linear(kind, intercept):
    X, y, X_test = make_data(kind)
    model = ConformalRegressor(StableRidge(0.7, fit_intercept=intercept)).fit(X, y)
    expected = reference.intervals(X, y, X_test, 0.9, 0.7, intercept)
    assert_same_ends(model.predict_interval(X_test), expected)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("kind", ["plain", "ties", "wide"])
@pytest.mark.parametrize("kernel", ["rbf", "matern", "poly"])
def test_kernels(kernel, kind, intercept):
    X, y, X_test = make_data(kind)
    shape = {"kernel": kernel, "length_scale": np.linspace(2, 5, X.shape[1]), "degree": 2}
    model = ConformalRegressor(StableRidge(0.1, fit_intercept=intercept, **shape)).fit(X, y)
    expected = reference.intervals(X, y, X_test, 0.8, 0.1, intercept, **shape)
    assert_same_ends(model.predict_interval(X_test, 0.8), expected)


@given(
    seed=st.integers(0, 10**6),
    n=st.integers(4, 70),
    d=st.integers(1, 12),
    log_alpha=st.floats(-3, 3),
    level=st.sampled_from([0.1, 0.5, 0.75, 0.8]),
    kernel=st.sampled_from(["linear", "rbf"]),
)
def test_any_shape(seed, n, d, log_alpha, level, kernel):
    X, y, X_test = make_data("plain", n, d, 2, seed)
    model = ConformalRegressor(StableRidge(10**log_alpha, kernel=kernel, length_scale=1.0))
    expected = reference.intervals(X, y, X_test, level, 10**log_alpha, kernel=kernel)
    assert_same_ends(model.fit(X, y).predict_interval(X_test, level), expected)


@pytest.mark.parametrize("form", ["linear", "kernel", "landmarks"])
def test_noise_scales_pilot_and_landmarks(form):
    X, y, X_test = make_data("plain", n=60)
    scales = np.random.default_rng(1).uniform(0.3, 3, 65)
    shape = {"length_scale": 2.0, "rough": 0.1}
    fields = {"alpha": 0.2, "kernel": {}}
    if form != "linear":
        fields["kernel"] |= {
            "type": "matern",
            "length_scales": [2.0],
            "linear_weight": 0.3,
            "rough_weight": 0.1,
        }
    if form == "landmarks":
        fields["kernel"]["landmarks"] = X[:15]

    def kernel(rows):
        if form == "kernel":
            return reference.kernel_matrix(rows, rows, "matern", linear=0.3, **shape)
        cross = reference.kernel_matrix(rows, X[:15], "matern", **shape)
        return cross @ np.linalg.solve(cross[:15], cross.T) + 0.3 * rows @ rows.T

    strata = np.where(np.arange(60) < 15, -1, 0)
    with engine() as run:
        fit = _engine.fit_ridge(X, y, fields, scales[:60], run)
        request = {"training_strata": strata, "test_noise_scales": scales[60:]}
        actual = fit.predict_interval(X_test, request, run)
    expected = reference.intervals(
        X,
        y,
        X_test,
        0.9,
        0.2,
        True,
        "linear" if form == "linear" else kernel,
        scales,
        np.arange(15, 60),
    )
    assert_same_ends(actual, expected)


@pytest.mark.parametrize("kind", ["plain", "ties", "student"])
@pytest.mark.parametrize("d", [1, 3, 40])
def test_pruning_changes_nothing(kind, d):
    X, y, X_test = make_data(kind, n=3000, d=d, m=200)
    if kind == "student":
        X_test = X_test * np.geomspace(0.01, 1000, 200)[:, None]
        X = X / np.sqrt(np.random.default_rng(1).chisquare(1.5, (3000, 1)))
    levels = [0.5, 0.9, 0.999]
    actual = ConformalRegressor(StableRidge(1.0)).fit(X, y).predict_interval(X_test, levels)
    for k, level in enumerate(levels):
        assert_same_ends(actual[:, :, k], reference.closed_form(X, y, X_test, level, 1.0))


def test_an_interval_does_not_depend_on_its_batch():
    X, y, X_test = make_data("plain", n=2000, m=20_000)
    model = ConformalRegressor(StableRidge(1.0)).fit(X, y)
    together = model.predict_interval(X_test)
    np.testing.assert_array_equal(model.predict_interval(X_test[::-1])[::-1], together)
    np.testing.assert_array_equal(model.predict_interval(X_test[-1:]), together[-1:])


@pytest.mark.parametrize("kind", ["plain", "very_wide"])
def test_alpha_means_what_it_does_in_scikit_learn(kind):
    X, y, X_test = make_data(kind)
    ours, theirs = StableRidge(3.0).fit(X + 5, y), Ridge(3.0).fit(X + 5, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-10)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)
    ours = StableRidge(0.5, kernel="rbf", length_scale=10.0, fit_intercept=False).fit(X, y)
    theirs = KernelRidge(alpha=0.5, kernel="rbf", gamma=0.005).fit(X, y)
    np.testing.assert_allclose(ours.predict(X_test), theirs.predict(X_test), atol=1e-10)


def test_tuned_coefficients_are_in_the_columns_own_units():
    X, y, X_test = make_data("plain")
    model = StableRidge().fit(100 * X + 7, y)
    np.testing.assert_allclose(X_test @ model.coef_ + model.intercept_, model.predict(X_test))
