"""Frames with text, category and boolean columns as matrices of floats."""

import copy
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout import _core
from leaveout._data._arrays import (
    TIMES,
    is_frame,
    is_missing,
    library_of,
    require_2d,
    to_floats,
    to_numpy,
)
from leaveout._saving import Saved
from leaveout._types import Floats, Integers, Table

MOST_CATEGORIES = 500
# The quantifiers are possessive, or padded text would take cubic time.
_NUMBER = re.compile(
    r"\s*+[-+−(]?\s*+[$€£]?\s*+[-+]?[.,]?\d[\d.,'\s]*+([eE][-+]?\d+)?\s*+[%$€£)]?\s*+"
)
_DATE = re.compile(r"\s*(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\w{1,3}\3\d\d(\d\d)?)([ T].*+)?\s*")
_TEXT_TYPE = re.compile(r"(large_)?str(ing)?\b")
_DATE_REMEDY = "turn it into numbers, such as the month or the days since a start, or drop it"


class Encoder(Saved):
    """Keeps numeric columns as they are, NaN included, and one-hot encodes the others.

    A missing category is a category. Each variable ends in a column for categories unseen at fit,
    so inner products and distances between rows do not depend on which rows it was fitted on.
    """

    def __init__(self, X: Table) -> None:
        self.names: list[str] = []
        # For each input column, its categories, or None if it is numeric.
        self.categories: list[list[str | None] | None] = []
        table = _as_table(X)
        if _is_numeric_array(table):
            self.names = [str(column) for column in range(table.shape[1])]
            self.categories = [None] * table.shape[1]
            return
        for name, values, declared in _split_columns(table):
            self.names.append(name)
            self.categories.append(_find_categories(name, values, declared))

    @property
    def sources(self) -> Integers:
        """For each output column, the input column that it comes from."""
        widths = [1 if found is None else len(found) + 1 for found in self.categories]
        return np.repeat(np.arange(len(widths), dtype=np.int64), widths)

    @property
    def output_names(self) -> list[str]:
        names = []
        for name, found in zip(self.names, self.categories, strict=True):
            labels = ["(missing)" if label is None else label for label in found or []]
            names += [name] if found is None else [f"{name}={c}" for c in [*labels, "(unseen)"]]
        return names

    def with_categories(self, categories: list[list[str | None] | None]) -> "Encoder":
        other = copy.copy(self)
        other.categories = categories
        return other

    def widened_by(self, X: Table) -> "Encoder":
        """A copy that knows the categories of X as well."""
        categories = list(self.categories)
        for k, (name, values, _) in enumerate(_split_columns(_as_table(X))):
            if (found := self.categories[k]) is not None:
                _require_same_kind(name, values, found)
                categories[k] = _ordered(name, [*_category_keys(values), *found])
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
        return any(found is not None for found in self.categories)

    def transform(self, X: Table, *, allow_nan: bool = False) -> Floats:
        """Encode rows. The values of a numeric array are left for the engine to check."""
        table = _as_table(X)
        if _is_numeric_array(table) and not self.has_categories:
            return to_floats("X", table)
        shape = (table.shape[0], len(self.sources))
        _core.require_memory(8.0 * shape[0] * shape[1], "encoding X", "merge rare categories")
        encoded = np.zeros(shape)
        first = 0
        for (name, values, _), found in zip(_split_columns(table), self.categories, strict=True):
            if found is None:
                encoded[:, first] = _as_numbers(name, values, allow_nan)
                first += 1
                continue
            _require_same_kind(name, values, found)
            position = {category: first + k for k, category in enumerate(found)}
            first += len(found) + 1
            hot = [position.get(key, first - 1) for key in _category_keys(values)]
            encoded[np.arange(shape[0]), np.array(hot, dtype=np.int64)] = 1
        return encoded


def _as_table(X: Table) -> Table:
    table = X if is_frame(X) else to_numpy("X", X)
    require_2d("X", table.shape)
    return table


def _is_numeric_array(table: Table) -> bool:
    return isinstance(table, np.ndarray) and table.dtype.kind in "biufc"


