"""The columns of a frame or an array: numbers in blocks, and categories as keys and codes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from leaveout._data._arrays import require_2d
from leaveout._data._categories import Key, category_keys, distinct_in_array, distinct_in_series
from leaveout._data._frames import Frame, has_columns, is_category, names_of
from leaveout._data._numpy import to_numpy
from leaveout._keeping import cached_property
from leaveout._types import Table


class Column:
    """One column of X, read no further than is asked."""

    def __init__(self, name: str, source: nw.Series[Any] | NDArray[Any]) -> None:
        self.name, self._source = name, source
        self.is_category, self.is_text = False, False
        if isinstance(source, nw.Series):
            self.is_category = is_category(source.dtype)
            # narwhals guesses the type of pandas' objects from the first few.
            holds_objects = isinstance(getattr(source.to_native(), "dtype", None), np.dtype)
            self.is_text = source.dtype == nw.String and not holds_objects

    def __len__(self) -> int:
        return len(self._source)

    @cached_property
    def values(self) -> NDArray[Any]:
        source = self._source
        if isinstance(source, np.ndarray):
            return source
        values = to_numpy(f"column '{self.name}' of X", source.to_native())
        if values.dtype.kind == "f" and not source.dtype.is_float() and values.ndim == 1:
            # A missing value made floats of integers, which may no longer tell them apart.
            too_large = np.any(np.abs(values) >= 2.0**53)
            return np.array(source.to_list(), dtype=object) if too_large else values
        return values

    @property
    def is_nested(self) -> bool:
        return not (self.is_category or self.is_text) and self.values.ndim != 1

    def require_flat(self) -> None:
        if self.is_nested:
            raise ValueError(
                f"column '{self.name}' of X has the nested type {self._source.dtype}; give each of "
                "its parts a column"
            )

    @cached_property
    def types(self) -> set[type]:
        """Those of the values, in a column that `is_text` or `is_category` does not describe."""
        values = self.values
        return set(map(type, values)) if values.dtype == object else {values.dtype.type}

    @property
    def holds_categories(self) -> bool:
        if self.is_category or self.is_text:
            return True
        return not self.is_nested and any(issubclass(kind, str | bytes) for kind in self.types)

    @cached_property
    def distinct(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Values, and each row's position among them, or −1 where it is missing."""
        if isinstance(self._source, nw.Series) and (self.is_category or self.is_text):
            return distinct_in_series(self._source)
        return distinct_in_array(self.values)

    @cached_property
    def keys(self) -> list[Key]:
        """The category at each position of `distinct`. Some may repeat, or be in no row."""
        return [*category_keys(self.distinct[0]), None]

    @cached_property
    def counts(self) -> Counter[Key]:
        """The number of rows in each category."""
        shifted = self.distinct[1].astype(np.intp) + 1
        missing, *present = np.bincount(shifted, minlength=len(self.keys)).tolist()
        counts: Counter[Key] = Counter()
        for key, rows in zip(self.keys, [*present, missing], strict=True):
            counts[key] += rows
        return +counts


class Columns:
    """X, by the positions of its columns."""

    def __init__(self, X: Table) -> None:
        self._table = Frame(X) if has_columns(X) else to_numpy("X", X)
        self.shape = (
            self._table.native.shape if isinstance(self._table, Frame) else self._table.shape
        )
        require_2d("X", self.shape)

    @property
    def numeric_array(self) -> NDArray[Any] | None:
        """X, if it is an array of numbers."""
        table = self._table
        return table if isinstance(table, np.ndarray) and table.dtype.kind in "biufc" else None

    @cached_property
    def names(self) -> list[str]:
        table = self._table
        given = names_of(table.native) if isinstance(table, Frame) else range(self.shape[1])
        return list(map(str, given))

    def __getitem__(self, position: int) -> Column:
        table = self._table
        source = table.series(position) if isinstance(table, Frame) else table[:, position]
        return Column(self.names[position], source)

    def number_groups(self) -> list[list[int]]:
        """The positions of columns whose type allows only numbers, with one list for each type."""
        if isinstance(self._table, Frame):
            return self._table.number_groups
        return [] if self.numeric_array is None else [list(range(self.shape[1]))]

    def block(self, positions: list[int]) -> NDArray[Any]:
        """Columns from one of the `number_groups`."""
        table = self._table
        return table.block(positions) if isinstance(table, Frame) else table[:, positions]

    def others(self) -> Iterator[tuple[int, Column]]:
        """The columns outside the `number_groups`, with their positions."""
        groups = self.number_groups()
        if sum(map(len, groups)) < self.shape[1]:
            numbers = set().union(*groups)
            yield from ((k, self[k]) for k in range(self.shape[1]) if k not in numbers)
