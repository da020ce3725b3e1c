"""Frames of every library behave alike, in every family."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge

import leaveout as lo

pytestmark = pytest.mark.filterwarnings("ignore:.*(decisive|no answer|level sets hold)")

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "size": rng.normal(size=120),
        "town": rng.choice(np.array(["Oslo", "Rome", None]), 120),
        "age": rng.integers(9, size=120),
        "grade": pd.Categorical(rng.choice(np.array(["b", "a", None]), 120)),
        "new": rng.random(120) < 0.5,
    }
)
Y = FRAME["size"].to_numpy() + FRAME["grade"].isna().to_numpy() + rng.normal(size=120)


def in_chunks(frame):
    return pa.concat_tables([pa.table(frame[:50]), pa.table(frame[50:])])


CONVERSIONS = {
    "polars": pl.from_pandas,
    "arrow": pa.table,
    "chunks": in_chunks,
    "batch": pa.record_batch,
    "views": lambda frame: pa.table(pl.from_pandas(frame)),
    "arrow-backed": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
}
every_library = pytest.mark.parametrize("convert", CONVERSIONS.values(), ids=CONVERSIONS)
ESTIMATORS = [
    (lo.ConformalRegressor(lo.StableRidge(1.0)), Y, "predict_interval"),
    (lo.ConformalRegressor(lo.StableRidge(1.0), method="split"), Y, "predict_interval"),
    (lo.ConformalSelector(lo.StableRidge(1.0)), Y, "p_values"),
    (lo.ROVERegressor(n_candidates=5, n_votes=20), Y, "predict"),
    (lo.LevelSetClassifier(tolerances=[0, 1, 2]), Y > 0, "predict"),
]


@every_library
def test_the_answers_are_those_for_pandas_and_swapped_columns_are_refused(convert):
    X = convert(FRAME)
    swapped = convert(FRAME[["age", "town", "size", "grade", "new"]])
    for estimator, y, method in ESTIMATORS:
        expected = getattr(estimator.fit(FRAME, y), method)(FRAME)
        ask = getattr(estimator.fit(X, pa.array(y)), method)
        assert_array_equal(ask(X), expected)
        assert_array_equal(ask(FRAME), expected)
        with pytest.raises(ValueError, match="same order"):
            ask(swapped)


@every_library
def test_columns_read_in_bulk_are_those_encoded_one_by_one(convert):
    columns = []
    for name, values in FRAME.items():
        if name in ("town", "grade"):
            columns += [values == category for category in sorted(values.dropna().unique())]
            columns += [values.isna(), np.zeros(len(values))]
        else:
            columns.append(values)
    array = np.column_stack(columns).astype(float)
    model = lo.StableRidge(1.0, kernel="linear")
    # Enough rows for several blocks.
    rows = rng.integers(len(Y), size=30_000)
    expected = model.fit(array, Y).predict(array[rows])
    many = convert(FRAME.iloc[rows].reset_index(drop=True))
    assert_allclose(model.fit(convert(FRAME), Y).predict(many), expected)


@every_library
def test_dates_are_refused_by_name(convert):
    X = convert(pd.DataFrame({"x": [1, 2], "day": [datetime.datetime(2020, 1, 1)] * 2}))
    with pytest.raises(ValueError, match="column 'day' of X holds dates"):
        lo.StableRidge().fit(X, [0, 1])
    with pytest.raises(ValueError, match="predictions must hold numbers"):
        lo.mlsa(X, [0, 1], loss="squared_error")


def test_candidates_in_an_arrow_table_keep_their_order():
    table = pa.table({"a": Y, "b": -Y})
    with pytest.raises(ValueError, match="candidate 0 is 'b'"):
        lo.mlsa(table, Y, loss="squared_error").predict(table.select(["b", "a"]))


def test_columns_may_share_a_name():
    array = rng.normal(size=(120, 2))
    model = lo.StableRidge(1.0)
    expected = model.fit(array, Y).predict(array)
    frame = pd.DataFrame(array, columns=["a", "a"]).astype("Float64")
    for X in (frame, pa.table(list(array.T), names=["a", "a"])):
        assert_array_equal(model.fit(X, Y).predict(X), expected)


@every_library
def test_the_selector_around_a_users_model_takes_any_library(convert):
    X, selector = convert(FRAME[["size", "age"]]), lo.ConformalSelector(Ridge())
    expected = selector.fit(FRAME[["size", "age"]], Y).p_values(FRAME[["size", "age"]])
    assert_array_equal(selector.fit(X, Y).p_values(X), expected)


class Picky(RegressorMixin, BaseEstimator):
    def __init__(self, container=None):
        self.container = container

    def fit(self, X, y):
        assert isinstance(X, self.container)
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        assert isinstance(X, self.container)
        return self.mean_ + np.asarray(X["size"])


@pytest.mark.parametrize("library", ["polars", "arrow", "views"])
def test_a_users_model_gets_the_container_that_was_passed(library):
    X = CONVERSIONS[library](FRAME)
    for method in ("split", "full"):
        ends = [
            lo.ConformalRegressor(Picky(type(data)), method=method)
            .fit(data, Y)
            .predict_interval(data[:1])
            for data in (X, FRAME)
        ]
        assert_array_equal(*ends)
    # Functions written for the first release index Arrow's rows as an array.
    expected = "DataFrame" if library == "polars" else "ndarray"
    assert lo.move(lambda rows: type(rows).__name__, X).winner == expected


@pytest.mark.parametrize(
    "call",
    [
        lambda X: lo.ConformalRegressor().fit(X, Y),
        lambda X: lo.StableRidge(1.0).fit(FRAME, Y).predict(X),
        lambda X: lo.move(len, X),
        lambda X: lo.mlsa(X, Y, loss="squared_error"),
        lambda X: lo.certify_vote(X, Y > 0, dependence=lo.Independent(), class_size=5),
    ],
)
def test_a_lazy_frame_is_told_to_collect_itself(call):
    with pytest.raises(ValueError, match=r"lazy frame.*collect\(\)"):
        call(pl.from_pandas(FRAME).lazy())
