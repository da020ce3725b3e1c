"""Further arguments for a model's `fit`: which of them follow the rows, and which pass through."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leaveout._data._numpy import to_numpy
from leaveout._data._rows import count_rows, require_same_rows, take_rows
from leaveout._guarantee import warn
from leaveout._types import Integers, Table

HELD_APART = "nothing in fit_params, such as an early-stopping set, holds a row passed to fit"
OWN_ROW = "each row's entry in fit_params, such as its weight, depends on that row alone"

# These describe other rows or the columns, whatever their length happens to be.
_NOT_BY_ROW = re.compile(r"(^|_)(eval|val|valid|validation|features?|callbacks)(_|$)")
_WEIGHTS = ("sample_weight", "sample_weights")
# The names of the rows of an early-stopping set, and of its labels.
_APART = {"X_val": "y_val", "eval_X": "eval_y"}
_MOST_COMPARED_ROWS = 50


@dataclass(frozen=True)
class FitParams:
    by_row: dict[str, Any] = field(default_factory=dict)
    others: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, given: Any, n_rows: int) -> "FitParams":
        if given is None:
            return cls()
        if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
            raise ValueError(
                f"fit_params is a {type(given).__name__}; pass a dict by argument name, such as "
                '{"sample_weight": weights}'
            )
        found = cls()
        for name, value in given.items():
            own, length = _own_name(name), _length(value)
            if own in _WEIGHTS and length is not None:
                require_same_rows(f"fit_params[{name!r}]", length, "X", n_rows)
            follows_rows = length == n_rows and not _NOT_BY_ROW.search(own)
            (found.by_row if follows_rows else found.others)[name] = value
        return found

    def __bool__(self) -> bool:
        return bool(self.by_row or self.others)

    @property
    def assumptions(self) -> tuple[str, ...]:
        is_plain = (isinstance(value, str | float | int | None) for value in self.others.values())
        of_others = () if all(is_plain) else (HELD_APART,)
        return (OWN_ROW, *of_others) if self.by_row else of_others

    def for_rows(self, rows: Integers, transform: Callable[[Table], Table]) -> dict[str, Any]:
        """The arguments of a fit on these rows. `transform` is what those rows went through."""
        arguments = {name: take_rows(value, rows) for name, value in self.by_row.items()}
        for name, value in self.others.items():
            own = _own_name(name)
            if own in _APART and value is not None:
                value = tuple(map(transform, value)) if type(value) is tuple else transform(value)
            elif own == "eval_set" and (pairs := _pairs(value)):
                moved = [(transform(X), y) for X, y in pairs]
                value = moved if isinstance(value, list) else moved[0]
            arguments[name] = value
        return arguments

    def warn_if_shared(self, X: Table, y: NDArray[Any]) -> None:
        """Whether an early-stopping set was cut from the rows that are passed to `fit`."""
        for name, (X_apart, y_apart) in self._sets_apart():
            if _holds_rows_of(X_apart, y_apart, X, y):
                warn(
                    f"fit_params[{name!r}] holds rows that are also in X, so the model learns from "
                    "rows that score it and the guarantee is void; take those rows out of X"
                )
                return

    def _sets_apart(self) -> Iterator[tuple[str, tuple[Any, Any]]]:
        for name, value in self.others.items():
            own = _own_name(name)
            if own == "eval_set":
                yield from ((name, pair) for pair in _pairs(value))
            elif own in _APART and value is not None:
                pair: Any = value, self.others.get(name.removesuffix(own) + _APART[own])
                are_several = all(type(part) is tuple for part in pair)
                yield from (
                    (name, one) for one in (zip(*pair, strict=False) if are_several else [pair])
                )


def with_labels_apart(arguments: dict[str, Any], recode: Callable[[Any], Any]) -> dict[str, Any]:
    """The arguments of a fit, with the labels of each early-stopping set recoded."""
    recoded = dict(arguments)
    for name, value in arguments.items():
        own = _own_name(name)
        if own in _APART.values() and value is not None:
            recoded[name] = tuple(map(recode, value)) if type(value) is tuple else recode(value)
        elif own == "eval_set" and (pairs := _pairs(value)):
            moved = [(X, recode(y)) for X, y in pairs]
            recoded[name] = moved if isinstance(value, list) else moved[0]
    return recoded


def _own_name(name: str) -> str:
    """Without the steps of a Pipeline that it is meant for."""
    return name.rpartition("__")[2]


def _length(value: Any) -> int | None:
    if len(getattr(value, "shape", ())) > 0:
        return int(value.shape[0])
    is_array = isinstance(value, list | tuple) or hasattr(value, "to_pylist")
    return len(value) if is_array else None


def _pairs(value: Any) -> list[tuple[Any, Any]]:
    """The (X, y) pairs of an `eval_set`. Empty for any other form, such as CatBoost's pools."""
    items = value if isinstance(value, list) else [value]
    are_pairs = all(isinstance(item, tuple | list) and len(item) == 2 for item in items)
    return [tuple(item) for item in items] if are_pairs else []


def _holds_rows_of(X_apart: Table, y_apart: Any, X: Table, y: NDArray[Any]) -> bool:
    """Whether most of its rows, in a sample, are just once in X. Repeated rows prove nothing."""
    labels = None if y_apart is None else to_numpy("y", y_apart).ravel()
    if labels is None or len(labels) != count_rows("X", X_apart):
        return False
    if (labels.dtype.kind in "biuf") != (y.dtype.kind in "biuf"):
        return False
    sample = np.unique(np.linspace(0, len(labels), _MOST_COMPARED_ROWS, endpoint=False, dtype=int))
    lone = 0
    for row in sample:
        candidates = np.flatnonzero(y == labels[row])
        if 0 < len(candidates) <= 10_000:
            ours, theirs = _cells(X, candidates), _cells(X_apart, np.array([row]))
            if ours.shape[1] == theirs.shape[1]:
                is_same = (ours == theirs) | ((ours != ours) & (theirs != theirs))
                lone += int(is_same.all(axis=1).sum() == 1)
    return 2 * lone > len(sample)


def _cells(X: Table, rows: Integers) -> Any:
    taken = take_rows(X, rows)
    return to_numpy("X", taken.toarray() if sparse.issparse(taken) else taken).reshape(
        len(rows), -1
    )
