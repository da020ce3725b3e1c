"""The plot of a coverage report."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leaveout._plotting import ACCENT, MAIN, MUTED, as_typed, axes, plain_number, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ReportWords(NamedTuple):
    # Such as "interval" and "width".
    result: str
    extent: str
    # What the groups are groups of, which of them are shown, and the name of each shown line.
    heading: str
    note: str
    names: list[str]


def plot_report(
    table: dict[str, NDArray[Any]], by_level: list[list[int]], words: ReportWords, ax: "Axes | None"
) -> "Axes":
    """`by_level` lists the lines of the table that are shown, the one for all rows first."""
    lines = np.concatenate(by_level)
    ax = axes(ax, height=min(max(2.5, 1.5 + 0.32 * len(lines)), 30))
    shown = {name: column[lines] for name, column in table.items()}
    place, coverage = np.arange(len(lines)), shown["coverage"]
    bars = np.array([coverage - shown["coverage_low"], shown["coverage_high"] - coverage])
    short = shown["coverage_high"] < shown["confidence_level"]
    for rows, colour, name in (
        (~short, MAIN, "coverage, with 95% error bar"),
        (short, ACCENT, "short"),
    ):
        if rows.any():
            errors = np.maximum(bars[:, rows], 0)
            ax.errorbar(coverage[rows], place[rows], xerr=errors, fmt="o", color=colour, label=name)
    ends = np.cumsum([0, *map(len, by_level)]) - 0.5
    levels = [table["confidence_level"][own[0]] for own in by_level]
    ax.vlines(levels, ends[:-1], ends[1:], color=MUTED, linestyle="--", label="asked for")

    ax.set_yticks(place, [as_typed(shortened(name)) for name in words.names])
    ax.set_ylim(ends[-1], ends[0])
    sizes = zip(shown["n_rows"], shown[f"mean_{words.extent}"], strict=True)
    beside = ax.secondary_yaxis("right")
    beside.set_yticks(
        place, [f"{n:,} rows, {words.extent} {plain_number(w)}" for n, w in sizes], color="#555555"
    )
    beside.tick_params(length=0)
    beside.spines["right"].set_visible(False)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%" if 0 <= share <= 1 else "")
    title = f"Coverage of {', '.join(f'{100 * level:g}%' for level in levels)} {words.result}s"
    ax.set_title(title + (f"\nin {words.note}" if words.note else ""), pad=24)
    ax.set(xlabel=f"share of labels inside their {words.result}", ylabel=as_typed(words.heading))
    ax.legend(
        loc="lower center", bbox_to_anchor=(0.5, 0.99), ncols=3, frameon=False, borderaxespad=0
    )
    return ax