def _split_columns(table: Table) -> Iterator[tuple[str, NDArray[Any], bool]]:
    """Each column's name, its values, and whether its type declares it categorical."""
    for k in range(table.shape[1]):
        if isinstance(table, np.ndarray):
            yield str(k), table[:, k], False
            continue
        series = table.iloc[:, k] if library_of(table) == "pandas" else table.to_series(k)
        name, kind = str(table.columns[k]), str(series.dtype).lower()
        values = to_numpy(f"column '{name}' of X", series)
        if values.ndim != 1:
            raise ValueError(
                f"column '{name}' of X has the nested type {series.dtype}; give each of its parts "
                "a column"
            )
        if values.dtype.kind == "f" and "float" not in kind and np.any(np.abs(values) >= 2.0**53):
            # A missing value made floats of integers, which no longer tell their categories apart.
            values = np.array(series.to_list(), dtype=object)
        # Text that is missing in all of these rows is still text in others.
        empty_text = _TEXT_TYPE.match(kind) is not None and all(map(is_missing, values))
        yield name, values, empty_text or kind.startswith(("categor", "enum", "dictionary"))


def _category_keys(values: NDArray[Any]) -> list[str | None]:
    def key(value: Any) -> str | None:
        if isinstance(value, str):
            return str(value)
        if is_missing(value):
            return None
        # Integer categories turn into floats in a batch that has a missing one.
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        return str(int(value) if whole else value)

    # A category keeps its key whatever the unit or the width of the type that holds it.
    if values.dtype.kind in "Mm":
        values = values.astype(f"{values.dtype.kind}8[us]")
    elif values.dtype == np.float32:
        values = np.where(values == np.floor(values), values, values.astype(str).astype(float))
    return [key(value) for value in values.tolist()]


def _require_same_kind(name: str, values: NDArray[Any], found: list[str | None]) -> None:
    """Numbers where there was text would all pass as unseen categories."""
    known = [category for category in found if category is not None]
    numbers = values.dtype.kind in "iuf" and not np.isnan(values).all()
    if numbers and known and not any(map(_NUMBER.fullmatch, known)):
        raise ValueError(
            f"column '{name}' of X holds numbers, but at fit it held categories such as "
            f"'{known[0]}'; pass it in the same form"
        )


def _find_categories(name: str, values: NDArray[Any], declared: bool) -> list[str | None] | None:
    if len(values) == 0 and values.dtype.kind in "OUS":
        return []
    kinds = set(map(type, values)) if values.dtype == object else {values.dtype.type}
    if not declared and any(issubclass(k, TIMES) or k.__name__ == "Period" for k in kinds):
        raise ValueError(f"column '{name}' of X holds dates or times; {_DATE_REMEDY}")
    if not declared and not any(issubclass(kind, str | bytes) for kind in kinds):
        return None
    keys = _category_keys(values)
    if not declared:
        distinct = sorted({key for key in keys if key is not None})
        _reject_disguised(name, distinct, len(keys) - keys.count(None))
    return _ordered(name, keys)


def _ordered(name: str, keys: list[str | None]) -> list[str | None]:
    """The distinct categories, in an order that does not depend on the rows'."""
    distinct = sorted({key for key in keys if key is not None})
    if len(distinct) > MOST_CATEGORIES:
        raise ValueError(
            f"column '{name}' of X has {len(distinct):,} categories, above the limit of "
            f"{MOST_CATEGORIES}; merge rare ones, encode it yourself or drop it"
        )
    return [*distinct, None] if None in keys else [*distinct]


def _reject_disguised(name: str, distinct: list[str], present: int) -> None:
    """Refuse text that is really dates, numbers or identifiers."""
    keep = "if these are categories, give the column a category type"
    for pattern, what, remedy in (
        (_DATE, "dates", _DATE_REMEDY),
        (_NUMBER, "numbers", "convert it to numbers"),
    ):
        matches = [text for text in distinct if pattern.fullmatch(text)]
        if 2 * len(matches) > len(distinct):
            raise ValueError(
                f"column '{name}' of X holds {what} saved as text, such as '{matches[0]}'; "
                f"{remedy}, or, {keep}"
            )
    if len(distinct) > 20 and len(distinct) > 0.9 * present:
        raise ValueError(
            f"column '{name}' of X looks like an identifier, with {len(distinct):,} distinct "
            f"values in {present:,} rows; drop it, or, {keep}"
        )


def _as_numbers(name: str, values: NDArray[Any], allow_nan: bool) -> Floats:
    numbers = to_floats(f"column '{name}' of X", values)
    bad = np.isinf(numbers) if allow_nan else ~np.isfinite(numbers)
    if bad.any():
        row = int(np.argmax(bad))
        value = "NaN" if np.isnan(numbers[row]) else numbers[row]
        raise ValueError(
            f"X contains {value} at row {row}, column '{name}'; replace the value or remove the row"
        )
    return numbers
