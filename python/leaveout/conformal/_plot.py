"""Plots of intervals and of a selection."""

from typing import TYPE_CHECKING

import numpy as np

from leaveout._plotting import ACCENT, MAIN, MUTED, as_typed, axes
from leaveout._types import Floats
from leaveout.conformal._metrics import coverage, mean_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_intervals(
    predictions: Floats,
    intervals: Floats,
    y: Floats | None,
    level: float,
    label: object,
    ax: "Axes | None",
) -> "Axes":
    ax = axes(ax)
    order = np.argsort(predictions, kind="stable")
    place = np.arange(1, len(order) + 1)
    lower, upper = intervals[order].T
    shown = np.concatenate([predictions, intervals.ravel(), predictions if y is None else y])
    shown = shown[np.isfinite(shown)]
    # An infinite end runs past everything else that is drawn.
    margin = 0.05 * np.ptp(shown)
    lower, upper = np.clip([lower, upper], shown.min() - margin, shown.max() + margin)
    name = f"{100 * level:g}% interval"
    ax.fill_between(place, lower, upper, step="mid", color=MAIN, alpha=0.22, lw=0, label=name)
    ax.plot(place, predictions[order], color=MAIN, label="prediction")
    title = f"mean width {mean_width(intervals):.4g}"
    if y is not None:
        missed = (y[order] < lower) | (y[order] > upper)
        ax.scatter(place[~missed], y[order][~missed], s=8, color="#333333", label="covered")
        ax.scatter(place[missed], y[order][missed], s=20, color=ACCENT, marker="x", label="missed")
        title = f"coverage {coverage(y, intervals):.1%}, {title}"
    ax.set(xlabel="test rows, in order of prediction", ylabel=as_typed(label), title=title)
    ax.legend(loc="upper left", frameon=False, ncols=2)
    return ax


def plot_selection(
    p_values: Floats, selected: int, slope: float, fdr: float, wanted: str, ax: "Axes | None"
) -> "Axes":
    ax = axes(ax)
    ordered, place = np.sort(p_values), np.arange(1, len(p_values) + 1)
    ax.plot(place[:selected], ordered[:selected], ".", color=MAIN, label="selected")
    ax.plot(place[selected:], ordered[selected:], ".", color=MUTED, label="not selected")
    ax.plot(place, slope * place, color=ACCENT, label="cut-off")
    title = f"{selected:,} of {len(ordered):,} rows selected at an FDR of {100 * fdr:g}%"
    if wanted:
        title += f"\nwanted: {as_typed(wanted)}"
    ax.set(xlabel="test rows, in order of p-value", ylabel="p-value", title=title)
    ax.legend(loc="upper left", frameon=False)
    return ax
