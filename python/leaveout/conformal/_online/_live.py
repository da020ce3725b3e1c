"""Online intervals, a step at a time."""

import copy
from typing import Any, Self

from leaveout._core import online as _engine
from leaveout._data._columns import require_same_order
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._running import check_n_jobs, engine, thread_count
from leaveout._saving import Attributes, Saved
from leaveout._types import Floats, Integers, Table
from leaveout.conformal._online._inputs import (
    check_horizon,
    read_history,
    read_step,
    shared_options,
)
from leaveout.conformal._online._timeline import read_timeline


class OnlineConformal(Saved):
    """Live intervals around any forecaster, for one series or many that advance together.

    Pass each forecast to `predict_interval`, and its outcome to `update` once you know it. The k-th
    update belongs to the k-th forecast, and up to `horizon` forecasts may await theirs. The
    intervals are those of `online_intervals`, with its guarantee. The first call fixes the number
    of series, and a call that fails changes nothing. `leaveout.save` and pickle keep the whole
    state, pending forecasts included.

    Parameters
    ----------
    confidence_level : float, default 0.9
    horizon : int, default 1
        How many steps ahead the forecasts look, at most 10,000. Keep one object for each horizon.
    period : int, optional
        The steps in a season, such as 24 for hours, at most 1,000,000.
    n_jobs : int, optional
        Threads, which share out the series. All cores by default.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import OnlineConformal
    >>> y = np.random.default_rng(0).normal(size=502).cumsum()
    >>> online = OnlineConformal().warm_start(y[1:501], y[:500])
    >>> lower, upper = online.predict_interval(y[500])
    >>> online.update(y[501])
    >>> online.n_counted, online.n_pending
    (1, 0)
    """

    def __init__(
        self,
        *,
        confidence_level: float = 0.9,
        horizon: int = 1,
        period: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        options = shared_options(confidence_level, period) | {"horizon": check_horizon(horizon)}
        self.n_jobs = check_n_jobs(n_jobs)
        self._streams = _engine.Streams(options, 1)
        self._names: list[Any] | None = None

    def predict_interval(self, prediction: Any) -> Floats:
        """The next step's (lower, upper): shape (2,) for a number, or (series, 2) for an array.

        The ends are infinite until ten errors may be used, which `warm_start` avoids. For a step
        without a forecast pass NaN, which gets NaN ends.
        """
        values, names = read_step("prediction", prediction)
        require_same_order(self._names, "prediction", names, "series")
        streams = self._streams_for(values.size)
        threads = thread_count(self.n_jobs) if values.size > 1 else 1
        ends = streams.predict_interval(values.reshape(-1), threads)
        self._keep(streams, names)
        return ends[0] if values.ndim == 0 else ends

    def update(self, y: Any) -> None:
        """Give the outcome of the oldest pending forecast, or NaN if it will never be known."""
        values, names = read_step("y", y)
        require_same_order(self._names, "y", names, "series")
        self._streams.update(values.reshape(-1))

    def warm_start(self, y: Table, predictions: Table) -> Self:
        """Learn from past steps, given as to `online_intervals`, and count coverage anew.

        The next forecast is taken to be for the step after the last of them. None may be pending.
        """
        history = read_history(y, predictions)
        require_same_order(self._names, "y", history.names, "series")
        if history.times is not None:
            read_timeline(history.times, len(history.y))  # It warns of rows out of order.
        streams = self._streams_for(history.predictions.shape[1])
        with engine(self.n_jobs) as run:
            self._keep(streams.warmed(history.y, history.predictions, run), history.names)
        return self

    @property
    def confidence_level(self) -> float:
        return self._streams.options()["confidence_level"]

    @property
    def horizon(self) -> int:
        return self._streams.options()["horizon"]

    @property
    def period(self) -> int | None:
        return self._streams.options()["period"] or None

    @property
    def n_steps(self) -> int:
        """The forecasts so far, with those of a warm start."""
        return self._streams.n_steps()

    @property
    def n_pending(self) -> int:
        """The forecasts that await `update`."""
        return self._streams.n_pending()

    @property
    def n_counted(self) -> int | Integers:
        """The steps since the warm start with a y and a finite interval, for each series."""
        return self._figure("n_counted")

    @property
    def coverage(self) -> float | Floats:
        """The share of the counted steps that were covered, or NaN if there are none."""
        return self._figure("coverage")

    @property
    def coverage_bound(self) -> float | Floats:
        """`coverage` is proven to lie within this distance of `confidence_level`."""
        return self._figure("coverage_bound")

    @property
    def guarantee(self) -> Guarantee:
        """The bound in words, for the steps so far."""
        return guarantee_from(self._streams.report()["guarantee"])

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(confidence_level={self.confidence_level}, "
            f"horizon={self.horizon}, period={self.period}) after {self.n_steps:,} steps of "
            f"{self._streams.n_series():,} series, {self.n_pending:,} pending"
        )

    def __copy__(self) -> Self:
        # Two objects that shared one state would advance each other.
        return copy.deepcopy(self)

    def _streams_for(self, n_series: int) -> _engine.Streams:
        if self._streams.n_steps() > 0 or n_series == self._streams.n_series():
            return self._streams
        return _engine.Streams(self._streams.options(), n_series)

    def _keep(self, streams: _engine.Streams, names: list[Any] | None) -> None:
        self._streams = streams
        if self._names is None and streams.n_series() > 1:
            self._names = names

    def _figure(self, name: str) -> Any:
        figures = self._streams.report()[name]
        return figures.item() if len(figures) == 1 else figures

    @classmethod
    def _saved_defaults(cls) -> Attributes:
        return {"n_jobs": None}

    def _saved_attributes(self) -> Attributes:
        return vars(self) | {"_streams": self._streams.saved()}

    def _restore_saved(self, attributes: Attributes) -> None:
        vars(self).update(attributes, _streams=_engine.Streams.restore(attributes["_streams"]))
