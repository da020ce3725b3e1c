"""Frames with text, category and boolean columns as matrices of floats."""

import copy
from collections.abc import Collection

import numpy as np

from leaveout import _core
from leaveout._data._arrays import to_floats
from leaveout._data._categories import MOST_CATEGORIES, Key
from leaveout._data._cells import CellEncoder
from leaveout._data._disguises import (
    doubt_quantities,
    reject_disguised,
    reject_times,
    require_same_kind,
)
from leaveout._data._table import Column, Columns
from leaveout._keeping import Keeper
from leaveout._saving import Saved
from leaveout._types import Floats, Integers, Table


class Encoder(Saved, Keeper):
    """Keeps numeric columns as they are, NaN included, and one-hot encodes the others.

    A missing category is a category. Each variable ends in a column for categories unseen at fit,
    so inner products and distances between rows do not depend on which rows it was fitted on.
    """

    def __init__(self, X: Table, *, skip_unreadable: bool = False) -> None:
        columns = Columns(X)
        self.names = columns.names
        # For each input column, its categories, or None if it is numeric.
        self.categories: list[list[Key] | None] = [None] * columns.shape[1]
        for position, column in columns.others():
            try:
                self.categories[position] = _find_categories(column)
                if skip_unreadable and self.categories[position] is None:
                    to_floats("X", column.values)
            except (TypeError, ValueError):
                if not skip_unreadable:
                    raise
                self.categories[position] = []

    @property
    def sources(self) -> Integers:
        """For each output column, the input column that it comes from."""
        if not self.has_categories:
            return np.arange(len(self.categories), dtype=np.int64)
        widths = [1 if found is None else len(found) + 1 for found in self.categories]
        return np.repeat(np.arange(len(widths), dtype=np.int64), widths)

    @property
    def output_names(self) -> list[str]:
        names = []
        for name, found in zip(self.names, self.categories, strict=True):
            labels = ["(missing)" if label is None else label for label in found or []]
            names += [name] if found is None else [f"{name}={c}" for c in [*labels, "(unseen)"]]
        return names

    def with_categories(self, categories: list[list[Key] | None]) -> "Encoder":
        other = copy.copy(self)
        other.categories = categories
        return other

    def widened_by(self, X: Table) -> "Encoder":
        """A copy that knows the categories of X as well."""
        columns, categories = Columns(X), list(self.categories)
        for position, found in enumerate(self.categories):
            if found is not None:
                column = _categorical(columns[position], found)
                categories[position] = _ordered(column.name, [*column.counts, *found])
        return self.with_categories(categories)

    def positions_in(self, other: "Encoder") -> Integers:
        """Where each output column lies among another encoder's. What that lacks is unseen."""
        positions, first = [], 0
        for own, found in zip(self.categories, other.categories, strict=True):
            place = {category: k for k, category in enumerate(found or [])}
            positions += [first + place.get(category, len(place)) for category in own or []]
            positions.append(first + len(place))
            first += len(place) + 1
        return np.array(positions, np.int64)

    @property
    def has_categories(self) -> bool:
        return self.categories.count(None) < len(self.categories)

    def transform(
        self, X: Table, *, allow_nan: bool = False, run: _core.Execution | None = None
    ) -> Floats:
        """Encode rows. The values of a numeric array are left for the engine to check."""
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f"
        if is_plain and not self.has_categories:
            return to_floats("X", X)
        cells = self._keep("cells", self.categories, lambda: CellEncoder(self.categories))
        encoded = cells.transform(X, allow_nan)
        return self._transform_columns(Columns(X), allow_nan, run) if encoded is None else encoded

    def _transform_columns(
        self, columns: Columns, allow_nan: bool, run: _core.Execution | None
    ) -> Floats:
        if columns.numeric_array is not None and not self.has_categories:
            return to_floats("X", columns.numeric_array)
        if columns.shape[1] != len(self.categories):
            raise ValueError(
                f"X has {columns.shape[1]} columns, but the model was set up for "
                f"{len(self.categories)}; pass the same columns"
            )
        sources = self.sources
        shape = (columns.shape[0], len(sources))
        _core.require_memory(8.0 * shape[0] * shape[1], "encoding X", "merge rare categories")
        encoded = np.zeros(shape)
        starts = np.searchsorted(sources, np.arange(columns.shape[1]))
        self._write_numbers(columns, encoded, starts, allow_nan)
        if self.has_categories:
            _core.write_ones(
                self._coded_columns(columns, starts), encoded, run or _core.Execution(1, None)
            )
        return encoded

    def in_parts(
        self, X: Table, allow_nan: bool
    ) -> tuple[Floats, Integers, list[tuple[Integers, Integers]], int]:
        """What the engine makes encoded rows from, for an X that has the right columns.

        These are the numbers and their places, the columns of categories, and the encoded width.
        """
        columns, sources = Columns(X), self.sources
        is_number = np.array([found is None for found in self.categories])
        starts = np.searchsorted(sources, np.arange(len(is_number)))
        numbers = np.empty((columns.shape[0], is_number.sum()))
        self._write_numbers(columns, numbers, np.cumsum(is_number) - 1, allow_nan)
        return numbers, starts[is_number], self._coded_columns(columns, starts), len(sources)

    def _write_numbers(
        self, columns: Columns, encoded: Floats, starts: Integers, allow_nan: bool
    ) -> None:
        for positions in columns.number_groups():
            if self.has_categories:
                positions = [k for k in positions if self.categories[k] is None]
            if positions:
                block = columns.block(positions)
                numbers = block if block.dtype.kind in "biuf" else to_floats("X", block)
                first, last = starts[positions[0]], starts[positions[-1]]
                adjacent = last - first == len(positions) - 1
                encoded[:, slice(first, last + 1) if adjacent else starts[positions]] = numbers
        for position, column in columns.others():
            if self.categories[position] is None:
                column.require_flat()
                name = f"column '{column.name}' of X"
                encoded[:, starts[position]] = to_floats(name, column.values)
        if None in self.categories:
            _require_usable(encoded, columns, starts, allow_nan)

    def _coded_columns(self, columns: Columns, starts: Integers) -> list[tuple[Integers, Integers]]:
        """For each column of categories: the output column of each code, and the rows' codes."""
        coded = []
        for position, found in enumerate(self.categories):
            if found is not None:
                column = _categorical(columns[position], found)
                place = {category: k for k, category in enumerate(found)}
                places = np.array([place.get(key, len(found)) for key in column.keys])
                coded.append((starts[position] + places, column.distinct[1]))
        return coded


