"""Columns that would pass for categories, but hold dates, numbers or identifiers."""

import re

import numpy as np

from leaveout._data._arrays import TIMES, reads_as_number
from leaveout._data._categories import Key
from leaveout._data._table import Column
from leaveout._guarantee import warn

# The quantifiers are possessive, or padded text would take cubic time.
_NUMBER = re.compile(
    r"\s*+[-+−(]?\s*+[$€£]?\s*+[-+]?[.,]?\d[\d.,'\s]*+([eE][-+]?\d+)?\s*+[%$€£)]?\s*+"
)
_DATE = re.compile(r"\s*(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\w{1,3}\3\d\d(\d\d)?)([ T].*+)?\s*")
# Digits that start a word are a quantity. Those that end one, as in "shop_12", are part of a name.
_QUANTITY = re.compile(r"\b\d")
_MOST_QUANTITIES = 30
_DATE_REMEDY = "turn it into numbers, such as the month or the days since a start, or drop it"
_KEEP = "if these are categories, give the column a category type"


def reject_times(column: Column) -> None:
    if any(issubclass(kind, TIMES) or kind.__name__ == "Period" for kind in column.types):
        raise ValueError(f"column '{column.name}' of X holds dates or times; {_DATE_REMEDY}")


def reject_disguised(column: Column) -> None:
    """Refuse text that is really dates, numbers or identifiers."""
    distinct = _texts(column)
    start = f"column '{column.name}' of X"
    dates = [text for text in distinct if _DATE.fullmatch(text)]
    if 2 * len(dates) > len(distinct):
        raise ValueError(
            f"{start} holds dates saved as text, such as '{dates[0]}'; {_DATE_REMEDY}, or, {_KEEP}"
        )
    numbers = [text for text in distinct if _NUMBER.fullmatch(text)]
    if 2 * len(numbers) > len(distinct):
        example = _first_non_number(column) or f"such as '{numbers[0]}'"
        raise ValueError(
            f"{start} holds numbers saved as text, {example}; convert it to numbers, or, {_KEEP}"
        )
    present = len(column) - column.counts[None]
    if len(distinct) > 20 and len(distinct) > 0.9 * present:
        raise ValueError(
            f"{start} looks like an identifier, with {len(distinct):,} distinct values in "
            f"{present:,} rows; drop it, or, {_KEEP}"
        )


def doubt_quantities(column: Column) -> None:
    """Warn of text with many distinct values, most of which hold a number."""
    distinct = _texts(column)
    quantities = [text for text in distinct if _QUANTITY.search(text)]
    if len(distinct) > _MOST_QUANTITIES and 2 * len(quantities) > len(distinct):
        warn(
            f"column '{column.name}' of X has {len(distinct)} distinct texts, most with a number "
            f"in them, such as {quantities[0]!r}, and each becomes a category of its own; if they "
            f"are amounts or dates, convert them to numbers, or, {_KEEP}"
        )


def holds_numbers_for_text(column: Column, fitted: list[Key]) -> bool:
    if column.distinct[0].dtype.kind not in "iuf" or not _texts(column):
        return False
    known = [category for category in fitted if category is not None]
    return bool(known) and not any(map(_NUMBER.fullmatch, known))


def require_same_kind(column: Column, fitted: list[Key]) -> None:
    """Numbers where there was text would all pass as unseen categories."""
    if holds_numbers_for_text(column, fitted):
        raise ValueError(
            f"column '{column.name}' of X holds numbers, but at fit it held categories such as "
            f"'{fitted[0]}'; pass it in the same form"
        )


def _texts(column: Column) -> list[str]:
    return sorted(key for key in column.counts if key is not None)


def _first_non_number(column: Column) -> str:
    """The cell that made a reader of files take the column for text, if there is one."""
    codes = column.distinct[1]
    odd = np.array([key is not None and not reads_as_number(key) for key in column.keys])[codes]
    row = int(np.argmax(odd))
    return f"and row {row} holds {column.keys[codes[row]]!r}" if odd[row] else ""
