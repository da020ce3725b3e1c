"""Mixtures of pairs under squared error, against the class written out in full."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import sem

from leaveout import LevelSetRegressor, mlsa
from reference import levelset as reference

LOSS = "squared_error"
GRIDS = st.sampled_from(["auto", "auto", [0], [0.5, 1, 1.5, 2], [7, 0.1, 0.3, 1e9]])
SEEDS = st.integers(0, 10**6)


def problem(seed, rows=None, candidates=None):
    random = np.random.default_rng(seed)
    rows = rows or random.choice([1, 2, 3, 31, 33, 70])
    candidates = candidates or random.integers(1, 8)
    y = random.normal(size=rows)
    return y[:, None] + random.normal(size=(rows, candidates)) * (
        0.3 + random.random(candidates)
    ), y


@settings(max_examples=30)
@given(SEEDS, GRIDS)
def test_everything_reported_matches_the_definition(seed, tolerances):
    predictions, y = problem(seed)
    candidates = predictions.shape[1]
    result = mlsa(predictions, y, loss=LOSS, tolerances=tolerances)
    mixing = reference.mixture_weights(candidates)
    grid = reference.mixture_grid(candidates) if tolerances == "auto" else tolerances
    members = predictions @ mixing
    outcomes = reference.loo_outcomes(members, y, LOSS, grid)
    expected = np.array([reference.lower_median(row) for row in outcomes])
    assert_allclose(result.loo_predictions, expected, atol=1e-12)
    assert_allclose(result.loo_error, np.mean((expected - y) ** 2))
    assert_allclose(result.tolerance_errors, np.mean((outcomes - y[:, None]) ** 2, axis=0))
    new = predictions[:5, ::-1]
    assert_allclose(result.predict(new), reference.predict(members, y, new @ mixing, LOSS, grid))

    losses = (members - y[:, None]) ** 2
    assert_allclose(result.tolerances, reference.grid_for(losses, LOSS, grid))
    sets = np.array(reference.level_sets(losses, result.tolerances))
    assert_array_equal(result.mixed_level_sizes, sets.sum(axis=1))
    assert_allclose(result.level_weights, sets @ mixing.T / sets.sum(axis=1, keepdims=True))
    assert_allclose(result.weights, result.level_weights.mean(axis=0))
    if len(y) > 1:
        bound, growth = reference.oracle(losses, LOSS, grid)
        assert_allclose(result.oracle_bound, bound)
        assert_allclose(result.growth, growth)
        assert_allclose(result.loo_standard_error, sem((expected - y) ** 2))

    own = losses[:, :candidates]
    assert (result.n_candidates, result.n_mixtures) == (candidates, mixing.shape[1] - candidates)
    assert_allclose(result.candidate_errors, own.mean(axis=0))
    assert result.best_error == result.candidate_errors.min()
    assert_array_equal(result.level_sizes, np.sum(reference.level_sets(own, result.tolerances), 1))


@settings(max_examples=150)
@given(
    SEEDS,
    GRIDS | st.just("theory"),
    st.floats(-1e100, 1e100) | st.floats(-9, 9) | st.just(1e15),
    st.sampled_from([0, 1, 15]),
)
def test_a_label_never_moves_its_own_prediction_by_a_bit(seed, grid, label, decimals):
    predictions, y = (values.round(decimals) for values in problem(seed))
    options = {"loss": LOSS, "tolerances": grid, "mixtures": True}
    if grid == "theory":
        options["label_range"], label = (-9, 9), np.clip(label, -9, 9)
    row = seed % len(y)
    before = mlsa(predictions, y, **options)
    y[row] = label
    after = mlsa(predictions, y, **options)
    assert after.loo_predictions[row] == before.loo_predictions[row]
    assert before.loo_error <= before.oracle_bound
    assert after.loo_error <= after.oracle_bound


def test_drawn_pairs_ignore_the_labels_and_the_threads():
    predictions, y = problem(0, rows=40, candidates=130)
    before = mlsa(predictions, y, loss=LOSS, n_jobs=1)
    assert before.n_mixtures == 15_000
    assert before.loo_error <= before.oracle_bound
    threaded = mlsa(predictions, y, loss=LOSS, n_jobs=2)
    assert_array_equal(threaded.loo_predictions, before.loo_predictions)
    without = mlsa(predictions[:-1], y[:-1], loss=LOSS)
    assert_allclose(without.predict(predictions[-1:]), before.loo_predictions[-1:])
    y[35] = 1e15
    assert mlsa(predictions, y, loss=LOSS).loo_predictions[35] == before.loo_predictions[35]


def test_the_theory_grid_is_that_of_the_whole_class():
    predictions, y = problem(0, rows=30, candidates=4)
    options = {"loss": LOSS, "tolerances": "theory", "label_range": (0, 1)}
    mixed = mlsa(predictions, y.clip(0, 1), mixtures=True, **options)
    listed = mlsa(predictions @ reference.mixture_weights(4), y.clip(0, 1), **options)
    assert (mixed.n_mixtures, listed.n_mixtures) == (18, 0)
    assert_allclose(mixed.tolerances, listed.tolerances)
    assert_allclose(mixed.loo_predictions, listed.loo_predictions)


def test_the_default_mixes_only_where_that_is_cheap():
    predictions, y = problem(0, rows=6667, candidates=101)
    assert mlsa(predictions, y, loss=LOSS).n_mixtures == 0
    assert mlsa(predictions[:9], y[:9], loss=LOSS).n_mixtures == 15_000
    assert mlsa(predictions[:9], y[:9], loss="absolute_error").n_mixtures == 0


def test_errors_that_cancel_are_found_and_unused_hypotheses_are_not_asked():
    X = np.random.default_rng(0).normal(size=(50, 2))
    asked = []

    def poor(X):
        asked.append(len(X))
        return X[:, 0] + 9

    hypotheses = [lambda X: X[:, 0] + X[:, 1], poor, lambda X: X[:, 0] - 3 * X[:, 1]]
    model = LevelSetRegressor(hypotheses).fit(X, X[:, 0])
    assert_array_equal(model.weights_, [0.75, 0, 0.25])
    assert_allclose(model.predict(X[:7]), X[:7, 0])
    assert asked == [50]
    assert model.loo_error_ < 1e-20 < 0.5 < model.best_error_
    assert model.set_params(mixtures=False).fit(X, X[:, 0]).loo_error_ > 0.5


def test_the_standard_error_survives_the_extremes():
    predictions, y = problem(0, rows=20, candidates=3)
    usual = mlsa(predictions, y, loss=LOSS).loo_standard_error
    for unit in (1e-99, 1e99):
        scaled = mlsa(predictions * unit, y * unit, loss=LOSS)
        assert_allclose(scaled.loo_standard_error, usual * unit**2)
    assert mlsa(predictions[:1], y[:1], loss=LOSS).loo_standard_error == np.inf


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mixtures": "yes"}, "mixtures='yes' must be 'auto', True or False"),
        ({"mixtures": 1}, "mixtures=1 must be"),
        ({"mixtures": True, "loss": "zero_one"}, "needs loss='squared_error', not 'zero_one'"),
        ({"mixtures": True, "loss": "absolute_error"}, "needs loss='squared_error'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        mlsa([[0, 1]], [0], **{"loss": LOSS} | options)
