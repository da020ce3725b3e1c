"""The Huber fit against an independent solver, and its bounds against refitting."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel

from leaveout import ConformalRegressor, LeaveoutWarning, StableHuber, _core, coverage, mean_width
from reference.stable import dense_bounds, huber_predictions, largest_share_of_bound, sample


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize(("alpha", "epsilon"), [(0.05, 0.3), (3.0, 1.0), (1.0, 0.02)])
def test_fit_matches_an_independent_solver(kernel, fit_intercept, alpha, epsilon):
    X, y = sample(0, 41, 3)
    gram = {"linear": X @ X.T, "rbf": rbf_kernel(X, gamma=0.5), "poly": (1 + X @ X.T) ** 3}[kernel]
    options = {"kernel": kernel, "length_scale": 1.0, "fit_intercept": fit_intercept}
    model = StableHuber(alpha, epsilon=epsilon, **options).fit(X, y)
    expected = huber_predictions(gram, y, alpha, epsilon, fit_intercept)
    np.testing.assert_allclose(model.predict(X), expected, atol=2e-5)
    if kernel == "linear":
        np.testing.assert_allclose(X @ model.coef_ + model.intercept_, expected, atol=2e-5)


@settings(max_examples=80)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([1, 2, 5, 20, 60]),
    cols=st.integers(1, 7),
    alpha=st.sampled_from([1e-3, 0.1, 1.0, 50.0]),
    epsilon=st.sampled_from([0.01, 0.5, 2.0, 100.0]),
    kernel=st.sampled_from(["linear", "linear", "rbf", "matern", "poly"]),
    form=st.sampled_from([("curvature", True), ("curvature", False), ("published", False)]),
    tied=st.booleans(),
)
def test_no_label_moves_the_fit_beyond_its_bound(
    seed, rows, cols, alpha, epsilon, kernel, form, tied
):
    X, y = sample(seed, rows + 3, cols)
    if tied:
        X, y = np.round(X / 2), np.round(y)
    X[-1] *= 6
    model = StableHuber(alpha, epsilon=epsilon, kernel=kernel, length_scale=2.0, degree=2)
    model.set_params(bound=form[0], fit_intercept=form[1], n_jobs=1)
    assert largest_share_of_bound(model, X[:rows], y[:rows], X[rows:]) <= 1


@pytest.mark.parametrize("n_samples", [150, 5000], ids=["exact", "landmarks"])
def test_the_bound_of_a_tuned_kernel_holds(n_samples):
    X, y = sample(1, 153, 2)
    model = StableHuber(kernel="auto", n_jobs=1).tune(X[:50], y[:50], n_samples=n_samples)
    assert 0.3 < largest_share_of_bound(model, X[:150], y[:150], X[150:]) <= 1


def test_a_fit_on_many_rows_is_a_minimum():
    X, y = sample(7, 30_000, 4)
    model = StableHuber(2.0, epsilon=0.3).fit(X, y)
    forces = np.clip(y - model.predict(X), -0.3, 0.3)
    np.testing.assert_allclose([*(X.T @ forces - 2 * model.coef_), forces.sum()], 0, atol=1e-4)


def test_the_curvature_bound_is_nearly_reached():
    X, y = sample(2, 1003, 3)
    model = StableHuber(0.01, epsilon=1.0)
    assert 0.9 < largest_share_of_bound(model, X[:1000], y[:1000], X[1000:]) <= 1


@pytest.mark.parametrize("form", [("curvature", True), ("curvature", False), ("published", False)])
def test_a_solver_that_stops_early_says_so_and_keeps_a_true_bound(form):
    X, y = sample(3, 403, 3)
    y = 30 * y
    exact = StableHuber(5.0, epsilon=0.5, bound=form[0], fit_intercept=form[1])
    early = clone(exact).set_params(max_iter=1)
    with pytest.warns(LeaveoutWarning, match="did not converge in max_iter=1"):
        assert largest_share_of_bound(early, X[:400], y[:400], X[400:], exact) <= 1
    # Without the solver's error, the bound would have been broken.
    gap = np.abs(early.predict(X[400:]) - exact.fit(X[:400], y[:400]).predict(X[400:]))
    if form[0] == "curvature":
        assert np.any(gap > dense_bounds(exact.stability_bounds(X[400:]), 3)[:, -1])


def test_the_published_bound_is_the_papers_formula():
    X, y = sample(4, 53, 4)
    model = StableHuber(100.0, epsilon=0.7, bound="published", fit_intercept=False)
    tau = dense_bounds(model.fit(X[:50], y[:50]).stability_bounds(X[50:]), 3)
    norms = np.linalg.norm(X, axis=1)
    pulls = 2 * 0.7 * (norms[50:] + norms[:50].mean()) / (2.0 * 51)
    np.testing.assert_allclose(tau[:, :-1], np.outer(pulls, norms[:50]), rtol=1e-5)
    np.testing.assert_allclose(tau[:, -1], pulls * norms[50:], rtol=1e-5)


@pytest.mark.parametrize("kernel", ["linear", "matern"])
def test_a_bound_does_not_depend_on_the_rest_of_its_batch(kernel):
    X, y = sample(5, 140, 3)
    X[100:] *= np.geomspace(0.1, 1000, 40)[:, None]
    model = StableHuber(0.5, epsilon=1.0, kernel=kernel, length_scale=2.0).fit(X[:100], y[:100])
    assert len(list(model.stability_bounds(X[100:]))) > 1
    alone = [dense_bounds(model.stability_bounds(row[None]), 1)[0] for row in X[100:]]
    np.testing.assert_array_equal(dense_bounds(model.stability_bounds(X[100:]), 40), alone)


def test_the_curvature_bound_rescues_a_light_penalty():
    X, y = sample(6, 1300, 5)
    widths = {}
    for bound in ("curvature", "published"):
        model = StableHuber(0.5, epsilon=1.0, bound=bound, fit_intercept=False)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            intervals = (
                ConformalRegressor(model, method="loo")
                .fit(X[:300], y[:300])
                .predict_interval(X[300:])
            )
        assert ['use bound="curvature"' in str(w.message) for w in caught] == [True] * (
            bound == "published"
        )
        assert coverage(y[300:], intervals) > 0.86
        widths[bound] = mean_width(intervals)
    assert widths["curvature"] < widths["published"] / 5


@pytest.mark.filterwarnings("ignore:the Huber solver did not converge")
@pytest.mark.parametrize(
    ("rows", "kernel", "max_iter"), [(12_500, "linear", 1), (12_500, "linear", 200), (40, "rbf", 1)]
)
def test_a_refit_ignores_the_order_of_its_rows_wherever_the_solver_stops(rows, kernel, max_iter):
    X, y = sample(0, rows, 3)
    y = (y > 0).astype(float)
    model = StableHuber(1.0, epsilon=0.05, kernel=kernel, length_scale=2.0, max_iter=max_iter)
    model.fit(X[:-1], y[:-1])
    order, run = np.random.default_rng(0).permutation(rows), _core.Execution(1, None)
    straight = model._refit(model._encode(X), y, run)
    shuffled = model._refit(model._encode(X[order]), y[order], run)
    np.testing.assert_allclose(shuffled, straight[order], rtol=0, atol=1e-13)
