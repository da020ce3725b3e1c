"""The plot of a backtest: the band, and its rolling coverage below."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from leaveout._options import check_count
from leaveout._plotting import ACCENT, MAIN, MUTED, as_typed, axes, shortened, use_plain_numbers
from leaveout._types import Booleans, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from leaveout.conformal._online._result import OnlineIntervals


def plot_online(
    result: "OnlineIntervals", series: Any, last: int | None, window: int, ax: "Axes | None"
) -> "Axes":
    column = _position(result, series)
    shown = slice(0 if last is None else -check_count("last", last), None)
    window = check_count("window", window)
    y, _, ends = (part[:, column] for part in result._by_series())
    ends = np.where(np.isfinite(ends), ends, np.nan)
    counted = ~np.isnan(y) & ~np.isnan(ends[:, 0])
    counted[: result.warm_start_steps] = False
    missed = counted & ((y < ends[:, 0]) | (y > ends[:, 1]))
    window = max(1, min(window, int(counted.sum()) // 2))
    rolling = _rolling_coverage(counted, missed, window)

    ax = axes(ax, 5)
    below = _split_off_panel(ax)
    x = _draw_time_axis(result, below)[shown]
    y, ends, missed = y[shown], ends[shown], missed[shown]
    level = result.confidence_level
    band = f"{100 * level:g}% interval"
    size = 3 if len(x) <= 2000 else 1
    handles = [
        ax.fill_between(x, *ends.T, color=MAIN, alpha=0.3, linewidth=0, label=band),
        *ax.plot(x, y, color="black", linewidth=size / 5, label="outcome"),
        *ax.plot(x[missed], y[missed], "o", color=ACCENT, markersize=size, label="missed"),
        *below.plot(x, rolling[shown], color=MAIN, label=f"coverage of {window:,} steps"),
        below.axhline(level, color=MUTED, linestyle="--", label="target"),
    ]
    names = result.series_names
    ax.set(ylabel="y" if names is None else as_typed(shortened(str(names[column]))))
    ax.set_title(_title(result, column), pad=24)
    below.set(ylabel="coverage")
    use_plain_numbers(ax.yaxis, below.yaxis)
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 0.99), "ncols": 5}
    ax.legend(handles=handles, frameon=False, fontsize="small", columnspacing=1, **place)
    return ax


def _position(result: "OnlineIntervals", series: Any) -> int:
    names, count = result.series_names or [], np.size(result.coverage)
    if series is None:
        return 0
    if isinstance(series, str | tuple | Integral) and series in names:
        return names.index(series)
    if isinstance(series, Integral) and 0 <= int(series) < count:
        return int(series)
    named = f"one of {names[:10]}, or " if names else ""
    raise ValueError(f"series={series!r} must be {named}a position from 0 to {count - 1}")


def _rolling_coverage(counted: Booleans, missed: Booleans, window: int) -> Floats:
    """At each step, over the latest `window` counted ones; NaN until there are so many."""
    misses, seen = np.append(0, np.cumsum(missed[counted])), np.cumsum(counted)
    shares = 1 - (misses[seen] - misses[np.maximum(seen - window, 0)]) / window
    return np.where(seen >= window, shares, np.nan)


def _split_off_panel(ax: "Axes") -> "Axes":
    if (place := ax.get_subplotspec()) is not None:
        grid = place.subgridspec(2, 1, height_ratios=(3, 1))
        ax.set_subplotspec(grid[0])
        below = ax.figure.add_subplot(grid[1], sharex=ax)
    else:
        left, bottom, width, height = ax.get_position().bounds
        ax.set_position((left, bottom + 0.28 * height, width, 0.72 * height))
        below = ax.figure.add_axes((left, bottom, width, 0.24 * height), sharex=ax)
    ax.tick_params(labelbottom=False)
    below.spines[["top", "right"]].set_visible(False)
    return below


def _draw_time_axis(result: "OnlineIntervals", ax: "Axes") -> NDArray[Any]:
    """Returns where each step lies. Times are those of their own zone."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
    from matplotlib.ticker import MaxNLocator

    timeline = result._timeline
    times = result.times if timeline is None else timeline.clock
    ax.set_xlabel("step" if timeline is None else as_typed(timeline.name))
    if times.dtype.kind == "M":
        ax.xaxis_date()
        ax.xaxis.set_major_locator(locator := AutoDateLocator())
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        return times
    if times.dtype.kind in "iuf" and np.all(times[1:] > times[:-1]):
        use_plain_numbers(ax.xaxis)
        return times

    def label(step: float, _: object) -> str:
        return as_typed(shortened(str(times[int(step)]), 19)) if 0 <= step < len(times) else ""

    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.xaxis.set_major_formatter(label)
    return np.arange(len(times))


def _title(result: "OnlineIntervals", column: int) -> str:
    figures = (result.horizon, result.n_counted, result.coverage)
    horizon, counted, coverage = (np.ravel(f)[column if np.ndim(f) else 0] for f in figures)
    found = f"coverage {coverage:.1%} of {counted:,} steps" if counted else "no step is counted"
    return f"horizon {horizon:,}, {found}"
