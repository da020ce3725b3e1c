"""Sampled level sets against quadrature, and their Monte Carlo error."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss

from leaveout import LeaveoutWarning, LevelSetLogistic
from reference.levelset import logistic_by_quadrature
from support import assert_interruptible


def problem(seed, rows, columns, signal=2.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)) + 0.3
    y = (signal * X[:, 0] + random.logistic(size=rows) > 0).astype(int)
    y[np.argsort(X[:, 0])[[0, 1, -2, -1]]] = 0, 0, 1, 1
    return X, y


@pytest.mark.parametrize(
    ("columns", "intercept", "radius", "signal", "grid"),
    [
        (1, False, 10, 2, "auto"),
        (1, True, 10, 2, "auto"),
        (2, False, 6, 1, "auto"),
        (1, True, 0.7, 2, "auto"),
        (1, True, 10, 99, "auto"),
        (1, True, 3, 2, "theory"),
        (1, True, 5, 2, [0.5]),
        (1, True, 10, 2, [4, 8, 16]),
    ],
)
def test_predictions_match_quadrature(columns, intercept, radius, signal, grid):
    X, y = problem(0, 24, columns, signal)
    y[X[:, 0].argmax()] = signal > 50
    model = LevelSetLogistic(radius=radius, fit_intercept=intercept, tolerances=grid, n_draws=2**15)
    model.fit(X, y)
    if intercept:
        Z = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(24)])
    else:
        Z = X / np.sqrt(np.mean(X**2, axis=0))
    d, spread = Z.shape[1], radius * np.linalg.norm(Z, axis=1).max()
    named = {
        "auto": np.arange(1, 33) * (d + 2) / 32,
        "theory": spread * np.arange(2 * d + 1, 4 * d + 2),
    }
    assert_allclose(model.tolerances_, named.get(str(grid), grid))
    left_out, new, least = logistic_by_quadrature(
        Z, y, Z, radius, model.tolerances_, 20001 if d == 1 else 301
    )
    assert model.monte_carlo_errors_.max() < 0.01
    assert np.all(
        abs(model.loo_probabilities_[:, 1] - left_out) < 4 * model.monte_carlo_errors_ + 1e-3
    )
    assert_allclose(model.predict_proba(X)[:, 1], new, atol=0.01)
    assert least - 0.05 < 24 * model.best_error_ <= least + 1e-9
    assert model.loo_error_ <= model.oracle_bound_


def test_six_dimensions_match_rejection_sampling():
    X, y = problem(0, 16, 6)
    Z = X / np.sqrt(np.mean(X**2, axis=0))
    random = np.random.default_rng(0)
    thetas = random.normal(size=(200_000, 6))
    thetas *= 3 * random.random((200_000, 1)) ** (1 / 6) / np.linalg.norm(thetas, axis=1)[:, None]
    model = LevelSetLogistic(radius=3, fit_intercept=False, tolerances=[4], n_draws=2**15).fit(X, y)
    losses = np.logaddexp(0, -(2 * y - 1) * (thetas @ Z.T)).sum(axis=1)
    inside = thetas[losses <= 16 * model.best_error_ + 4]
    assert len(inside) > 5000
    assert_allclose(model.predict_proba(X)[:, 1], expit(Z @ inside.T).mean(axis=1), atol=0.01)


def test_one_sample_for_the_whole_grid_matches_one_for_each_tolerance():
    X, y = problem(0, 60, 12)
    model = LevelSetLogistic(n_draws=2**15).fit(X, y)
    # With one seed for all, their errors would move together and the median would keep them.
    apart = [
        LevelSetLogistic(tolerances=[tolerance], n_draws=4096, random_state=seed).fit(X, y)
        for seed, tolerance in enumerate(model.tolerances_)
    ]
    medians = np.sort([fit.loo_probabilities_[:, 1] for fit in apart], axis=0)[15]
    gaps = abs(model.loo_probabilities_[:, 1] - medians)
    errors = np.hypot(model.monte_carlo_errors_, apart[15].monte_carlo_errors_)
    assert gaps.mean() < errors.mean() < 0.015
    assert np.all(gaps < 4 * errors + 1e-3)


def test_the_oracle_bound_follows_its_formula():
    X, y = problem(0, 200, 1)
    model = LevelSetLogistic(radius=1, fit_intercept=False, tolerances="theory").fit(X, y)
    spread = np.abs(X).max() / np.sqrt(np.mean(X**2))
    bounds = [(k + 1) / (k - 1) * (model.best_error_ + (k + 1) * spread / 200) for k in (3, 4, 5)]
    assert_allclose(model.oracle_bound_, min(sum(bounds) / 2, sum(bounds) - max(bounds)))
    assert LevelSetLogistic().fit(X, y).oracle_bound_ == np.inf


def test_the_monte_carlo_error_is_the_scatter_between_seeds():
    X, y = problem(0, 60, 4)
    fits = [LevelSetLogistic(n_draws=2048, random_state=seed).fit(X, y) for seed in range(40)]
    scatter = np.std([fit.loo_probabilities_[:, 1] for fit in fits], axis=0)
    reported = np.mean([fit.monte_carlo_errors_ for fit in fits], axis=0)
    assert 0.8 < np.median(scatter / reported) < 1.25
    total = np.mean([fit.loo_monte_carlo_error_ for fit in fits])
    assert 0.6 < np.std([fit.loo_error_ for fit in fits]) / total < 1.5


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(8, 80), st.integers(1, 6), st.sampled_from([1, 4, 99]))
def test_a_label_moves_its_own_prediction_only_by_monte_carlo_error(seed, rows, columns, signal):
    X, y = problem(seed, rows, columns, signal)
    before = LevelSetLogistic().fit(X, y)
    # The outermost row has the most influence.
    for row in [np.linalg.norm(X, axis=1).argmax(), seed % rows]:
        after = LevelSetLogistic().fit(X, y ^ (np.arange(rows) == row))
        moved = after.loo_probabilities_[row, 1] - before.loo_probabilities_[row, 1]
        error = np.hypot(after.monte_carlo_errors_[row], before.monte_carlo_errors_[row])
        assert abs(moved) < 5 * error + 1e-3


def test_breast_cancer_gets_neither_a_leaked_nor_a_poor_loss():
    X, y = load_breast_cancer(return_X_y=True)
    model = LevelSetLogistic().fit(X, y)
    assert 0.07 < model.loo_error_ < 0.085
    assert_allclose(model.loo_error_, log_loss(y, model.loo_probabilities_))
    assert 0 < len(model.resampled_rows_) < 60
    assert model.effective_sizes_.min() >= 100
    assert model.guarantee_.kind == "heuristic"


@pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
@settings(max_examples=20)
@given(
    st.integers(4, 12),
    st.integers(1, 16),
    st.sampled_from([1e-3, 1, 1e4]),
    st.sampled_from([0, 1e-320, 1, 1e307]),
    st.sampled_from(["auto", "theory", [1e-3], [1e100]]),
    st.booleans(),
)
def test_extreme_problems_get_probabilities(rows, columns, radius, unit, grid, intercept):
    X, y = problem(0, rows, columns)
    model = LevelSetLogistic(radius=radius, fit_intercept=intercept, tolerances=grid, n_draws=1024)
    model.fit(X * unit, y)
    for probabilities in [model.loo_probabilities_, model.predict_proba(X * 1e307)]:
        assert np.all((probabilities >= 0) & (probabilities <= 1))
    assert np.isfinite([model.loo_error_, model.loo_monte_carlo_error_]).all()


def test_offsets_units_and_constant_columns_change_nothing():
    X, y = problem(0, 50, 2)
    expected = LevelSetLogistic().fit(X, y).loo_probabilities_
    padded = LevelSetLogistic().fit(np.column_stack([X, np.full(50, 0.1)]), y)
    assert_array_equal(padded.loo_probabilities_, expected)
    assert_allclose(LevelSetLogistic().fit(X * 7 + 1e9, y).loo_probabilities_, expected, atol=0.03)


def test_tolerances_too_far_apart_to_sample_get_a_warning():
    with pytest.warns(LeaveoutWarning, match="effective draws"):
        LevelSetLogistic(tolerances=[0.01, 30], n_draws=1024).fit(*problem(0, 12, 3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 0}, "radius=0"),
        ({"radius": 1e9}, "radius=1000000000 must be from"),
        ({"n_draws": 10}, "n_draws=10 must.*from 1,024"),
        ({"n_draws": 10**12}, "to 16,777,216"),
        ({"tolerances": [0]}, "tolerances contains 0"),
        ({"fit_intercept": "yes"}, "fit_intercept='yes'"),
        ({"random_state": -1}, "random_state=-1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        LevelSetLogistic(**options).fit(*problem(0, 9, 1))


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match="columns of X=1001 is above the limit of 1000"):
        LevelSetLogistic().fit(*problem(0, 9, 1001))


def test_sampling_can_be_interrupted():
    X, y = problem(0, 500, 3)
    assert_interruptible(lambda: LevelSetLogistic(n_draws=2**22, n_jobs=2).fit(X, y))
