"""Online intervals for forecasts whose outcomes are all known."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leaveout import _core
from leaveout._core import online as _engine
from leaveout._guarantee import guarantee_from, warn
from leaveout._options import check_count, is_sequence
from leaveout._running import engine
from leaveout._types import Table
from leaveout.conformal._online._inputs import check_horizon, read_history, shared_options
from leaveout.conformal._online._result import OnlineIntervals
from leaveout.conformal._online._timeline import read_timeline


def online_intervals(
    y: Table,
    predictions: Table,
    *,
    confidence_level: float = 0.9,
    horizon: int | Sequence[int] = 1,
    period: int | None = None,
    warm_start_steps: int = 0,
    times: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> OnlineIntervals:
    """Backtest intervals around any forecasts: those that `OnlineConformal` would have given.

    The interval of step t uses y up to step t − horizon. With no assumption, the coverage over all
    steps is within a stated bound of `confidence_level`. That bound grows if y outruns the
    intervals or forecasts are exact. Nothing is promised for a single step.

    Parameters
    ----------
    y : array, series or frame of shape (steps,) or (steps, series)
        The outcomes, oldest first. A step with a missing y teaches nothing and is not counted.
    predictions : array, series or frame of shape (steps,) or (steps, series)
        Row t holds the forecasts of row t of y, made `horizon` steps earlier. A missing one gets
        NaN ends. If y is a single series, every column is a forecast of it.
    confidence_level : float, default 0.9
    horizon : int or list of int, default 1
        How many steps ahead the forecasts look, at most 10,000. A list has one for each column.
    period : int, optional
        The steps in a season, such as 24 for hours, at most 1,000,000.
    warm_start_steps : int, default 0
        So many first steps are learned from, but left out of the coverage and its bound.
    times : array or series of shape (steps,), optional
        Labels for `plot` and `to_frame`. By default, a frame's one column of dates or a pandas
        index. They change no interval.
    n_jobs : int, optional
        Threads, which share out the series. All cores by default.
    verbose : bool, default False

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import online_intervals
    >>> y = np.random.default_rng(0).normal(size=3001).cumsum()
    >>> result = online_intervals(y[1:], y[:-1])
    >>> result.intervals.shape, round(result.coverage, 2), round(result.coverage_bound, 3)
    ((3000, 2), 0.9, 0.021)
    """
    given: Any = horizon if is_sequence(horizon) else [horizon]
    horizons = np.array([check_horizon(each) for each in given], np.int64)
    options = shared_options(confidence_level, period)
    options["warm_start_steps"] = check_count("warm_start_steps", warm_start_steps, 0)
    history = read_history(y, predictions)
    steps, n_series = history.predictions.shape
    times = history.times if times is None else times
    timeline = None if times is None else read_timeline(times, len(history.y))
    _core.require_memory(32.0 * steps * n_series, "the result", "pass fewer series at a time")
    with engine(n_jobs, verbose) as run:
        found = _engine.backtest(
            history.y, history.predictions, options | {"horizons": horizons}, run
        )
    if steps > 0 and (uncounted := np.count_nonzero(found["n_counted"] == 0)):
        warn(
            f"{uncounted:,} of {n_series:,} series have no counted step, and so no coverage; a "
            "step counts once ten with both a y and a prediction lie `horizon` or more steps back"
        )
    figures = {name: found[name] for name in ("coverage", "coverage_bound", "n_counted")}
    if history.flat:
        figures = {name: figure.item() for name, figure in figures.items()}
    shape = (steps,) if history.flat else (steps, n_series)
    return OnlineIntervals(
        intervals=found["intervals"].reshape(*shape, 2),
        y=history.y.reshape(shape if history.y.shape[1] == n_series else steps).copy(),
        predictions=history.predictions.reshape(shape).copy(),
        series_names=history.names,
        confidence_level=options["confidence_level"],
        horizon=horizons if len(horizons) > 1 else int(horizons[0]),
        period=options["period"] or None,
        warm_start_steps=options["warm_start_steps"],
        guarantee=guarantee_from(found["guarantee"]),
        _timeline=timeline,
        **figures,
    )
