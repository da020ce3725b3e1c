"""Encoding for rows that a user's model takes, of which the engine reads only what it can."""

import numpy as np

from leaveout import _core
from leaveout._data._arrays import to_floats
from leaveout._data._categories import Key
from leaveout._data._encoding import Encoder
from leaveout._data._table import Column, Columns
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
    return np.hstack([_block(columns[k], found) for k, found in enumerate(encoder.categories)])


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
