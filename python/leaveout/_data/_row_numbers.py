"""Any rows as numbers that can be hashed: equal rows get equal numbers, in any batch or container.

Numbers stay as they are, a missing value is NaN, and anything else becomes a checksum.
"""

import zlib
from collections.abc import Mapping
from numbers import Real
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from leaveout._data._arrays import TIMES, to_floats
from leaveout._data._frames import has_columns
from leaveout._data._numpy import is_missing, to_numpy
from leaveout._data._table import Column, Columns
from leaveout._types import Floats, Table


def row_numbers(X: Table) -> Floats:
    """Rows by columns. X may be any dense data that a user's model reads, such as documents."""
    if has_columns(X):
        return _of_frame(Columns(X))
    try:
        cells = to_numpy("X", X)
    except ValueError:  # Its rows differ in length, as lists of words do.
        cells = np.fromiter(X, object, len(X))
    return _of_cells(cells.reshape(len(cells), int(np.prod(cells.shape[1:]))))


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
    if isinstance(cell, Real | np.bool_):
        return float(min(max(cell, -1e300), 1e300))
    if isinstance(cell, Mapping):
        return _checksum(str(sorted((str(key), _of_cell(item)) for key, item in cell.items())))
    if isinstance(cell, list | tuple | np.ndarray):
        return _checksum(str([_of_cell(item) for item in cell]))
    if cell is None or type(cell).__name__ == "NAType" or isinstance(cell, TIMES):
        return np.nan if is_missing(cell) else _checksum(str(cell))
    return float(cell) if hasattr(cell, "as_integer_ratio") else _checksum(joblib.hash(cell))


def _checksum(text: str) -> float:
    """Of 24 bits, which single precision holds exactly."""
    return float(zlib.crc32(text.encode(errors="replace")) >> 8)
