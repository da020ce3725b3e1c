"""Rows that are encoded already. They can stand wherever a built-in model takes a table."""

from dataclasses import dataclass

import numpy as np

from leaveout import _core
from leaveout._data._encoding import Encoder
from leaveout._data._rows import take_rows
from leaveout._saving import Saved
from leaveout._types import Floats, Integers, Table


@dataclass(frozen=True, eq=False)
class Encoded(Saved):
    """Rows as floats, with the encoder that knows which columns belong together."""

    values: Floats
    encoder: Encoder

    @property
    def shape(self) -> tuple[int, int]:
        """That of the table before it was encoded."""
        return len(self.values), len(self.encoder.names)

    def take(self, rows: Integers) -> "Encoded":
        return Encoded(self.values[rows], self.encoder)

    def require_usable(self, allow_nan: bool) -> None:
        """Check all rows before a subset is taken, so that an error names the right one."""
        if allow_nan:
            _core.require_no_infinity("X", self.values)
        else:
            _core.require_finite("X", self.values)

    def recoded(self, encoder: Encoder) -> "Encoded":
        """The same rows for an encoder with other categories."""
        if encoder.categories == self.encoder.categories:
            return Encoded(self.values, encoder)
        shape = (len(self.values), len(encoder.sources))
        _core.require_memory(8.0 * shape[0] * shape[1], "encoding X", "merge rare categories")
        values = np.zeros(shape)
        for column, position in enumerate(self.encoder.positions_in(encoder)):
            values[:, position] += self.values[:, column]
        return Encoded(values, encoder)

    def narrowed(self) -> "Encoded":
        """The same rows, with columns for only the categories that they hold."""
        if not self.encoder.has_categories:
            return self
        used, sources = np.count_nonzero(self.values, axis=0), self.encoder.sources
        categories = [
            found and [c for c, held in zip(found, used[sources == k], strict=False) if held]
            for k, found in enumerate(self.encoder.categories)
        ]
        return self.recoded(self.encoder.with_categories(categories))


def encode(
    X: Table, encoder: Encoder | None = None, *, allow_nan: bool, run: _core.Execution | None = None
) -> Encoded:
    """Without an encoder, the columns' types and categories are those of X."""
    if isinstance(X, Encoded):
        return X if encoder is None else X.recoded(encoder)
    encoder = encoder or Encoder(X)
    return Encoded(encoder.transform(X, allow_nan=allow_nan, run=run), encoder)


def take(X: Table, rows: Integers) -> Table:
    """`take_rows`, for tables that may be encoded."""
    return X.take(rows) if isinstance(X, Encoded) else take_rows(X, rows)
