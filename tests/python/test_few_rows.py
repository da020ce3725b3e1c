"""A few rows are encoded cell by cell. That must equal reading whole columns, errors included."""

import datetime
import decimal
import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from leaveout import StableRidge
from leaveout._data._cells import CellEncoder
from leaveout._data._encoding import Encoder
from leaveout._data._table import Columns

DAY = datetime.datetime(2024, 1, 5)
COLUMNS = {
    "floats": pd.Series([0.1, 2.0, -3.5]),
    "float32": pd.Series([0.1, 2.0, -3.5], dtype="float32"),
    "nan": pd.Series([np.nan, 1.0, 2.0]),
    "infinite": pd.Series([np.inf, 1.0, 2.0]),
    "integers": pd.Series([1, 2, 2**60 + 1]),
    "unsigned": pd.Series([1, 2, 2**64 - 1], dtype="uint64"),
    "nullable": pd.Series([None, 1, 2], dtype="Int64"),
    "flags": pd.Series([True, False, True]),
    "nullable flags": pd.Series([None, False, True], dtype="boolean"),
    "text": pd.Series(["a", "b", "é"]),
    "other text": pd.Series(["z", "", "a"]),
    "missing text": pd.Series([None, "a", "b"]),
    "digits": pd.Series(["1", "2", "True"]),
    "nothing": pd.Series([None, None, None]),
    "categories": pd.Series([None, "b", "a"], dtype="category"),
    "integer categories": pd.Series([1, 2, 7], dtype="category"),
    "missing integer categories": pd.Series([None, 2, 1], dtype="category"),
    "float categories": pd.Series([1.0, 2.5, 0.1], dtype="category"),
    "flag categories": pd.Series([True, False, True], dtype="category"),
    "decimals": pd.Series([decimal.Decimal(k) for k in "123"]),
    "dates": pd.Series([None, DAY, DAY], dtype="datetime64[ns]"),
    "durations": pd.Series([None, 1, 2], dtype="timedelta64[ns]"),
    "lists": pd.Series([None, [1], [2]]),
}
# Their first cell is missing, which only cell by cell is no error.
NO_NUMBERS = {"dates", "durations", "lists"}
FITTED = ["floats", "text", "categories", "integer categories", "flag categories"]
CONTAINERS = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.to_numpy(object),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "arrow batch": pa.RecordBatch.from_pandas,
}


@pytest.mark.parametrize("beside", ["floats", "text"])
@pytest.mark.parametrize("container", CONTAINERS)
def test_cells_give_what_columns_give(container, beside):
    encoders = [Encoder(pd.DataFrame({"a": COLUMNS[k], "b": COLUMNS[beside]})) for k in FITTED]
    compared = 0
    for name, column in COLUMNS.items():
        whole = CONTAINERS[container](pd.DataFrame({"a": column, "b": COLUMNS[beside]}))
        first = whole[:1]
        for X in (whole, first, whole[2:]):
            if name in NO_NUMBERS and X is first:
                continue
            for encoder in encoders:
                for allow_nan in (False, True):
                    quick = CellEncoder(encoder.categories).transform(X, allow_nan)
                    if quick is not None:
                        slow = encoder._transform_columns(Columns(X), allow_nan, None)
                        np.testing.assert_array_equal(quick, slow, name, strict=True)
                        compared += 1
    assert compared > 100


def test_arrow_loses_no_digit_where_it_joins_two_types():
    integers = [np.dtype(f"{sign}{size}") for sign in "iu" for size in (1, 2, 4, 8)]
    columns = [np.array([np.iinfo(kind).min, np.iinfo(kind).max], kind) for kind in integers]
    columns += [np.array([0.1, -7], kind) for kind in ("f2", "f4", "f8", "?")]
    for a, b in itertools.product(columns, repeat=2):
        quick = CellEncoder([None, None]).transform(pa.table({"a": a, "b": b}), False)
        np.testing.assert_array_equal(quick, np.column_stack([a.astype(float), b.astype(float)]))


@pytest.mark.parametrize("make", [pa.table, pl.from_arrow])
def test_a_date_beyond_pythons_gets_our_error(make):
    X = make(pa.table({"a": pa.array([2**30], pa.date32()), "b": [1.0]}))
    with pytest.raises(ValueError, match="column 'a' of X must hold numbers"):
        Encoder(np.zeros((2, 2))).transform(X)


@pytest.mark.parametrize("kind", ["shared", "enum"])
def test_polars_codes_give_what_their_text_gives(kind):
    names = [f"k{k}" for k in range(255)]
    # Another column takes the first of the shared codes.
    other = pl.Series(names, dtype=pl.Categorical)
    text = pl.DataFrame({"a": [names[254], None, names[3], names[200], names[3]] * 6})
    coded = text.cast(other.dtype if kind == "shared" else pl.Enum(names))
    encoder = Encoder(text[:3])
    assert Encoder(coded).categories == Encoder(text).categories
    for rows in ([*range(30)], [1] * 20, [0, 2] * 10, []):
        np.testing.assert_array_equal(encoder.transform(coded[rows]), encoder.transform(text[rows]))


@pytest.mark.parametrize("container", ["pandas", "polars", "arrow", "arrow batch"])
@pytest.mark.parametrize("names", ["b a é", "a b e", "a b è", "a bb é", "a b \U0001f600", "a b ǩ"])
def test_other_names_are_refused_after_the_right_ones_were_seen(container, names):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=["a", "b", "é"])
    right, wrong = (
        CONTAINERS[container](X.set_axis(n, axis=1)) for n in (X.columns, names.split())
    )
    model = StableRidge(1.0).fit(right, X["a"])
    expected = model.predict(X.to_numpy())
    for _ in range(2):
        np.testing.assert_array_equal(model.predict(right), expected)
        with pytest.raises(ValueError, match="feature names should match"):
            model.predict(wrong)
        with pytest.raises(ValueError, match="feature names should match"):
            model.predict(wrong[:1])
    assert list(StableRidge(1.0).fit(wrong, X["a"]).feature_names_in_) == names.split()
    assert list(model.feature_names_in_) == ["a", "b", "é"]


@pytest.mark.parametrize("dtype", [None, object, "string"])
def test_a_missing_name_among_text_matches_itself(dtype):
    def frame():
        return pd.DataFrame(np.eye(3), columns=pd.Index(["a", float("nan"), "c"], dtype=dtype))

    model = StableRidge(1.0).fit(frame(), [1, 2, 3])
    np.testing.assert_array_equal(model.predict(frame()), model.predict(np.eye(3)))
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame().set_axis(["a", "b", "c"], axis=1))
