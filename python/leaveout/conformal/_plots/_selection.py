"""The plot of a selection."""

from typing import TYPE_CHECKING

import numpy as np

from leaveout._plotting import ACCENT, MAIN, MUTED, as_typed, axes, use_plain_numbers
from leaveout._types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEAST_SHOWN = 30


def plot_selection(
    p_values: Floats, selected: int, slope: float, fdr: float, wanted: str, ax: "Axes | None"
) -> "Axes":
    """The view holds the picks and as many rows again, since the rest would flatten them."""
    ax = axes(ax)
    ordered, place = np.sort(p_values), np.arange(1, len(p_values) + 1)
    ax.plot(place[:selected], ordered[:selected], ".", color=MAIN, label="selected")
    ax.plot(place[selected:], ordered[selected:], ".", color=MUTED, label="not selected")
    ax.plot(place, slope * place, color=ACCENT, label="cut-off")
    title = f"{selected:,} of {len(ordered):,} rows selected at an FDR of {100 * fdr:g}%"
    if wanted:
        title += f"\nwanted: {as_typed(wanted)}"
    shown, rows = max(2 * selected, _LEAST_SHOWN), "test rows, in order of p-value"
    if selected > 0 and shown < len(ordered):
        rows = f"the {shown:,} test rows with the lowest p-values, in order"
        top = min(ordered[shown - 1], 3 * slope * shown)
        ax.set(xlim=(0, shown + 0.5), ylim=(0, 1.08 * max(top, slope * shown)))
    ax.set(xlabel=rows, ylabel="p-value", title=title)
    ax.locator_params(axis="x", integer=True)
    use_plain_numbers(ax.xaxis, ax.yaxis)
    ax.legend(loc="upper left", frameon=False)
    return ax
