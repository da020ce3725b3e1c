"""Counting, taking and adding rows, in the container that the user passed."""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from leaveout._data._frames import (
    has_columns,
    is_arrow,
    is_pandas,
    is_series,
    refuse_lazy,
    without_views,
)
from leaveout._data._numpy import to_numpy
from leaveout._types import Integers


def count_rows(name: str, data: Any) -> int:
    refuse_lazy(name, data)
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


def keeps_its_type(data: Any) -> bool:
    """Whether `take_rows` gives a frame or series. A lone Arrow column serves better as NumPy's."""
    return is_pandas(data) or has_columns(data) or (is_series(data) and not is_arrow(data))


def take_rows(data: Any, rows: Integers) -> Any:
    """The rows at these positions, in a container of the same type."""
    if isinstance(data, np.ndarray):
        return data.take(rows, axis=0) if data.flags.c_contiguous else data[rows]
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    if sparse.issparse(data):
        return data.tocsr()[rows].asformat(data.format)
    if not keeps_its_type(data):
        return take_rows(to_numpy("the data", data), rows)
    # The names of their columns may repeat, which narwhals refuses.
    if is_pandas(data):
        # pandas shares the memory if it takes all rows in order, and scikit-learn may write to it.
        return data.take(rows).copy() if len(rows) == len(data) else data.take(rows)
    if is_arrow(data):
        return without_views(data).take(rows)
    return nw.from_native(data, allow_series=True)[rows].to_native()


def row_blocks(data: Any, size: int) -> Iterator[tuple[slice, Any]]:
    """At most `size` rows at a time, with their place. They may share memory with the data."""
    count = count_rows("X", data)
    if count <= size:
        yield slice(0, count), data
        return
    for start in range(0, count, size):
        place = slice(start, min(start + size, count))
        is_array = type(data) is np.ndarray
        yield place, data[place] if is_array else take_rows(data, np.arange(start, place.stop))


def writable_copy(rows: Any) -> Any:
    """What a user's model gets in place of rows that are read again, since some work in place."""
    if isinstance(rows, np.ndarray):
        return rows.copy(order="K")
    copy = getattr(rows, "copy", None) or getattr(rows, "clone", None)
    return rows if copy is None else copy()


def append_row(table: Any, row: Any) -> Any:
    """The table and one more row, in a container of the table's type."""
    if keeps_its_type(table):
        return _concatenate(table, row)
    if sparse.issparse(table):
        return sparse.vstack([table, sparse.csr_matrix(row)], format=table.format)
    if isinstance(table, list):
        return [*table, *(row if isinstance(row, list) else np.asarray(row).tolist())]
    return np.concatenate([table, np.asarray(row)])


def _concatenate(table: Any, row: Any) -> Any:
    """The row may have wider types than the table, which narwhals' `concat` refuses."""
    libraries = nw.dependencies
    if is_pandas(table) and is_pandas(row):
        return libraries.get_pandas().concat([table, row], ignore_index=True)
    if is_arrow(table) and is_arrow(row):
        arrow = libraries.get_pyarrow()
        parts = [without_views(arrow.table(part)) for part in (table, row)]
        return arrow.concat_tables(parts, promote_options="permissive")
    if isinstance(row, type(table)):
        return libraries.get_polars().concat([table, row], how="vertical_relaxed")
    library = type(table).__module__.partition(".")[0]
    raise ValueError(f'method="full" was fitted on {library} data; pass X as that too')
