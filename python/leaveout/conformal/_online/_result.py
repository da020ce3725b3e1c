"""The intervals of a backtest, with what is proven of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from leaveout._base import Result
from leaveout._data._frames import frame_from
from leaveout._guarantee import Guarantee
from leaveout._types import Floats, Integers
from leaveout.conformal._online._timeline import Timeline
from leaveout.conformal._plots._online import plot_online

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class OnlineIntervals(Result):
    """What `online_intervals` found. With several series, each figure is an array.

    Attributes
    ----------
    intervals : ndarray of shape (steps, 2) or (steps, series, 2)
        Lower and upper ends. They are infinite until ten errors may be used, and NaN where the
        prediction is missing.
    coverage : float or ndarray
        The share of the counted steps whose y lies in its interval, or NaN if none was counted.
    coverage_bound : float or ndarray
        `coverage` is proven to lie within this distance of `confidence_level`.
    n_counted : int or ndarray
        The steps after the warm start that have a y and a finite interval.
    y, predictions : ndarray
        Copies of the inputs.
    series_names : list or None
        Those of the columns, if they had any.
    confidence_level : float
    horizon : int or ndarray
    period : int or None
    warm_start_steps : int
    guarantee : Guarantee
    """

    intervals: Floats
    coverage: float | Floats
    coverage_bound: float | Floats
    n_counted: int | Integers
    y: Floats
    predictions: Floats
    series_names: list[Any] | None
    confidence_level: float
    horizon: int | Integers
    period: int | None
    warm_start_steps: int
    guarantee: Guarantee
    _timeline: Timeline | None

    @property
    def times(self) -> NDArray[Any]:
        """The time index, or else the numbers of the steps. Times with a zone are in UTC."""
        return np.arange(len(self.y)) if self._timeline is None else self._timeline.values

    def to_frame(self, backend: str = "pandas") -> Any:
        """A frame of "pandas", "polars" or "pyarrow", with a row for each step and series.

        Its columns are time, series if there are several, y, prediction, lower and upper.
        """
        y, predictions, intervals = self._by_series()
        steps, n_series = predictions.shape
        times = self.times
        if times.dtype.kind in "Mm" and np.datetime_data(times.dtype)[0] not in ("ms", "us", "ns"):
            times = times.astype(f"{times.dtype.kind}8[us]")  # All three libraries have this unit.
        columns = {"time": np.repeat(times, n_series)}
        if self.predictions.ndim == 2:
            names = self.series_names or range(n_series)
            plain = all(isinstance(name, int) for name in names)
            columns["series"] = np.tile(names if plain else [str(name) for name in names], steps)
        columns |= {"y": y.flatten(), "prediction": predictions.flatten()}
        columns |= {"lower": intervals[..., 0].flatten(), "upper": intervals[..., 1].flatten()}
        frame = frame_from(columns, backend)
        if self._timeline is not None:
            frame = frame.with_columns(self._timeline.in_zone(frame["time"]))
        return frame.to_native()

    def plot(
        self,
        series: Any = None,
        *,
        last: int | None = 500,
        window: int = 200,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the band against time and, below it, its rolling coverage.

        Parameters
        ----------
        series : name or position, optional
            The first by default.
        last : int or None, default 500
            How many of the latest steps to show. None shows all.
        window : int, default 200
            The counted steps that the rolling coverage averages over.
        ax : matplotlib Axes, optional
            It gives up its lowest quarter to the coverage.
        """
        return plot_online(self, series, last, window, ax)

    def _by_series(self) -> tuple[Floats, Floats, Floats]:
        """y, the predictions and the intervals, each with an axis for the series."""
        y, predictions = (a[:, None] if a.ndim == 1 else a for a in (self.y, self.predictions))
        intervals = self.intervals.reshape(*predictions.shape, 2)
        return np.broadcast_to(y, predictions.shape), predictions, intervals

    def _summary(self) -> dict[str, object]:
        rows: dict[str, object] = {"steps": f"{len(self.y):,}"}
        if self.predictions.ndim == 2:
            rows["series"] = f"{self.predictions.shape[1]:,}"
        return rows | {
            "horizon": _span(self.horizon, ",d"),
            "counted": _span(self.n_counted, ",d"),
            "coverage": _span(self.coverage, ".2%"),
        }


def _span(figures: Any, style: str) -> str:
    known = np.atleast_1d(figures)[~np.isnan(np.atleast_1d(figures))]
    if len(known) == 0:
        return "none"
    low, high = format(known.min(), style), format(known.max(), style)
    return low if low == high else f"{low} to {high}"
