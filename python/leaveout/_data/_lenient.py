"""Encoding for rows that a user's model takes, of which the engine reads only what it can."""

import contextlib

import numpy as np

from leaveout import _core
from leaveout._data._arrays import reads_as_number, to_floats
from leaveout._data._categories import Key
from leaveout._data._disguises import holds_numbers_for_text
from leaveout._data._encoding import Encoder
from leaveout._data._table import Column, Columns
from leaveout._guarantee import warn
from leaveout._types import Floats, Table


def encode_leniently(encoder: Encoder, X: Table) -> Floats:
    """A cell that cannot be read is a missing number or an unseen category, in its row alone."""
    try:
        return encoder.transform(X, allow_nan=True)
    except (TypeError, ValueError):
        columns = Columns(X)
        if columns.shape[1] != len(encoder.categories):
            raise
    size = 16.0 * columns.shape[0] * len(encoder.sources)
    _core.require_memory(size, "encoding X", "merge rare categories")
    fitted = enumerate(encoder.categories)
    return np.hstack([_block(_as_at_fit(columns[k], found), found) for k, found in fitted])


def _as_at_fit(column: Column, found: list[Key] | None) -> Column:
    """It warns where the column cannot be brought back to its form at fit."""
    if found is None:
        return _parse_text(column) if column.holds_categories else column
    with contextlib.suppress(TypeError, ValueError):  # Cells that can be no category.
        if found and not column.is_nested and holds_numbers_for_text(column, found):
            _warn_of_changed_kind(column, "numbers", "categories")
    return column


def _parse_text(column: Column) -> Column:
    """One stray cell makes text of a whole column in a file, and a model may still read it."""
    cells, unread = column.values.astype(object), 0
    for row, cell in enumerate(cells):
        if isinstance(cell, str | bytes):
            is_number = reads_as_number(cell)
            cells[row] = float(cell) if is_number else np.nan
            unread += not is_number and len(cell.strip()) > 0
    if 2 * unread > len(cells):
        _warn_of_changed_kind(column, "text", "numbers")
    return Column(column.name, cells)


def _warn_of_changed_kind(column: Column, now: str, at_fit: str) -> None:
    warn(
        f"column '{column.name}' of X holds {now}, but at fit it held {at_fit}, so the widths "
        "cannot follow it and coverage may fall; pass it in the same form"
    )


def _block(column: Column, found: list[Key] | None) -> Floats:
    if found == []:
        return np.ones((len(column), 1))
    try:
        column.require_flat()
        if found is None:
            return to_floats("X", column.values)[:, None]
        place = {category: k for k, category in enumerate(found)}
        places = np.array([place.get(key, len(found)) for key in column.keys])
        return (places[column.distinct[1], None] == np.arange(len(found) + 1)).astype(float)
    except (TypeError, ValueError):
        if len(column) == 1:
            return np.array([[np.nan] if found is None else [0.0] * len(found) + [1.0]])
    halves = np.array_split(column.values, 2)
    return np.vstack([_block(Column(column.name, half), found) for half in halves])
