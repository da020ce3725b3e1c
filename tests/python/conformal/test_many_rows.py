"""What only many training rows bring into play gives the answers and errors of the plain way."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone

from leaveout import ConformalRegressor, ConformalSelector, StableHuber, StableRidge

ROWS = 40_000


def draw(columns=3):
    rng = np.random.default_rng(0)
    X, X_test = rng.normal(size=(2, ROWS, columns))
    return X, X.sum(1) + rng.standard_t(3, ROWS), X_test


@pytest.mark.parametrize("model", [StableHuber(), StableRidge(kernel="linear")])
@pytest.mark.parametrize("rows", [[39_990], range(777, ROWS, 7)], ids=["scored", "pilot"])
def test_an_infinity_is_named_by_its_row_in_the_whole_table(model, rows):
    X, y, _ = draw()
    X[rows, 2] = np.inf
    with pytest.raises(ValueError, match=f"inf at row {rows[0]}, column 2"):
        ConformalRegressor(model).fit(X, y)


@pytest.mark.parametrize("far", [1, 1e4])
def test_hubers_training_predictions_are_those_of_predict(far):
    X, y, _ = draw()
    X[::5000] *= far
    model = ConformalRegressor(StableHuber(), method="loo").fit(X, y)
    np.testing.assert_allclose(model._method_.predictions, model.predict(X), 1e-12, 1e-12)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_ridge_interval_does_not_depend_on_its_batch(n_jobs):
    X, y, X_test = draw(20)
    X_test = X_test[:6000]
    X_test[::500] *= 9
    model = ConformalRegressor(StableRidge(1.0), n_jobs=n_jobs).fit(X, y)
    together = model.predict_interval(X_test, [0.5, 0.9])
    apart = [model.predict_interval(part, [0.5, 0.9]) for part in np.split(X_test, 60)]
    np.testing.assert_array_equal(together, np.concatenate(apart))


@pytest.mark.parametrize("model", [StableHuber(), StableRidge(kernel="linear")])
def test_p_values_found_in_order_are_those_of_small_batches(model):
    rng = np.random.default_rng(1)
    X, X_test = rng.standard_cauchy((2, ROWS, 3))
    X_test = X_test[:9000]
    selector = ConformalSelector(model, method="loo").fit(X, X[:, 0] + rng.normal(size=ROWS) > 1)
    apart = [selector.p_values(part) for part in np.split(X_test, [3, 100, 4000])]
    np.testing.assert_array_equal(selector.p_values(X_test), np.concatenate(apart))


@pytest.mark.parametrize("unit", [1e-45, 5e39, 1e45])
@pytest.mark.parametrize("shape", [(100, 3000), (ROWS, 20)], ids=["dual", "primal"])
def test_units_beyond_single_precision_change_no_interval(shape, unit):
    rng = np.random.default_rng(0)
    X, X_test = rng.normal(size=shape), rng.normal(size=(50, shape[1]))
    # A strong penalty makes every correction tiny, and these labels make the lists long.
    y, alpha = np.sign(rng.normal(size=len(X))) + 1e-4 * rng.normal(size=len(X)), 1e7

    def intervals(unit):
        ridge = StableRidge(alpha * unit**2, kernel="linear", fit_intercept=False)
        return ConformalRegressor(ridge).fit(X * unit, y).predict_interval(X_test * unit, 0.8)

    np.testing.assert_allclose(intervals(unit), intervals(1.0), rtol=1e-11)


def mixed_frame(rows):
    rng = np.random.default_rng(2)
    # The last category comes late, and the first rows hold a gap between their codes.
    kinds = np.array(["a", "c", "b"])[
        np.minimum(rng.integers(3, size=rows), 1 + np.arange(rows) // 5000)
    ]
    frame = pd.DataFrame({"kind": pd.Categorical(kinds), "size": rng.normal(size=rows)})
    frame["town"] = rng.choice(np.array(["x", "y", None]), rows)
    frame["count"] = rng.integers(9, size=rows)
    return frame, frame["size"] + (kinds == "b") + rng.normal(size=rows)


@pytest.mark.parametrize("model", [StableRidge(kernel="linear"), StableRidge(1.0), StableHuber()])
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_long_frame_gets_the_predictions_of_its_parts(model, convert):
    frame, y = mixed_frame(12_000)
    model = clone(model).fit(convert(frame), y)
    parts = [model.predict(convert(frame[k : k + 500])) for k in range(0, len(frame), 500)]
    np.testing.assert_array_equal(model.predict(convert(frame)), np.concatenate(parts))
    frame.loc[11_111, "size"] = np.inf
    with pytest.raises(ValueError, match="inf at row 11111, column 'size'"):
        model.predict(convert(frame))


def test_an_overflow_in_a_long_frame_is_named_by_its_row():
    frame, y = mixed_frame(12_000)
    model = StableHuber(1.0, epsilon=10.0).fit(frame, 10 * y)
    frame.loc[11_111, "size"] = 1e308
    with pytest.raises(ValueError, match="row 11111 of X overflows"):
        model.predict(frame)
