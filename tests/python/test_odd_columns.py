"""Columns of unusual types: the right numbers, or an error that names them."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from leaveout import ConformalRegressor, ConformalSelector, StableRidge, conformal_quantile, mlsa
from leaveout._data._encoding import Encoder

BIG = 2**60
DAYS = pd.to_datetime(["2020-01-01", "2020-01-02"])


def frame(column):
    return (pl if isinstance(column, pl.Series) else pd).DataFrame({"a": column})


@pytest.mark.parametrize(
    ("fitted", "second_then_missing"),
    [
        ([BIG + 1, BIG + 2], pd.Categorical([BIG + 2, None])),
        ([BIG + 1, BIG + 2], pd.array([BIG + 2, None], "Int64")),
        ([BIG + 1, BIG + 2], pl.Series([BIG + 2, None])),
        ([BIG + 1, BIG + 2], pl.Series([BIG + 2, None], dtype=pl.Int128)),
        (np.float32([0.1, 0.2]), [0.2, np.nan]),
        ([1, 2**30], np.float32([2**30, np.nan])),
        (DAYS.as_unit("ns"), pd.to_datetime(["2020-01-02", None]).as_unit("s")),
        (DAYS, pl.Series([datetime.date(2020, 1, 2), None])),
    ],
)
def test_a_category_is_recognised_in_any_type_that_holds_it(fitted, second_then_missing):
    encoder = Encoder(frame(pd.Categorical(fitted)))
    assert_array_equal(encoder.transform(frame(second_then_missing)), [[0, 1, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    "X",
    [
        frame([Decimal("1.5"), None]),
        frame(pl.Series([Decimal("1.5"), None])),
        frame(pd.array([1.5, None], "Float32")),
        np.array([[1.5], [pd.NA]], object),
        [[1.5], [pd.NA]],
    ],
)
def test_every_kind_of_missing_number_is_nan(X):
    before = repr(X)
    assert_array_equal(Encoder(X).transform(X, allow_nan=True), [[1.5], [np.nan]])
    assert repr(X) == before


@pytest.mark.parametrize("make", [lambda v: pd.array(v, "string"), pl.Series])
def test_text_that_one_side_of_a_split_lacks_is_still_text(make):
    y = np.random.default_rng(0).normal(size=40)
    X = frame(make(["rare"] + [None] * 39))
    for seed in range(4):
        split = ConformalRegressor(StableRidge(), method="split", random_state=seed).fit(X, y)
        assert np.isfinite(split.predict_interval(X)).all()
        assert np.all(ConformalSelector(random_state=seed).fit(X, y).p_values(X) > 0)


@pytest.mark.parametrize("fitted", [["x", "y"], pd.Categorical([True, False])])
def test_numbers_in_place_of_categories_are_refused(fitted):
    X, y = frame(fitted), [1.0, -1.0]
    for ask in (StableRidge().fit(X, y).predict, ConformalSelector().fit(X, y).p_values):
        with pytest.raises(ValueError, match="column 'a' of X holds numbers, but at fit"):
            ask(frame([0, 1]))
        assert len(ask(frame([np.nan]))) == 1


@pytest.mark.parametrize(
    "column", [pl.Series([{"x": 1}] * 2), pl.Series([[1, 2]] * 2, dtype=pl.Array(pl.Int64, 2))]
)
def test_nested_columns_are_named(column):
    with pytest.raises(ValueError, match="column 'a' of X has the nested type"):
        StableRidge().fit(frame(column), [0, 1])


@pytest.mark.parametrize("value", [np.timedelta64(1, "D"), np.datetime64("2020"), np.complex64(1j)])
def test_objects_that_only_pass_for_numbers_are_refused(value):
    with pytest.raises(ValueError, match="scores must hold numbers, but row 1"):
        conformal_quantile(np.array([1.0, value], object))


@pytest.mark.parametrize("value", [datetime.date(2020, 1, 1), datetime.timedelta(1)])
def test_dates_do_not_hide_among_the_numbers_of_a_polars_frame(value):
    with pytest.raises(ValueError, match="predictions must hold numbers"):
        mlsa(pl.DataFrame({"a": [1], "b": [value]}), [1.0], loss="squared_error")


@pytest.mark.parametrize("text", [" " * 100_000, "1" + " " * 100_000 + "x"], ids=["blank", "gap"])
def test_padded_text_does_not_hang(text):
    assert Encoder(frame([text, "b"])).categories == [[text, "b"]]


@pytest.mark.parametrize(
    "names",
    [
        pd.Index([1.0, np.nan]),
        pd.Index(["a", None], dtype="string"),
        pd.MultiIndex.from_tuples([("a", 1.0), ("a", np.nan)]),
    ],
)
def test_a_missing_column_name_equals_itself(names):
    X = pd.DataFrame(np.eye(2), columns=names)
    model = StableRidge(1.0).fit(X, [0, 1])
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(np.eye(2)))
    with pytest.raises(ValueError, match="same order"):
        model.predict(X.iloc[:, ::-1])
