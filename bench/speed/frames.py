"""Predictions from a frame, against the same from the array that it is encoded as."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from bench.speed.cases import Job, Race
from leaveout import ConformalRegressor, StableRidge

LIBRARIES: dict[str, Callable[[pd.DataFrame], Any]] = {
    "pandas": pd.DataFrame,
    "polars": pl.from_pandas,
    "Arrow": partial(pa.Table.from_pandas, preserve_index=False),
}


def against_array(frame: Any, array: NDArray[Any], training: int, new: slice) -> Job:
    y = array[:training, 0] + np.random.default_rng(1).normal(size=training)

    def fitted(X: Any) -> Any:
        model = ConformalRegressor(StableRidge(1.0, kernel="linear"), method="split")
        return partial(intervals, model.fit(X[:training], y), X[new])

    def intervals(model: ConformalRegressor, X: Any, n_jobs: int) -> NDArray[Any]:
        return model.set_params(n_jobs=n_jobs).predict_interval(X)

    return Job([array[new]], fitted(frame), {"the array": partial(fitted(array), 2)})


def one_wide_row(library: str, _: Path | None) -> Job:
    array = np.random.default_rng(0).normal(size=(200, 2000))
    frame = LIBRARIES[library](pd.DataFrame(array).add_prefix("x"))
    return against_array(frame, array, 200, slice(1))


def many_categories(library: str, _: Path | None) -> Job:
    codes = np.random.default_rng(0).integers(8, size=(10, 300_000))
    columns = [pd.Categorical.from_codes(column, list("abcdefgh")) for column in codes]
    frame = pd.DataFrame({f"x{k}": column for k, column in enumerate(columns)})
    # The ninth column of each variable is for unseen categories.
    array = np.eye(9)[codes.T].reshape(len(frame), -1).copy()
    return against_array(LIBRARIES[library](frame), array, 2000, slice(None))


CASES = [
    Race(f"{name}, {library}", 3, partial(prepare, library))
    for name, prepare in [
        ("one row of a frame with 2,000 columns", one_wide_row),
        ("300,000 rows of 10 category columns", many_categories),
    ]
    for library in LIBRARIES
]
