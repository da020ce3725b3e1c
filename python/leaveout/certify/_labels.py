"""Predicted and true labels of any type, as the integer codes that the engine compares."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._core import require_memory
from leaveout._data._frames import has_columns, is_pandas, names_of
from leaveout._data._labels import check_coding
from leaveout._data._numpy import is_missing

BLOCK_CELLS = 2**18


def _blocks(table: NDArray[Any]) -> Iterator[slice]:
    rows = 1 + BLOCK_CELLS // max(1, table.shape[1])
    return (slice(first, first + rows) for first in range(0, len(table), rows))


def _allocate(name: str, table: NDArray[Any], dtype: type) -> NDArray[Any]:
    size = float(table.size) * np.dtype(dtype).itemsize
    require_memory(size, f"a copy of {name} as integers", "pass int8 labels, or fewer rows")
    return np.empty(table.shape, dtype)


def _cast(name: str, table: NDArray[Any], dtype: type) -> NDArray[Any] | None:
    """The table as this integer type, if that changes no value."""
    if table.dtype.kind not in "biuf":
        return None
    if table.flags.c_contiguous and table.flags.aligned and table.dtype == dtype:
        return table
    codes = _allocate(name, table, dtype)
    for block in _blocks(table):
        with np.errstate(invalid="ignore"):
            codes[block] = table[block]
        if not np.array_equal(codes[block], table[block]):
            return None
    return codes


def _look_up(name: str, table: NDArray[Any], known: dict[Any, int]) -> NDArray[np.int32]:
    """Each label's entry in `known`, which numbers the new ones."""
    codes = _allocate(name, table, np.int32)
    for block in _blocks(table):
        labels = table[block].ravel().tolist()
        try:
            codes[block].flat[:] = [known[label] for label in labels]
        except TypeError as error:
            raise ValueError(f"{name} must hold one label in each place: {error}") from error
        for label in dict.fromkeys(labels):
            score = isinstance(label, float | np.floating) and not float(label).is_integer()
            if not (score or is_missing(label)):
                continue
            place = next(i for i, other in enumerate(labels) if other is label)
            row, column = divmod(place, table.shape[1])
            where = f"row {block.start + row}" + f", column {column}" * (table.shape[1] > 1)
            if is_missing(label):
                raise ValueError(f"{name} contains NaN at {where}; give every row a label")
            raise ValueError(
                f"{name} contains {label} at {where}; it must hold class labels, not scores, "
                "probabilities or a regression target"
            )
    return codes


def encode_together(
    name: str, predicted: NDArray[Any], y: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Codes of one type for a table of predicted labels and for y, equal where the labels are."""
    column = y[:, None]
    for dtype in (np.int8, np.int32):
        truth = _cast("y", column, dtype)
        codes = None if truth is None else _cast(name, predicted, dtype)
        if codes is not None and truth is not None:
            break
    else:
        known: dict[Any, int] = defaultdict(count().__next__)
        truth, codes = _look_up("y", column, known), _look_up(name, predicted, known)
    check_coding(name, predicted, y)
    return codes, truth[:, 0]


def require_same_order(name: str, indexed: Any, table_name: str, table: Any) -> None:
    """Values pair with a table's columns by position; refuse an index that says otherwise."""
    if not is_pandas(indexed) or not hasattr(indexed, "axes") or not has_columns(table):
        return
    index, columns = list(indexed.index), names_of(table)
    if index != columns and Counter(index) == Counter(columns):
        place = next(j for j, label in enumerate(index) if label != columns[j])
        raise ValueError(
            f"the index of {name} lists the columns of {table_name} in another order: it has "
            f"{index[place]!r} where they have {columns[place]!r}; pass "
            f"{name}.loc[{table_name}.columns]"
        )
