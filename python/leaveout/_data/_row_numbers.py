"""Any rows as numbers that can be hashed: equal rows get equal numbers, in any batch or container.

Numbers stay as they are, a missing value is NaN, and anything else becomes a checksum.
"""

import datetime
import math
import zlib
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leaveout._data._arrays import TIMES, to_floats
from leaveout._data._frames import has_columns
from leaveout._data._numpy import is_missing, to_numpy
from leaveout._data._table import Column, Columns
from leaveout._types import Floats, Table


def row_numbers(X: Table) -> Floats | sparse.csr_array:
    """Rows by columns, for any data that a user's model reads, such as documents or images.

    They are sparse, with no cell listed twice, if X is sparse.
    """
    if has_columns(X):
        return _of_frame(Columns(X))
    if sparse.issparse(X):
        rows = sparse.csr_array(X, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        return rows
    cells = to_numpy("X", X)
    return _of_cells(cells.reshape(len(cells), math.prod(cells.shape[1:])))


def _of_frame(columns: Columns) -> Floats:
    numbers = np.empty(columns.shape)
    for positions in columns.number_groups():
        numbers[:, positions] = _of_cells(columns.block(positions))
    for position, column in columns.others():
        numbers[:, position] = _of_column(column)
    return numbers


def _of_column(column: Column) -> Floats:
    if column.is_category or column.is_text:
        values, codes = column.distinct
        return np.append(_of_cells(values), np.nan)[codes]
    return _of_cells(np.fromiter(column.values, object) if column.is_nested else column.values)


def _of_cells(cells: NDArray[Any]) -> Floats:
    if cells.dtype.kind in "biuf":
        return to_floats("X", cells)
    if cells.dtype.kind in "Mm":
        cells = cells.astype(f"{cells.dtype.kind}8[us]")
    return np.array([_of_cell(cell) for cell in cells.ravel().tolist()]).reshape(cells.shape)


def _of_cell(cell: Any) -> float:
    if isinstance(cell, str):
        return _checksum(cell)
    if isinstance(cell, Real | np.bool_) and not isinstance(cell, np.timedelta64):
        return float(min(max(cell, -1e300), 1e300))
    if isinstance(cell, Mapping):
        return _checksum(str(sorted((str(key), _of_cell(item)) for key, item in cell.items())))
    if isinstance(cell, list | tuple | np.ndarray):
        return _checksum(str([_of_cell(item) for item in cell]))
    if cell is None or type(cell).__name__ == "NAType":
        return np.nan
    if isinstance(cell, TIMES):
        return np.nan if is_missing(cell) else _checksum(str(_plain_time(cell)))
    return float(cell) if isinstance(cell, Decimal) else _checksum(joblib.hash(cell))


def _plain_time(time: Any) -> Any:
    """Libraries differ in whether they keep zones, and dates apart from midnights."""
    if isinstance(time, datetime.datetime) and time.tzinfo is not None:
        time = time.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(time, datetime.timedelta | np.timedelta64):
        return np.timedelta64(time, "us")
    return time if isinstance(time, datetime.time) else np.datetime64(time, "us")


def _checksum(text: str) -> float:
    """Of 24 bits, which single precision holds exactly."""
    return float(zlib.crc32(text.encode(errors="replace")) >> 8)
