import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

from leaveout import LeaveoutWarning, ROVERegressor
from reference import voting as reference
from support import assert_interruptible, assert_same_in_threads_and_after_fork, layouts

undecided = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
X, y = reference.regression()
FITTED = ROVERegressor().fit(X, y)


@pytest.mark.parametrize(
    ("rows", "columns", "options"),
    [
        (400, 3, {"n_candidates": 50}),
        (2049, 10, {"split": True}),
        (500, 1, {"loss": "absolute_error", "candidate_size": "halves"}),
        (500, 2, {"epsilon": 0.05}),
        (500, 2, {"loss": lambda truth, guess: np.sqrt(np.abs(truth - guess))}),
        (40_000, 4, {}),
        (900, 130, {}),
    ],
)
def test_native_and_generic_paths_agree(rows, columns, options):
    X, y = reference.regression(1, rows, columns)
    options = {"n_candidates": 8, "candidate_size": "ladder", "refit": False, **options}
    native = ROVERegressor(**options).fit(X, y)
    generic = ROVERegressor(LinearRegression(), **options).fit(X, y)
    assert native.winner_index_ == generic.winner_index_
    assert_array_equal(native.vote_shares_, generic.vote_shares_)
    assert_allclose(native.median_gaps_, generic.median_gaps_, rtol=1e-8)
    assert_allclose(native.predict(X), generic.predict(X), rtol=1e-9, atol=1e-9)
    assert_allclose(native.estimator_.predict(X), native.predict(X), atol=1e-9)


@pytest.mark.parametrize("shape", [(100_000, 3), (4500, 60)])
def test_threads_change_no_bit(shape):
    X, y = reference.regression(2, *shape)
    one, two = (ROVERegressor(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    assert_array_equal(one.median_gaps_, two.median_gaps_)
    assert_array_equal(one.coef_, two.coef_)


def test_the_ladder_respects_the_number_of_columns():
    assert list(FITTED.candidate_sizes_[[0, 1, -1]]) == [400, 360, 12]
    assert ROVERegressor().fit(*reference.regression(0, 60, 30)).candidate_sizes_.min() == 45


@pytest.mark.parametrize("name", layouts(X))
def test_layouts(name):
    model = ROVERegressor(random_state=np.int64(0)).fit(layouts(X)[name], layouts(y)[name])
    assert_array_equal(model.predict(layouts(X)[name]), FITTED.predict(X))


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_other_types_equal_their_float64_copy(dtype):
    narrow_X, narrow_y = (10 * X).astype(dtype), (10 * y).astype(dtype)
    expected = ROVERegressor().fit(narrow_X.astype(float), narrow_y.astype(float))
    with pytest.warns(match="column-vector"):
        assert_array_equal(ROVERegressor().fit(narrow_X, narrow_y[:, None]).coef_, expected.coef_)


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_equal_the_array_encoded_by_hand(library):
    city, flag = np.where(X[:, 1] > 0, "$a^$", "<b>x"), X[:, 2] > 0
    frame = library.DataFrame({"size": X[:, 0], "city": city, "flag": flag})
    if library is pd:
        frame = frame.astype({"size": "Float64", "city": "category"}).set_axis(y.argsort())
    encoded = np.column_stack([X[:, 0], city == "$a^$", city == "<b>x", 0 * y, flag])
    model = ROVERegressor().fit(frame, y)
    assert_array_equal(model.predict(frame), ROVERegressor().fit(encoded, y).predict(encoded))
    assert list(model.estimator_.feature_names_in_[1:3]) == ["city=$a^$", "city=<b>x"]
    with pytest.raises(ValueError, match=r"(?s)same order.*flag"):
        model.predict(frame[["flag", "city", "size"]])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pd.date_range("2020", periods=400), "dates"),
        (["1,5", "2,5"] * 200, "numbers saved as text"),
        ([f"id{k}" for k in range(400)], "identifier"),
    ],
)
def test_columns_in_disguise_are_named(column, message):
    with pytest.raises(ValueError, match=f"column 'odd' of X .*{message}"):
        ROVERegressor().fit(pd.DataFrame({"x": X[:, 0], "odd": column}), y)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("row", [0, 4321])
def test_a_missing_value_is_located(value, row):
    X, y = reference.regression(0, 5000)
    bad_X, bad_y = X.copy(), y.copy()
    bad_X[row, 2] = bad_y[row] = value
    for call in (lambda: ROVERegressor(split=True).fit(bad_X, y), lambda: FITTED.predict(bad_X)):
        with pytest.raises(ValueError, match=f"X contains .* at row {row}, column 2"):
            call()
    with pytest.raises(ValueError, match=f"y contains .* at row {row}"):
        ROVERegressor().fit(X, bad_y)


def test_constant_duplicated_and_offset_columns():
    wide = np.column_stack([X[:, 0] + 1e9, X[:, 1:], X[:, 2], np.full(len(y), 0.1)])
    sizes = FITTED.candidate_sizes_
    model = ROVERegressor(candidate_size=sizes).fit(wide, y)
    first, second, third = FITTED.coef_
    assert_allclose(model.coef_, [first, second, third / 2, third / 2, 0], atol=1e-6)
    assert_allclose(model.predict(wide), FITTED.predict(X), atol=1e-5)


