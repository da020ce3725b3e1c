"""Forecasts and outcomes, in the forms that the engine takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leaveout._data._arrays import to_floats
from leaveout._data._columns import column_names, require_same_order
from leaveout._data._frames import has_columns, is_pandas
from leaveout._data._numpy import to_numpy
from leaveout._options import check_count, check_fraction
from leaveout._types import Floats, Table
from leaveout.conformal._online._timeline import split_off_times, warn_if_times_differ

MOST_HORIZON, MOST_PERIOD = 10_000, 1_000_000


def check_horizon(horizon: Any) -> int:
    return check_count("horizon", horizon, 1, MOST_HORIZON)


def shared_options(confidence_level: Any, period: Any) -> dict[str, Any]:
    return {
        "confidence_level": check_fraction("confidence_level", confidence_level),
        "period": 0 if period is None else check_count("period", period, 1, MOST_PERIOD),
    }


@dataclass
class History:
    """Steps by series. It is `flat` if it came as a single series."""

    y: Floats
    predictions: Floats
    flat: bool
    names: list[Any] | None
    times: Any


def read_history(y: Table, predictions: Table) -> History:
    (y, times), (predictions, other_times) = split_off_times(y), split_off_times(predictions)
    warn_if_times_differ(times, other_times)
    names, forecast_names = column_names(y), column_names(predictions)
    require_same_order(names, "predictions", forecast_names, "series")
    outcomes, forecasts = _read_steps("y", y), _read_steps("predictions", predictions)
    flat = forecasts.ndim == 1 or (outcomes.ndim == 1 and forecasts.shape[1] == 1)
    outcomes, forecasts = (a[:, None] if a.ndim == 1 else a for a in (outcomes, forecasts))
    if flat and names is None and getattr(y, "name", None) not in (None, ""):
        names = [y.name]
    if names is None or len(names) != forecasts.shape[1]:
        names = forecast_names
    return History(outcomes, forecasts, flat, names, other_times if times is None else times)


def _read_steps(name: str, data: Table) -> Floats:
    array = to_numpy(name, data)
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{name} has shape {array.shape}; give a value for each step, or steps by series"
        )
    return to_floats(name, array)


def read_step(name: str, data: Any) -> tuple[Floats, list[Any] | None]:
    """A lone number or one for each series, and the names of the series if it has any."""
    if isinstance(data, float):  # The checks below would take longer than the step.
        return np.array(data), None
    if has_columns(data):
        data = split_off_times(data)[0]
    names = column_names(data)
    array = to_numpy(name, data)
    if array.ndim > 2 or (array.ndim == 2 and 1 not in array.shape):
        raise ValueError(
            f"{name} has shape {array.shape}; give one step at a time, as a number or one for each "
            "series. Past steps go to warm_start"
        )
    if array.ndim == 1 and is_pandas(data) and hasattr(data, "index"):
        names = data.index.tolist()
    values = to_floats(name, array.reshape(-1))
    fits = names is not None and len(names) == len(values)
    return values.reshape(()) if array.ndim == 0 else values, names if fits else None
