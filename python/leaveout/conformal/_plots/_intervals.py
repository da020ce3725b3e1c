"""The plot of intervals: against a chosen x or in order of prediction, and by stratum."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from leaveout._plotting import (
    ACCENT,
    COLOURS,
    MAIN,
    as_typed,
    axes,
    plain_number,
    shortened,
    use_plain_numbers,
)
from leaveout._types import Floats, Integers
from leaveout.conformal._metrics import coverage, mean_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Beyond this many rows, single intervals would blur, so the medians of neighbours are drawn.
MOST_SINGLE_ROWS = 400
_BINS = 120
_MOST_NAMED_STRATA = 16
# The accent is kept for the labels that are missed.
_STRATUM_COLOURS = [colour for colour in COLOURS if colour != ACCENT]


@dataclass(frozen=True)
class Rows:
    predictions: Floats
    intervals: Floats
    y: Floats | None
    # Numbers or dates. None orders the rows by their prediction.
    x: NDArray[Any] | None
    # Each row's position among the names.
    strata: Integers
    stratum_names: list[str]

    def describe(self, rows: Integers) -> str:
        return "" if self.y is None else f"{coverage(self.y[rows], self.intervals[rows]):.1%}"


def plot_intervals(
    rows: Rows, name: str, x_label: object, y_label: object, ax: "Axes | None"
) -> "Axes":
    """`name` says what the intervals are, such as "90% interval"."""
    ax = axes(ax)
    count = len(rows.predictions)
    order = np.lexsort((rows.predictions if rows.x is None else rows.x, rows.strata))
    members = np.split(order, np.flatnonzero(np.diff(rows.strata[order])) + 1)
    place = np.argsort(order) + 1 if rows.x is None else rows.x
    in_colour = rows.x is not None and 1 < len(members) <= len(_STRATUM_COLOURS)
    if rows.x is not None and not in_colour:
        members = [np.argsort(rows.x, kind="stable")]

    ends = _within_view(rows)
    _draw_labels(ax, rows, place)
    for k, own in enumerate(members):
        colour = _STRATUM_COLOURS[k] if in_colour else MAIN
        bins = len(own) if count <= MOST_SINGLE_ROWS else max(2, _BINS * len(own) // count)
        at, (lower, upper, middle) = _medians(place, np.c_[ends, rows.predictions], own, bins)
        names = [name if count <= MOST_SINGLE_ROWS else f"typical {name}", "prediction"]
        if in_colour:
            names[1] = " ".join([rows.stratum_names[rows.strata[own[0]]], rows.describe(own)])
        # Matplotlib leaves a name out of the legend if it starts with an underscore.
        band = names[0] if k == 0 else f"_{names[0]}"
        line = as_typed(shortened(names[1])).replace("_", "\u200b_", 1) if in_colour else names[1]
        if len(at) == 1:
            ax.vlines(at, lower, upper, color=colour, alpha=0.3, lw=8, label=band)
        else:
            step: Any = "mid" if rows.x is None and count <= MOST_SINGLE_ROWS else None
            ax.fill_between(
                at, lower, upper, step=step, color=colour, alpha=0.25, lw=0, label=band, zorder=2
            )
        marker = "_" if len(at) == 1 else None
        ax.plot(
            at,
            middle,
            color=colour,
            marker=marker,
            zorder=3,
            label=line if k == 0 or in_colour else "_prediction",
        )
    _name_axes(ax, rows, members, x_label, y_label)
    return ax


def _within_view(rows: Rows) -> Floats:
    """An infinite end runs past everything else that is drawn."""
    labels = rows.predictions if rows.y is None else rows.y
    shown = np.concatenate([rows.predictions, rows.intervals.ravel(), labels])
    shown = shown[np.isfinite(shown)]
    margin = 0.05 * np.ptp(shown)
    return np.clip(rows.intervals, shown.min() - margin, shown.max() + margin)


def _medians(
    place: NDArray[Any], values: Floats, rows: Integers, bins: int
) -> tuple[NDArray[Any], Floats]:
    if bins >= len(rows):
        return place[rows], values[rows].T
    parts = np.array_split(rows, bins)
    middles = [part[len(part) // 2] for part in parts]
    return place[middles], np.transpose([np.median(values[part], axis=0) for part in parts])


def _draw_labels(ax: "Axes", rows: Rows, place: NDArray[Any]) -> None:
    if rows.y is None:
        return
    missed = (rows.y < rows.intervals[:, 0]) | (rows.y > rows.intervals[:, 1])
    crowding = max(1.0, len(missed) / MOST_SINGLE_ROWS) ** 0.5
    style: dict[str, Any] = {"rasterized": crowding > 1, "zorder": 1 if crowding > 1 else 4}
    size, alpha = max(1.5, 8 / crowding), max(0.2, 1 / crowding)
    ax.scatter(
        place[~missed],
        rows.y[~missed],
        size,
        "#333333",
        alpha=alpha,
        lw=0,
        label="covered",
        **style,
    )
    marker, width = ("x", 1.5) if crowding == 1 else ("o", 0)
    ax.scatter(
        place[missed],
        rows.y[missed],
        2.5 * size,
        ACCENT,
        marker=marker,
        lw=width,
        label="missed",
        **style,
    )


def _name_axes(
    ax: "Axes", rows: Rows, members: list[Integers], x_label: object, y_label: object
) -> None:
    use_plain_numbers(ax.yaxis)
    if rows.x is None and len(members) > 1:
        _mark_strata(ax, rows, members)
        x_label = "test rows by stratum, in order of prediction"
    elif rows.x is None or rows.x.dtype.kind != "M":
        use_plain_numbers(ax.xaxis)
    else:
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    width = mean_width(rows.intervals)
    parts = [f"{len(rows.predictions):,} rows"]
    parts += [] if rows.y is None else [f"coverage {rows.describe(np.arange(len(rows.y)))}"]
    parts += [f"mean width {plain_number(width)}"] if np.isfinite(width) else []
    ax.set(xlabel=as_typed(x_label), ylabel=as_typed(y_label), title=", ".join(parts))
    legend = ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), frameon=False, ncols=4)
    for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=True):
        if text.get_text() in ("covered", "missed") and hasattr(handle, "set_sizes"):
            handle.set(sizes=[20], alpha=1)  # type: ignore[union-attr]


def _mark_strata(ax: "Axes", rows: Rows, members: list[Integers]) -> None:
    ends = np.cumsum([0, *map(len, members)]) + 0.5
    for k in range(1, len(members), 2):
        ax.axvspan(ends[k], ends[k + 1], color="#000000", alpha=0.05, lw=0, zorder=0)
    largest = sorted(np.argsort([-len(own) for own in members])[:_MOST_NAMED_STRATA])
    names = [
        f"{as_typed(shortened(rows.stratum_names[rows.strata[members[k][0]]], 16))}\n"
        + rows.describe(members[k])
        for k in largest
    ]
    # The names of narrow strata are pushed apart, first to the right and then back from the edge.
    steps = np.arange(len(largest)) * min(0.09, 1 / len(largest)) * ends[-1]
    places = np.maximum.accumulate((ends[:-1] + ends[1:])[largest] / 2 - steps)
    ax.set_xticks(np.minimum(places, ends[-1] - steps[-1]) + steps, names, fontsize="small")
    ax.set_xlim(ends[0], ends[-1])