@pytest.mark.filterwarnings("ignore:the vote was not decisive")
def test_more_columns_than_rows_give_the_standardised_least_norm_fit():
    X, y = reference.regression(0, 12, 30)
    model = ROVERegressor(candidate_size=8, refit=False).fit(X, y)
    rows = reference.plan(12, candidate_sizes=[8]).candidates.rows(model.winner_index_)
    spread = X[rows].std(axis=0)
    assert_allclose(model.coef_, LinearRegression().fit(X[rows] / spread, y[rows]).coef_ / spread)
    refitted, spread = ROVERegressor().fit(X, y), X.std(axis=0)
    assert refitted.candidate_sizes_.min() == 11
    assert_allclose(refitted.coef_, LinearRegression().fit(X / spread, y).coef_ / spread)


def test_nearly_collinear_columns_keep_their_digits():
    close = np.column_stack([X[:, 0], X[:, 0] + 1e-4 * X[:, 1]])
    model = ROVERegressor().fit(close, close @ [3, -2])
    assert_allclose(model.coef_, [3, -2], rtol=1e-6)


def test_constant_y_and_a_single_row():
    with pytest.warns(LeaveoutWarning, match="does not tell them apart"):
        assert_array_equal(ROVERegressor().fit(X, 0 * y + 0.3).predict(X), 0.3)
    with pytest.warns(LeaveoutWarning, match="nothing to vote on"):
        assert_array_equal(ROVERegressor().fit(X[:1], y[:1]).predict(X), y[0])
    assert FITTED.predict(X[:0]).shape == (0,)


@given(st.sampled_from([1e-200, 1e-9, 1e9, 1e200]), st.sampled_from([1e-100, 1.0, 1e100]))
def test_units_change_nothing(y_unit, x_unit):
    units = np.array([x_unit, 1, 1 / x_unit])
    model = ROVERegressor().fit(X * units, y * y_unit)
    assert model.winner_index_ == FITTED.winner_index_
    assert_allclose(model.coef_ * units / y_unit, FITTED.coef_, rtol=1e-10)


@pytest.mark.parametrize("wild", [1e15, 1e300])
@pytest.mark.parametrize("column", [0, 3])
def test_one_wild_value_costs_no_accuracy(wild, column):
    table = np.column_stack([X, X @ [1, 2, 3] + 1e-6 * np.random.default_rng(0).normal(size=400)])
    table[0, column] = wild
    assert_allclose(ROVERegressor().fit(table[:, :3], table[:, 3]).coef_, [1, 2, 3], atol=1e-6)


@undecided
@given(st.data(), st.integers(1, 40), st.integers(1, 5), st.booleans())
def test_extreme_values_give_a_finite_fit_or_a_clear_error(data, rows, columns, split):
    palette = data.draw(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
    table = np.random.default_rng(rows).choice(palette, size=(rows, columns + 1))
    try:
        model = ROVERegressor(split=split).fit(table[:, 1:], table[:, 0])
    except ValueError as error:
        assert "overflows on every subsample" in str(error)
    else:
        assert np.isfinite([*model.coef_, model.intercept_, *model.vote_shares_]).all()


def errors(noise, runs):
    random = np.random.default_rng(0)
    for seed in range(runs):
        X = random.normal(size=(2048, 10))
        y = noise(random)
        voted = ROVERegressor(refit=False, random_state=seed, n_jobs=1).fit(X, y).coef_
        yield np.sum(np.linalg.lstsq(X, y, rcond=None)[0] ** 2), np.sum(voted**2)


def test_heavy_tails_lose_their_sting():
    table = list(errors(lambda random: reference.symmetric_pareto(random, 1.5, 2048), 400))
    single, voted = np.percentile(table, 99, axis=0)
    assert single > 10 * voted


def test_two_percent_of_wild_rows():
    def noise(random):
        return random.normal(size=2048) * np.where(random.permutation(2048) < 41, 1e4, 1)

    single, voted = np.median(list(errors(noise, 40)), axis=0)
    assert single > 1000 and voted < 0.5


def test_size_limits_are_refused_at_once():
    with pytest.raises(ValueError, match=r"2001 columns, above .* limit of 2000"):
        ROVERegressor().fit(np.zeros((5, 2001)), np.zeros(5))
    with pytest.raises(ValueError, match=r"needs \d+ MB.*fewer columns or candidates"):
        ROVERegressor(n_candidates=10_000).fit(np.zeros((2001, 2000)), np.zeros(2001))


def test_threads_fork_and_interrupt():
    assert_same_in_threads_and_after_fork(lambda: ROVERegressor().fit(X, y).predict(X))
    model = ROVERegressor().fit(X, y).set_params(n_candidates=2000)
    large = reference.regression(0, 100_000, 40)
    assert_interruptible(lambda: model.fit(*large))
    assert_array_equal(model.predict(X), FITTED.predict(X))
