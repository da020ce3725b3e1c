"""Encodes a few rows cell by cell, since reading one column of a frame costs as much as that.

It takes only cells whose meaning is plain, and leaves all others and every error to `Encoder`. A
missing cell is taken as missing, whatever the type of its column.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
from narwhals.stable.v2 import dependencies as libraries

from leaveout import _core
from leaveout._data._categories import Key
from leaveout._data._frames import is_arrow_frame, is_pandas_frame, is_polars_frame
from leaveout._types import Floats, Table

# Beyond this many, whole columns are quicker.
MOST_ROWS = 16


class CellEncoder:
    """Takes each input column's categories, or None if it is numeric, as `Encoder` holds them."""

    def __init__(self, categories: Sequence[list[Key] | None]) -> None:
        self._n_columns, self._width = len(categories), 0
        # For each column of categories: its position, their output columns, and that of the unseen.
        self._coded: list[tuple[int, dict[Key, int], int]] = []
        places = []
        for position, found in enumerate(categories):
            if found is None:
                places.append(self._width)
            else:
                known = {category: self._width + k for k, category in enumerate(found)}
                self._width += len(found)
                self._coded.append((position, known, self._width))
            self._width += 1
        self._number_places = np.array(places, np.intp) if self._coded else slice(None)
        self._is_number = [found is None for found in categories]

    def transform(self, X: Table, allow_nan: bool) -> Floats | None:
        """None if it cannot tell."""
        shape: tuple[int, ...] = getattr(X, "shape", ())
        if len(shape) != 2 or not 0 < shape[0] <= MOST_ROWS or shape[1] != self._n_columns:
            return None
        rows = _rows_of(X, as_numbers=not self._coded)
        if rows is None:
            return None
        encoded = (
            np.array(rows, float, order="C") if isinstance(rows, np.ndarray) else self._read(rows)
        )
        if encoded is None:
            return None
        if allow_nan:
            return None if np.count_nonzero(np.isinf(encoded)) else encoded
        return encoded if np.count_nonzero(np.isfinite(encoded)) == encoded.size else None

    def _read(self, rows: Sequence[Sequence[Any]]) -> Floats | None:
        encoded = np.zeros((len(rows), self._width))
        for row, cells in enumerate(rows):
            try:
                numbers = _core.read_plain_numbers(
                    list(compress(cells, self._is_number)) if self._coded else cells
                )
            except OverflowError:
                return None
            if numbers is None:
                return None
            encoded[row, self._number_places] = numbers
            for position, known, unseen in self._coded:
                place = _place_of(cells[position], known, unseen)
                if place is None:
                    return None
                encoded[row, place] = 1
        return encoded


def _rows_of(X: Any, *, as_numbers: bool) -> np.ndarray | Sequence[Sequence[Any]] | None:
    """The cells as Python objects, or None if the container has no quick way to them.

    With `as_numbers`, an array of numbers may come in their place.
    """
    if is_pandas_frame(X):
        cells = X.to_numpy(None if as_numbers else object)
        if cells.dtype.kind in "biuf":
            return cells
        return cells.tolist() if cells.dtype == object else None
    if is_polars_frame(X):
        try:
            return X.rows()
        except libraries.get_polars().exceptions.PanicException:  # A date that Python cannot hold.
            return None
    if is_arrow_frame(X):
        return _arrow_rows(X, as_numbers)
    return X.tolist() if type(X) is np.ndarray and X.dtype == object else None


def _arrow_rows(X: Any, as_numbers: bool) -> np.ndarray | Sequence[Sequence[Any]] | None:
    if as_numbers:
        # Arrow refuses other types than integers and floats. Its batches have had tensors since
        # version 16, and its tables got them later.
        with suppress(TypeError, NotImplementedError, AttributeError):
            batches = [X] if hasattr(X, "to_tensor") else X.to_batches()
            if len(batches) == 1:
                return batches[0].to_tensor(null_to_nan=True).to_numpy()
    try:
        return list(zip(*[column.to_pylist() for column in X.columns], strict=True))
    except (ValueError, OverflowError):  # A date that Python cannot hold.
        return None


def _place_of(cell: Any, known: dict[Key, int], unseen: int) -> int | None:
    kind = type(cell)
    if kind is str or cell is None:
        return known.get(cell, unseen)
    if kind is int or kind is bool:
        # A number that is not known may stand where text should.
        return known.get(str(cell))
    is_missing = cell != cell if kind is float else kind.__name__ == "NAType"
    return known.get(None, unseen) if is_missing else None
