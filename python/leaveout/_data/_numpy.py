"""Any dense container as a NumPy array of the same values. Inputs are never written to."""

import warnings
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from leaveout._data._frames import (
    Frame,
    as_series,
    has_columns,
    is_arrow,
    is_category,
    is_pandas,
    is_series,
    is_too_wide,
    refuse_lazy,
)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def to_numpy(name: str, data: Any) -> NDArray[Any]:
    """Any dense container as an array; missing values of every kind become NaN or None."""
    if type(data) is np.ndarray:
        # scikit-learn and much of NumPy refuse NumPy's strings of variable width.
        return data.astype(object) if data.dtype.kind == "T" else data
    if sparse.issparse(data):
        raise TypeError(f"{name} is sparse, and this needs dense data; pass {name}.toarray()")
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        numeric = data.dtype.kind in "biuf"
        return np.ma.filled(data.astype(float if numeric else object), np.nan)
    if is_pandas(data):
        array = np.asarray(data)
        if array.dtype != object:
            return array
        return np.where(np.asarray(data.isna()), None, array)  # type: ignore[call-overload]
    if has_columns(data):
        return _from_frame(Frame(data))
    if is_series(data):
        return _from_series(as_series(data))
    refuse_lazy(name, data)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths; make them equal") from error
    if array.dtype.kind in "US" and isinstance(data, list | tuple):
        # NumPy would turn the numbers and NaNs among text into text too.
        mixed = np.asarray(data, dtype=object)
        if not all(isinstance(value, str | bytes) for value in mixed.flat):
            return mixed
    return to_numpy(name, array)


def _from_series(series: nw.Series[Any]) -> NDArray[Any]:
    native = series.to_native()
    if is_too_wide(series.dtype):
        return np.array(series.to_list(), dtype=object)
    if is_category(series.dtype) and is_arrow(native):
        # Arrow would export a missing value as one of the categories.
        native = native.cast(native.type.value_type)
    return np.asarray(native)


def _from_frame(frame: Frame) -> NDArray[Any]:
    if sum(map(len, frame.number_groups)) == frame.native.shape[1] > 0:
        return np.asarray(frame.native)
    # An export of the whole frame would turn the dates beside numbers into numbers.
    table = np.empty(frame.native.shape, dtype=object)
    for position in range(table.shape[1]):
        series = frame.series(position)
        values = _from_series(series)
        if table.shape[1] == 1:
            return values.reshape(len(values), 1) if values.ndim == 1 else values
        as_objects = values.dtype.kind in "Mm" or values.ndim > 1
        table[:, position] = np.fromiter(series.to_list(), object) if as_objects else values
    return table


def as_column(name: str, data: Any, *, warn: bool = False) -> NDArray[Any]:
    """One value per row, of any type. `warn` gives scikit-learn's warning on shape (n, 1)."""
    if data is None and name == "y":  # scikit-learn's checks look for these words.
        raise ValueError("this requires y to be passed, but the target y is None")
    if data is None:
        raise ValueError(f"{name} is None; it must hold one value per row")
    array = to_numpy(name, data)
    if array.ndim == 2 and array.shape[1] == 1:
        if warn:
            message = f"A column-vector {name} was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} has shape {array.shape}; it must hold one value per row")
    return array
