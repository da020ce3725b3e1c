"""The user's time index: where it is found, and how it is kept."""

from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from leaveout._data._frames import Frame, as_series, has_columns, is_pandas, is_series, names_of
from leaveout._data._numpy import as_column
from leaveout._data._rows import require_same_rows
from leaveout._guarantee import warn
from leaveout._saving import Saved
from leaveout._types import Table


@dataclass(frozen=True, eq=False)
class Timeline(Saved):
    """`values` label the steps. Times with a zone are in UTC there, and local in `clock`."""

    values: NDArray[Any]
    clock: NDArray[Any]
    zone: str | None
    name: str

    def in_zone(self, column: nw.Series[Any]) -> nw.Series[Any]:
        """A column of `values`, with its zone again."""
        if self.zone is None:
            return column
        return column.dt.replace_time_zone("UTC").dt.convert_time_zone(self.zone)


def split_off_times(data: Table) -> tuple[Table, Any]:
    """The data without its one column of dates, and that column, or else its index, or None."""
    if has_columns(data):
        frame = Frame(data)
        numbers = {position for group in frame.number_groups for position in group}
        others = (j for j in range(frame.native.shape[1]) if j not in numbers)
        dated = [j for j in others if isinstance(frame.series(j).dtype, nw.Datetime | nw.Date)]
        if len(dated) == 1:
            whole = nw.from_native(frame.native, eager_only=True)
            return whole.drop(names_of(frame.native)[dated[0]]).to_native(), frame.series(dated[0])
    index = getattr(data, "index", None) if is_pandas(data) else None
    if index is None or index.nlevels > 1:
        return data, None
    counts_rows = type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    return data, None if counts_rows else index


def read_timeline(times: Any, n_steps: int) -> Timeline:
    name = getattr(times, "name", None)
    if is_pandas(times) and hasattr(times, "to_series"):
        times = (times.to_timestamp() if hasattr(times, "to_timestamp") else times).to_series()
    zone = None
    if is_series(times) and (zone := getattr(as_series(times).dtype, "time_zone", None)):
        series = as_series(times)
        clock = _as_array(series.dt.replace_time_zone(None).to_native())
        values = _as_array(
            series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_native()
        )
    else:
        values = clock = _as_array(times)
    require_same_rows("times", len(values), "y", n_steps)
    if values.dtype.kind == "M" and not (rises := values[1:] > values[:-1]).all():
        warn(
            f"the times do not rise at row {np.argmin(rises) + 1}, yet rows are taken as steps in "
            "order; sort them, and give each series a column of its own"
        )
    return Timeline(
        values, clock, zone and _known_zone(zone), "time" if name is None else str(name)
    )


def warn_if_times_differ(of_y: Any, of_predictions: Any) -> None:
    """A series that was shifted by its index would make each y its own forecast."""
    if of_y is None or of_predictions is None or of_y is of_predictions:
        return
    first, second = _as_array(of_y), _as_array(of_predictions)
    if first.shape != second.shape or first.dtype.kind != second.dtype.kind:
        return
    if (differs := (first < second) | (first > second)).any():
        row = np.argmax(differs)
        warn(
            f"at row {row}, y is for {first[row]} but predictions is for {second[row]}, and rows "
            "pair by position; use predictions.reindex(y.index), or drop its times if they say "
            "when each forecast was made"
        )


def _as_array(times: Any) -> NDArray[Any]:
    """A copy, as dates, numbers or else text."""
    values = as_column("times", times)
    if values.dtype != object:
        return values.copy()
    if all(hasattr(time, "toordinal") for time in values):
        naive = [t.replace(tzinfo=None) if getattr(t, "tzinfo", None) else t for t in values]
        return np.array([t if t == t else None for t in naive], "datetime64[us]")
    return values.astype(str)


def _known_zone(zone: str) -> str:
    """A zone without a name that every library knows, such as a fixed offset, is kept as UTC."""
    try:
        return ZoneInfo(zone).key
    except (LookupError, OSError, ValueError):
        return "UTC"
