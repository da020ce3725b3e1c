"""Stumps, intervals and pairs against their listed matrices."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from leaveout import LeaveoutWarning, LevelSetClassifier, mlsa
from reference.levelset import list_rules
from support import assert_interruptible

pytestmark = pytest.mark.filterwarnings("ignore:.*hold every rule")
NAMES = st.sampled_from(["stumps", "intervals", "pairs"])
GRIDS = st.sampled_from(["auto", "theory", [0], [0, 1, 2], [1.5, 4, 4, 9, 1e9]])


def problem(seed, rows, columns, decimals):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)).round(decimals)
    y = (np.abs(X[:, 0]) + X[:, -1] + random.normal(size=rows) > 0.7).astype(int)
    y[:4] = 0, 1, 0, 1
    return X, y


def assert_matches_listed(X, y, name, grid, new):
    model = LevelSetClassifier(name, tolerances=grid).fit(X, y)
    listed = mlsa(list_rules(X, X, name), y, loss="zero_one", tolerances=grid)
    for field in ["loo_predictions", "n_candidates", "level_sizes", "tolerance_errors", "growth"]:
        assert_array_equal(getattr(model, f"{field}_"), getattr(listed, field))
    assert_allclose(
        [model.oracle_bound_, model.best_error_], [listed.oracle_bound, listed.best_error]
    )
    assert_array_equal(model.predict(new), listed.predict(list_rules(X, new, name)))


@settings(max_examples=60)
@given(NAMES, GRIDS, st.integers(0, 999), st.integers(4, 60), st.integers(1, 3), st.integers(-1, 2))
def test_a_class_equals_its_listed_matrix(name, grid, seed, rows, columns, decimals):
    X, y = problem(seed, rows, columns, decimals)
    # Midpoints of neighbouring rows often fall exactly on a cut.
    assert_matches_listed(X, y, name, grid, np.vstack([(X[1:] + X[:-1]) / 2, 3 * X]))


@pytest.mark.parametrize(
    ("name", "rows", "columns", "decimals"),
    [
        ("stumps", 2500, 2, 3),
        ("intervals", 400, 1, 2),
        ("intervals", 4500, 2, 1),
        ("pairs", 8300, 3, 0),
    ],
)
def test_quantile_cuts_and_several_batches_equal_the_listed_matrix(name, rows, columns, decimals):
    X, y = problem(0, rows, columns, decimals)
    assert_matches_listed(X, y, name, "auto", X[:50] + 0.01)


@pytest.mark.parametrize("offset", [0, 1e9, -1e15])
def test_values_that_share_their_leading_bits_are_sorted(offset):
    X, y = problem(0, 1500, 1, 5)
    assert_matches_listed(X * 16 + offset, y, "stumps", "auto", X[:9] * 16 + offset)


def test_only_the_order_of_values_matters_however_extreme():
    tiny, vast = np.finfo(float).smallest_subnormal, np.finfo(float).max
    values = np.array([-vast, -1e308, -tiny, 0, tiny, 2 * tiny, 1, np.nextafter(1, 2), 1e308, vast])
    random = np.random.default_rng(0)
    ranks = random.integers(0, 10, (1200, 2))
    y = ranks[:, 0] + random.normal(size=1200) > 3
    X = np.where((ranks == 3) & (random.random(ranks.shape) < 0.5), -0.0, values[ranks])
    for name in ["stumps", "intervals", "pairs"]:
        model, expected = LevelSetClassifier(name).fit(X, y), LevelSetClassifier(name).fit(ranks, y)
        assert_array_equal(model.tolerance_errors_, expected.tolerance_errors_)
        assert_array_equal(model.predict(X), expected.predict(ranks))


@settings(max_examples=100)
@given(NAMES, GRIDS, st.integers(0, 999), st.integers(4, 150), st.integers(1, 3))
def test_a_label_never_moves_its_own_prediction(name, grid, seed, rows, columns):
    X, y = problem(seed, rows, columns, 1)
    model = LevelSetClassifier(name, tolerances=grid)
    before = model.fit(X, y).loo_predictions_
    assert model.loo_error_ <= model.oracle_bound_
    y[seed % rows] ^= 1
    assert model.fit(X, y).loo_predictions_[seed % rows] == before[seed % rows]


@pytest.mark.parametrize("name", ["stumps", "intervals", "pairs"])
def test_threads_agree_whether_they_share_batches_or_take_their_own(name):
    X, y = problem(0, 42_000, 3, 1)
    first, *others = [LevelSetClassifier(name, n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2, 16)]
    for other in others:
        assert_array_equal(other.loo_predictions_, first.loo_predictions_)
        assert_array_equal(other.tolerance_errors_, first.tolerance_errors_)
        assert_array_equal(other.level_sizes_, first.level_sizes_)


def test_each_class_learns_what_the_smaller_ones_cannot():
    X = np.random.default_rng(0).uniform(-1, 1, (3000, 2))
    for y, able, unable in [
        (np.abs(X[:, 0]) < 0.5, "intervals", "stumps"),
        ((X[:, 0] > -0.4) & (X[:, 1] < 0.4), "pairs", "intervals"),
    ]:
        assert LevelSetClassifier(able).fit(X, y).loo_error_ < 0.03
        assert LevelSetClassifier(unable).fit(X, y).loo_error_ > 0.15


def test_too_few_rows_for_the_grid_get_a_warning():
    with pytest.warns(LeaveoutWarning, match="smaller tolerances"):
        LevelSetClassifier(tolerances="theory").fit(*problem(0, 12, 2, 2))


def test_too_many_pairs_are_refused():
    with pytest.raises(ValueError, match=r"limit of 100000000000 rules.*stumps"):
        LevelSetClassifier("pairs").fit(*problem(0, 300, 700, 5))


def test_a_long_fit_can_be_interrupted_and_leaves_the_model_as_it_was():
    X, y = problem(0, 300, 200, 5)
    model = LevelSetClassifier("pairs", tolerances="theory").fit(X[:, :1], y)
    before = model.predict(X[:, :1])
    assert_interruptible(lambda: model.fit(X, y), after=0.2)
    assert_array_equal(model.predict(X[:, :1]), before)
