"""The `by` of a coverage report, as named groups of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._core import conformal as _engine
from leaveout._data._arrays import to_floats
from leaveout._data._frames import as_series, is_category, is_series
from leaveout._data._labels import encode_labels, kind_of_label
from leaveout._data._numpy import as_column, is_missing
from leaveout._data._rows import require_same_rows
from leaveout._options import check_choice
from leaveout._plotting import plain_number
from leaveout._types import Floats, Integers

# A number or a date with more distinct values than this is cut into bands.
MOST_VALUES = 20


class Groups:
    """`codes` numbers each row's group, in the order of `names`."""

    def __init__(self, by: Any, results: NDArray[Any], n_bands: int) -> None:
        """`results` are intervals or sets, at one level."""
        are_sets = results.dtype == bool
        if isinstance(by, str):
            self.title = check_choice("by", by, ("size",) if are_sets else ("prediction", "width"))
            values = results.sum(axis=1) if are_sets else _from_intervals(by, results)
            keeps_values = False
        else:
            self.title = str(getattr(by, "name", None) or "group")
            values = as_column("by", by)
            keeps_values = is_series(by) and is_category(as_series(by).dtype)
        require_same_rows("by", len(values), "sets" if are_sets else "intervals", len(results))
        missing = _missing(values)
        distinct, codes = encode_labels("by", values[~missing])
        self.are_bands = len(distinct) > MOST_VALUES and not keeps_values and _is_ordered(distinct)
        if self.are_bands:
            self.names, codes = _bands(distinct, codes, n_bands)
        else:
            self.names = [group_name(value, exactly=not isinstance(by, str)) for value in distinct]
        self.codes = np.full(len(values), len(self.names), np.int64)
        self.codes[~missing] = codes
        if missing.any():
            self.names.append("(missing)")


def _from_intervals(by: str, intervals: Floats) -> Floats:
    """The middle of a one-sided interval is its bound. Sizes that differ by rounding are equal."""
    lower, upper = intervals.T
    with np.errstate(invalid="ignore", over="ignore"):
        if by == "width":
            return _merge_close(upper - lower)
        middle = np.where(np.isinf(upper), lower, lower / 2 + upper / 2)
    middle = np.where(np.isinf(lower), upper, middle)
    return np.where(np.isinf(middle), np.nan, middle)


def _merge_close(widths: Floats) -> Floats:
    """Rounding blurs equal widths. If all lie in tight clusters, each cluster is one value."""
    distinct, codes = np.unique(widths, return_inverse=True)
    starts = np.r_[True, distinct[1:] > 1.001 * distinct[:-1]]
    least = distinct[starts][np.cumsum(starts) - 1]
    return least[codes] if np.all(distinct <= 1.01 * least) else widths


def _missing(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype == object:
        return np.fromiter(map(is_missing, values), bool, len(values))
    return values != values


def _is_ordered(distinct: NDArray[Any]) -> bool:
    first = distinct[0]
    is_time = distinct.dtype.kind in "Mm" or hasattr(first, "isoformat")
    return is_time or kind_of_label(first) in ("numbers", "Decimal values")


def _bands(distinct: NDArray[Any], codes: Integers, n_bands: int) -> tuple[list[str], Integers]:
    bands = _engine.band_rows(to_floats("by", codes), n_bands)
    ends = [codes[bands == band] for band in range(bands.max() + 1)]
    spans = [(distinct[held.min()], distinct[held.max()]) for held in ends]
    # Short numbers are used only if they tell the bands apart.
    for exactly in (False, True):
        names = [
            " to ".join(dict.fromkeys(group_name(end, exactly) for end in span)) for span in spans
        ]
        if len({group_name(low, exactly) for low, _ in spans}) == len(spans):
            break
    return names, bands


def group_name(value: Any, exactly: bool) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    if not isinstance(value, float | np.floating):
        return str(value)
    return str(value).removesuffix(".0") if exactly else plain_number(float(value))
