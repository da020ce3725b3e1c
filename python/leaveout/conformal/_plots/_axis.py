"""The `x` that intervals are drawn against."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from leaveout._data._arrays import as_vector
from leaveout._data._columns import column_names
from leaveout._data._frames import as_series, is_series
from leaveout._data._numpy import as_column
from leaveout._data._rows import require_same_rows
from leaveout._types import Table


def read_axis(x: Any, X: Table, n_rows: int) -> tuple[NDArray[Any] | None, object]:
    """Numbers or dates for the rows, and their name. Times are those of their own zone."""
    if x is None:
        return None, "test rows, in order of prediction"
    if isinstance(x, str):
        if x not in (column_names(X) or []):
            raise ValueError(f"x={x!r} is no column of X; name one, or pass a value for each row")
        given, name = nw.from_native(X, eager_only=True)[x].to_native(), x
    else:
        given, name = x, getattr(x, "name", None) or "x"
    if is_series(given) and getattr((series := as_series(given)).dtype, "time_zone", None):
        given = series.dt.replace_time_zone(None).to_native()
    values = as_column("x", given)
    require_same_rows("x", len(values), "X", n_rows)
    if values.dtype == object and hasattr(values[0], "toordinal"):
        naive = [v.replace(tzinfo=None) if getattr(v, "tzinfo", None) else v for v in values]
        values = np.array(naive, "datetime64[us]")
    if values.dtype.kind != "M":
        return as_vector("x", values), name
    if np.isnat(values).any():
        raise ValueError(f"x has no date at row {np.argmax(np.isnat(values))}; fill it in")
    return values, name
