"""Users' data as arrays of floats."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout import _core
from leaveout._data._numpy import as_column, to_numpy
from leaveout._data._rows import count_rows, require_same_rows, writable_copy
from leaveout._types import Floats

TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
# NumPy would turn some of these into floats without a word.
_NOT_NUMBERS = (str, bytes, complex, np.complexfloating, *TIMES)


def reads_as_number(text: Any) -> bool:
    try:
        float(text)
    except (TypeError, ValueError):
        return False
    return True


def first_non_number(array: NDArray[Any]) -> tuple[int, ...] | None:
    """Where the first text, date or complex number is.

    One stray cell makes text of a whole column in a file, so text such as "1.5" is blamed last.
    """
    first = None
    for position, value in np.ndenumerate(array):
        if array.dtype != object or isinstance(value, _NOT_NUMBERS):
            if not (isinstance(value, str | bytes) and reads_as_number(value)):
                return position
            first = position if first is None else first
    return first


def _without_non_numbers(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """Refuse what is no number, and turn pandas' NA into None, which NumPy reads as NaN."""
    types = set(map(type, array.flat))
    doubted = array.dtype != object or any(issubclass(kind, _NOT_NUMBERS) for kind in types)
    if doubted and (position := first_non_number(array)) is not None:
        raise ValueError(
            f"{name} must hold numbers, but row {position[0] if position else 0} holds "
            f"{str(array[position])!r}; convert it"
        )
    if not any(kind.__name__ == "NAType" for kind in types):
        return array
    present = (None if type(value).__name__ == "NAType" else value for value in array.flat)
    return np.fromiter(present, object, array.size).reshape(array.shape)


def to_floats(name: str, array: NDArray[Any]) -> Floats:
    """A C-ordered float64 array, which is `array` itself if it is one."""
    if type(array) is np.ndarray and array.dtype == np.float64 and array.flags.carray:
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers")
    if array.dtype.kind not in "biuf":
        array = _without_non_numbers(name, array)
    if array.dtype != np.float64 or not array.flags.c_contiguous:
        _core.require_memory(8.0 * array.size, f"a float64 copy of {name}", "use fewer rows")
    try:
        with np.errstate(over="ignore"):
            return np.require(array, np.float64, ["C", "A", "E"])
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name} must hold numbers: {error}") from error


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


def predict_vector(model: Any, X: Any) -> Floats:
    """A user's model's predictions as one finite float per row."""
    return predict_with_epsilon(model, X)[0]


def predict_with_epsilon(model: Any, X: Any, may_write: bool = True) -> tuple[Floats, float]:
    """The same, and the `epsilon_of` the model's answer."""
    rows = count_rows("X", X)
    if rows == 0:
        return np.empty(0), 0.0
    name = f"the prediction of {type(model).__name__}"
    answer = as_column(name, model.predict(writable_copy(X) if may_write else X))
    predictions = as_vector(name, answer)
    require_same_rows(name, len(predictions), "X", rows)
    return predictions, epsilon_of(answer)


def epsilon_of(answer: NDArray[Any]) -> float:
    """The relative size of one rounding error in the array's type."""
    return float(np.finfo(answer.dtype).eps) if answer.dtype.kind == "f" else 0.0
