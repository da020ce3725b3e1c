"""Containers, column types, scales and bad input."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.exceptions import DataConversionWarning
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from leaveout import ConformalRegressor, StableRidge, mean_width
from support import layouts

RNG = np.random.default_rng(0)
X = RNG.integers(-9, 9, (60, 3)).astype(float)
Y = X[:, 0] + RNG.integers(-3, 4, 60)
ESTIMATORS = pytest.mark.parametrize(
    "estimator", [None, StableRidge(), StableRidge(1.0), Ridge()], ids=repr
)


def intervals(X, y, estimator=None, **options):
    return ConformalRegressor(estimator, **options).fit(X, y).predict_interval(X)


def edited(array, position, value):
    copy = array.copy()
    copy[position] = value
    return copy


@ESTIMATORS
def test_layouts_and_types(estimator):
    expected = intervals(X, Y, estimator)
    cases = list(zip(layouts(X).values(), layouts(Y).values(), strict=True))
    cases += [(X.astype(kind), Y.astype(kind)) for kind in (np.int8, np.float32, object)]
    for X_other, y_other in cases:
        np.testing.assert_allclose(
            intervals(X_other, y_other, estimator),
            expected,
            atol=1e-4 if isinstance(estimator, Ridge) else 0,
            rtol=0,
        )
        np.testing.assert_array_equal(X_other, X)
        np.testing.assert_array_equal(y_other, Y)
    with pytest.warns(DataConversionWarning):
        np.testing.assert_array_equal(intervals(X, Y[:, None], estimator), expected)


@ESTIMATORS
def test_one_and_no_test_rows(estimator):
    model = ConformalRegressor(estimator).fit(X, Y)
    np.testing.assert_allclose(model.predict_interval(X[:1]), model.predict_interval(X)[:1])
    assert model.predict(X[:0]).shape == (0,)
    assert model.predict_interval(X[:0]).shape == (0, 2)
    assert model.predict_interval(X[:0], [0.5, 0.8, 0.9]).shape == (0, 2, 3)
    np.testing.assert_array_equal(
        model.predict_interval(X, [0.5, 0.9])[:, :, 1], model.predict_interval(X)
    )


def test_a_preprocessor_that_works_in_place_changes_nothing():
    before = X.copy()
    intervals(before, Y, preprocessor=StandardScaler(copy=False))
    np.testing.assert_array_equal(before, X)


def mixed_columns():
    rng = np.random.default_rng(1)
    return {
        "count": X[:, 0].astype(int).tolist(),
        "flag": (X[:, 1] > 0).tolist(),
        "text": [("red", "blue", None)[k] for k in rng.integers(0, 3, 60)],
        "grade": rng.choice(["1", "2"], 60).tolist(),
    }


def as_frame(library, columns):
    if library == "polars":
        return pl.DataFrame(columns).with_columns(pl.col("grade").cast(pl.Categorical))
    frame = pd.DataFrame(columns, index=np.random.default_rng(2).permutation(60))
    frame = frame.astype({"grade": "category"})
    return frame.convert_dtypes() if library == "nullable" else frame


@pytest.mark.parametrize("library", ["pandas", "nullable", "polars"])
def test_frames_equal_the_encoded_array(library):
    columns = mixed_columns()
    encoded = pd.get_dummies(pd.DataFrame(columns).fillna("none")).to_numpy(float)
    frame = as_frame(library, columns)
    for estimator in (StableRidge(1.0), StableRidge(1.0, kernel="rbf", length_scale=3.0)):
        np.testing.assert_allclose(
            intervals(frame, pd.Series(Y), estimator), intervals(encoded, Y, estimator), atol=1e-9
        )
    columns["count"][3] = columns["flag"][4] = None
    np.testing.assert_array_equal(
        intervals(as_frame(library, columns), Y),
        intervals(pd.DataFrame(columns).astype({"grade": "category"}), Y),
    )


def test_an_unseen_category_equals_a_column_that_is_zero_in_training():
    frame = pd.DataFrame({"x": X[:, 0], "kind": ["a", "b"] * 29 + ["a", "new"]})
    encoded = pd.get_dummies(frame).to_numpy(float)
    ours, by_hand = (
        ConformalRegressor(StableRidge(0.1)).fit(rows[:59], Y[:59]).predict_interval(rows[59:])
        for rows in (frame, encoded)
    )
    np.testing.assert_allclose(ours, by_hand)


@pytest.mark.parametrize("frame_type", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([datetime.date(2020, 1, 1 + k % 28) for k in range(60)], "dates or times"),
        ([datetime.datetime(2020, 1, 1, k % 24) for k in range(60)], "dates or times"),
        ([f"2020-01-{1 + k % 9:02}" for k in range(60)], "dates saved as text"),
        ([f"{1 + k % 9}.3.2020" for k in range(60)], "dates saved as text"),
        ([f"{k % 7},5" for k in range(59)] + ["n/a"], "numbers saved as text"),
        ([f"${k % 7},000.50" for k in range(60)], "numbers saved as text"),
        ([f"user{k}" for k in range(60)], "identifier"),
    ],
)
def test_columns_in_disguise(frame_type, values, message):
    with pytest.raises(ValueError, match=rf"column '\$a\^\$' of X .*{message}.*; \w"):
        ConformalRegressor().fit(frame_type({"x": X[:, 0], "$a^$": values}), Y)


@ESTIMATORS
@pytest.mark.parametrize("frame_type", [pd.DataFrame, pl.DataFrame])
def test_changed_columns_are_named(estimator, frame_type):
    model = ConformalRegressor(estimator).fit(frame_type({"a": X[:, 0], "b": X[:, 1]}), Y)
    with pytest.raises(ValueError, match=r"same order.*\n- b\n- a"):
        model.predict_interval(frame_type({"b": X[:, 1], "a": X[:, 0]}))
    with pytest.raises(ValueError, match=r"(?s)unseen.*- c.*missing.*- b"):
        model.predict_interval(frame_type({"a": X[:, 0], "c": X[:, 1]}))


@pytest.mark.parametrize("options", [{}, {"adaptive": True}, {"method": "split"}])
@pytest.mark.parametrize("row", range(50, 56))
def test_values_that_are_not_finite_name_their_row(row, options):
    assert np.isfinite(intervals(edited(X, (row, 1), np.nan), Y, **options)).all()
    for estimator, value in [(StableRidge(1.0), np.nan), (None, np.inf)]:
        bad, model = edited(X, (row, 1), value), ConformalRegressor(estimator, **options)
        with pytest.raises(ValueError, match=f"row {row}, column 1"):
            model.fit(bad, Y)
        with pytest.raises(ValueError, match=f"row {row}, column 1"):
            model.fit(X, Y).predict_interval(bad)
        with pytest.raises(ValueError, match=f"row {row}, column 'b'"):
            model.fit(pd.DataFrame(bad, columns=list("abc")), Y)
        with pytest.raises(ValueError, match=f"y contains .* at row {row}"):
            model.fit(X, edited(Y, row, value))


@pytest.mark.parametrize("estimator", [None, StableRidge(), StableRidge(1.0)], ids=repr)
@pytest.mark.parametrize("adaptive", [False, True])
def test_degenerate_and_shifted_data(estimator, adaptive):
    def fit(X, y):
        return intervals(X, y, estimator, adaptive=adaptive)

    expected = fit(X, Y)
    np.testing.assert_allclose(fit(X + 1e9, Y), expected, atol=1e-4)
    np.testing.assert_array_equal(fit(X, np.full(60, 0.3)), np.full((60, 2), 0.3))
    for factor in (1e-9, 1e9):
        np.testing.assert_allclose(fit(X, factor * Y) / factor, expected, atol=1e-6)
    padded = np.column_stack([X, X, np.full(60, 7.0), np.zeros(60)])
    assert mean_width(fit(padded, Y)) == pytest.approx(mean_width(expected), rel=0.25)
    assert np.isfinite(fit(np.random.default_rng(0).normal(size=(60, 200)), Y)).all()


def test_the_default_model_survives_placeholder_values():
    wild = edited(X, (slice(0, 60, 20), 2), 999_999_999)
    for seed in range(6):
        assert np.median(np.diff(intervals(wild, Y, random_state=seed))) < 12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit(X, Y).predict_interval(X, 90), "confidence_level=90 .* pass 0.9"),
        (lambda m: m.fit(X, Y).predict_interval(X, 0), "confidence_level=0 .* between 0 and 1"),
        (lambda m: m.fit(X, Y).predict_interval(X, [0.5, 1]), "confidence_level=1 "),
        (lambda m: m.fit(X, Y).predict_interval(X, []), "at least one level"),
        (lambda m: m.fit(X, Y[:5]), "y has 5 rows but X has 60"),
        (lambda m: m.fit(X, Y, strata=[1]), "strata has 1 rows but X has 60"),
        (lambda m: m.fit(X, Y, strata=[None] * 60), "strata contains NaN at row 0"),
        (lambda m: m.fit(X[:0], Y[:0]), "0 samples"),
        (lambda m: m.fit(X, ["a"] * 60), "y must hold numbers, but row 0 holds 'a'"),
        (lambda m: m.set_params(method="jack").fit(X, Y), "method='jack' must be one of"),
        (lambda m: m.set_params(method="exact", estimator=Ridge()).fit(X, Y), "use 'split'"),
        (lambda m: m.set_params(estimator=Ridge).fit(X, Y), "must be a regressor object"),
        (lambda m: m.set_params(estimator=StableRidge(0)).fit(X, Y), "alpha=0 must be"),
        (lambda m: m.set_params(estimator=StableRidge(kernel="x")).fit(X, Y), "kernel='x'"),
        (lambda m: m.set_params(n_jobs=0).fit(X, Y), "n_jobs=0"),
        (lambda m: m.set_params(random_state=-1).fit(X, Y), "random_state=-1"),
        (lambda m: m.set_params(preprocessor=StandardScaler()).fit(X[:12], Y[:12]), "takes 20"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(ConformalRegressor())


def test_an_exact_kernel_on_a_million_rows_is_refused():
    model = ConformalRegressor(StableRidge(1.0, kernel="rbf", length_scale=1.0))
    with pytest.raises(ValueError, match=r"limit of 20000.*landmarks"):
        model.fit(np.zeros((10**6, 1)), np.zeros(10**6))


EXTREMES = st.sampled_from([0.0, 1.0, -2.5, 3.0, 1e-300, 5e-324, 1e15, 1e150, -1e300, 1.7e308])


@settings(max_examples=150)
@given(
    st.tuples(st.integers(1, 40), st.integers(2, 4)).flatmap(
        lambda shape: arrays(float, shape, elements=EXTREMES)
    ),
    st.sampled_from(
        [
            None,
            StableRidge(),
            StableRidge(1.0),
            StableRidge(kernel="poly"),
            StableRidge(1e-9, kernel="rbf", length_scale=1e-9),
        ]
    ),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
def test_extreme_values_give_ordered_ends_or_a_remedy(table, estimator, adaptive):
    try:
        ends = intervals(table[:, 1:], table[:, 0], estimator, adaptive=adaptive)
    except ValueError as error:
        assert "; " in str(error)
    else:
        assert np.all(ends[:, 0] <= ends[:, 1])
