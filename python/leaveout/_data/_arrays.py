"""Users' arrays, series and frames as clean NumPy arrays. Inputs are never written to."""

import datetime
import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from leaveout import _core
from leaveout._types import Floats, Integers

TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
# NumPy would turn some of these into floats without a word.
_NOT_NUMBERS = (str, bytes, complex, np.complexfloating, *TIMES)


def library_of(data: Any) -> str:
    """ "pandas" or "polars" for their frames and series, without importing either; else ""."""
    roots = (base.__module__.partition(".")[0] for base in type(data).__mro__)
    return next((root for root in roots if root in ("pandas", "polars")), "")


def is_frame(data: Any) -> bool:
    return bool(library_of(data)) and hasattr(type(data), "columns")


def to_numpy(name: str, data: Any) -> NDArray[Any]:
    """Any dense container as an array; missing values of every kind become NaN or None."""
    if sparse.issparse(data):
        raise TypeError(f"{name} is sparse, and this needs dense data; pass {name}.toarray()")
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        numeric = data.dtype.kind in "biuf"
        return np.ma.filled(data.astype(float if numeric else object), np.nan)
    if library_of(data) == "polars" and _needs_objects(data):
        return np.array(data.rows() if is_frame(data) else data.to_list(), dtype=object)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths; make them equal") from error
    if array.dtype.kind in "US" and isinstance(data, list | tuple):
        # NumPy would turn the numbers and NaNs among text into text too.
        mixed = np.asarray(data, dtype=object)
        if not all(isinstance(value, str | bytes) for value in mixed.flat):
            return mixed
    if array.dtype == object and library_of(data) == "pandas":
        return np.where(np.asarray(data.isna()), None, array)  # type: ignore[call-overload]
    return array


def _needs_objects(data: Any) -> bool:
    """Polars cannot export 128-bit integers, and exports dates beside numbers as numbers."""
    kinds = data.dtypes if is_frame(data) else [data.dtype]
    hides_dates = len(kinds) > 1 and any(kind.is_temporal() for kind in kinds)
    return len(data) > 0 and (hides_dates or any(str(kind).endswith("Int128") for kind in kinds))


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def to_floats(name: str, array: NDArray[Any]) -> Floats:
    """A C-ordered float64 array, which is `array` itself if it is one."""
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers")
    if array.dtype.kind not in "biuf":
        absent = []
        for position, value in np.ndenumerate(array):
            if array.dtype != object or isinstance(value, _NOT_NUMBERS):
                raise ValueError(
                    f"{name} must hold numbers, but row {position[0] if position else 0} holds "
                    f"{str(value)!r}; convert it"
                )
            if type(value).__name__ == "NAType":
                absent.append(position)
        array = array.copy() if absent else array
        for position in absent:
            array[position] = None
    if array.dtype != np.float64 or not array.flags.c_contiguous:
        _core.require_memory(8.0 * array.size, f"a float64 copy of {name}", "use fewer rows")
    try:
        with np.errstate(over="ignore"):
            return np.require(array, np.float64, ["C", "A", "E"])
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name} must hold numbers: {error}") from error


def as_column(name: str, data: Any, *, warn: bool = False) -> NDArray[Any]:
    """One value per row, of any type. `warn` gives scikit-learn's warning on shape (n, 1)."""
    if data is None:
        raise ValueError(f"this requires {name} to be passed, but the target {name} is None")
    array = to_numpy(name, data)
    if array.ndim == 2 and array.shape[1] == 1:
        if warn:
            message = f"A column-vector {name} was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} has shape {array.shape}; it must hold one value per row")
    return array


def as_vector(name: str, data: Any, *, finite: bool = True, warn: bool = False) -> Floats:
    """One float per row; with `finite`, NaN and infinity are errors that name the row."""
    vector = to_floats(name, as_column(name, data, warn=warn))
    if finite:
        _core.require_finite(name, vector)
    return vector


def require_2d(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"{name} has shape {shape}; it must be 2-D, rows by columns. Reshape your data with "
            f"{name}.reshape(-1, 1) for one column or {name}.reshape(1, -1) for one row; a "
            "series needs to_numpy() first"
        )


def as_matrix(name: str, data: Any) -> Floats:
    """Rows by columns of floats. Their values are for the engine to check."""
    array = to_numpy(name, data)
    require_2d(name, array.shape)
    return to_floats(name, array)


def encode_labels(name: str, data: Any, *, warn: bool = False) -> tuple[NDArray[Any], Integers]:
    """The distinct labels in sorted order, and each row's position among them."""
    labels = as_column(name, data, warn=warn)
    missing = [is_missing(v) for v in labels] if labels.dtype == object else labels != labels
    if np.any(missing):
        raise ValueError(f"{name} contains NaN at row {np.argmax(missing)}; give every row a label")
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"{name} mixes labels of different types; convert them to one") from error
    return classes, codes.astype(np.int64, copy=False)


def count_rows(name: str, data: Any) -> int:
    shape = getattr(data, "shape", None)
    if shape is not None and len(shape) > 0:
        return int(shape[0])
    if shape is None and hasattr(data, "__len__") and not isinstance(data, str | bytes | dict):
        return len(data)
    if shape is None and hasattr(data, "__array__"):
        return count_rows(name, np.asarray(data))
    raise ValueError(f"{name} is a {type(data).__name__} without rows; pass an array or a frame")


def require_same_rows(name: str, rows: int, other: str, other_rows: int) -> None:
    if rows != other_rows:
        raise ValueError(
            f"{name} has {rows} rows but {other} has {other_rows}; they must have the same number"
        )


def take_rows(data: Any, rows: Integers) -> Any:
    """The rows at these positions, in a container of the same type."""
    library = library_of(data)
    if library:
        return data.take(rows) if library == "pandas" else data[rows]
    if sparse.issparse(data):
        return data.tocsr()[rows].asformat(data.format)
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    array = data if isinstance(data, np.ndarray) else np.asarray(data)
    return array.take(rows, axis=0) if array.flags.c_contiguous else array[rows]


def predict_vector(model: Any, X: Any) -> Floats:
    """A user's model's predictions as one finite float per row."""
    return predict_with_epsilon(model, X)[0]


def predict_with_epsilon(model: Any, X: Any) -> tuple[Floats, float]:
    """The same, and the `epsilon_of` the model's answer."""
    rows = count_rows("X", X)
    if rows == 0:
        return np.empty(0), 0.0
    name = f"the prediction of {type(model).__name__}"
    answer = as_column(name, model.predict(X))
    predictions = as_vector(name, answer)
    require_same_rows(name, len(predictions), "X", rows)
    return predictions, epsilon_of(answer)


def epsilon_of(answer: NDArray[Any]) -> float:
    """The relative size of one rounding error in the array's type."""
    return float(np.finfo(answer.dtype).eps) if answer.dtype.kind == "f" else 0.0


def append_row(table: Any, row: Any) -> Any:
    """The table and one more row, in a container of the table's type."""
    library = library_of(table)
    if library:
        module = sys.modules[library]
        if library_of(row) != library:
            raise ValueError(f'method="full" was fitted on {library} data; pass X as that too')
        options = {"ignore_index": True} if library == "pandas" else {"how": "vertical_relaxed"}
        return module.concat([table, row], **options)
    if sparse.issparse(table):
        return sparse.vstack([table, sparse.csr_matrix(row)], format=table.format)
    if isinstance(table, list):
        return [*table, *(row if isinstance(row, list) else np.asarray(row).tolist())]
    return np.concatenate([table, np.asarray(row)])
