"""Users' data of any container type, and subsamples of it in the same type."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from leaveout._core import voting as core
from leaveout._data._frames import is_arrow, is_series
from leaveout._data._numpy import to_numpy
from leaveout._data._rows import (
    count_rows,
    keeps_its_type,
    require_same_rows,
    take_rows,
    writable_copy,
)
from leaveout._types import Integers

# Subsamples that are copied together share one reading of the data, within this much memory.
_MOST_SHARED_BYTES = 2**27
_MOST_SHARING = 10


class Data:
    """One container of rows, or a tuple of containers whose rows pair by position.

    Users' functions have always been given Arrow's rows as NumPy's, hence `arrow_as_numpy`.
    """

    def __init__(self, data: Any, *, arrow_as_numpy: bool = False) -> None:
        self._tuple_type = type(data) if isinstance(data, tuple) else None
        parts = data if isinstance(data, tuple) else (data,)
        if not parts:
            raise ValueError("data is an empty tuple; pass an array, a frame or a tuple of them")
        names = [f"data[{k}]" if self._tuple_type else "data" for k in range(len(parts))]
        self.n_rows = count_rows(names[0], parts[0])
        for name, part in zip(names, parts, strict=True):
            require_same_rows(name, count_rows(name, part), names[0], self.n_rows)
        if self.n_rows == 0:
            raise ValueError("data has 0 rows; at least 1 is required")
        if arrow_as_numpy:
            parts = tuple(
                to_numpy(n, p) if is_arrow(p) else p for n, p in zip(names, parts, strict=True)
            )
        self._formats = [part.format if sparse.issparse(part) else None for part in parts]
        self._parts = [_indexable(name, part) for name, part in zip(names, parts, strict=True)]
        self._all_plain = all(map(_is_plain, self._parts))

    def take(self, subsamples: core.Subsamples, number: int) -> Any:
        """A copy of one subsample."""
        if self._all_plain:
            return self._assemble(core.Sampler(subsamples, self._parts).take(number, 1)[0])
        return self.take_rows(subsamples.rows(number))

    def take_rows(self, rows: Integers) -> Any:
        return self._assemble(self._take_parts(rows))

    def take_each(self, subsamples: core.Subsamples) -> Iterator[Any]:
        """A copy of every subsample in turn. It is quickest if each is dropped before the next."""
        total = len(subsamples)
        if not self._all_plain:
            yield from (self.take(subsamples, number) for number in range(total))
            return
        sampler = core.Sampler(subsamples, self._parts)
        affordable = _MOST_SHARED_BYTES // max(1, sum(part.nbytes for part in self._parts))
        step = min(max(affordable, 1), _MOST_SHARING)
        for first in range(0, total, step):
            taken = sampler.take(first, min(step, total - first))
            while taken:
                yield self._assemble(taken.pop(0))

    def lend(self, rows: Integers) -> "Loan":
        return Loan(self, self._take_parts(rows))

    def _take_parts(self, rows: Integers) -> list[Any]:
        taken = [take_rows(part, rows) for part in self._parts]
        return [t.asformat(f) if f else t for t, f in zip(taken, self._formats, strict=True)]

    def _assemble(self, parts: list[Any]) -> Any:
        if self._tuple_type is None:
            return parts[0]
        return getattr(self._tuple_type, "_make", tuple)(parts)


class Loan:
    """Rows for several calls in turn, none of which can change what the next one sees."""

    def __init__(self, data: Data, parts: list[Any]) -> None:
        self._data, self._parts = data, parts
        for part in parts:
            if type(part) is np.ndarray:
                part.flags.writeable = False

    def __call__(self) -> Any:
        return self._data._assemble([_protected(part) for part in self._parts])


def _is_plain(part: Any) -> bool:
    return type(part) is np.ndarray and part.flags.c_contiguous and part.dtype.kind in "biuf"


def _protected(part: Any) -> Any:
    return part.view() if type(part) is np.ndarray else writable_copy(part)


def _indexable(name: str, part: Any) -> Any:
    """The part in a form whose rows are quick to take, converted once for all subsamples."""
    if sparse.issparse(part):
        return part.tocsr()
    if isinstance(part, np.memmap):
        return np.asarray(part)
    if keeps_its_type(part) or isinstance(part, np.ndarray | list | tuple):
        return part
    array = to_numpy(name, part) if is_series(part) else np.asarray(part)
    if array.ndim == 0:
        raise ValueError(f"{name} is a {type(part).__name__} without ordered rows; pass a list")
    return array