def _categorical(column: Column, fitted: list[Key]) -> Column:
    column.require_flat()
    require_same_kind(column, fitted)
    return column


def _find_categories(column: Column) -> list[Key] | None:
    column.require_flat()
    if column.is_category:
        return _ordered(column.name, column.counts)
    if len(column) == 0 and column.values.dtype.kind in "OUS":
        return []
    if not column.is_text:
        reject_times(column)
    if not column.holds_categories:
        return None
    reject_disguised(column)
    categories = _ordered(column.name, column.counts)
    doubt_quantities(column)
    return categories


def _ordered(name: str, keys: Collection[Key]) -> list[Key]:
    """The distinct categories, in an order that does not depend on the rows'."""
    distinct = sorted({key for key in keys if key is not None})
    if len(distinct) > MOST_CATEGORIES:
        raise ValueError(
            f"column '{name}' of X has {len(distinct):,} categories, above the limit of "
            f"{MOST_CATEGORIES}; merge rare ones, encode it yourself or drop it"
        )
    return [*distinct, None] if None in keys else [*distinct]


def _require_usable(encoded: Floats, columns: Columns, starts: Integers, allow_nan: bool) -> None:
    bad = np.isinf(encoded) if allow_nan else ~np.isfinite(encoded)
    if bad.any():
        place = int(np.argmax(bad.any(axis=0)))
        row, name = int(np.argmax(bad[:, place])), columns.names[np.searchsorted(starts, place)]
        value = "NaN" if np.isnan(encoded[row, place]) else encoded[row, place]
        raise ValueError(
            f"X contains {value} at row {row}, column '{name}'; replace the value or remove the row"
        )
