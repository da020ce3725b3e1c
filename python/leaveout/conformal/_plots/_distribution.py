"""The plot of predictive distributions."""

from typing import TYPE_CHECKING

import numpy as np

from leaveout._plotting import COLOURS, as_typed, axes, plain_number, use_plain_numbers
from leaveout._types import Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_distributions(
    rows: Integers,
    shares: Floats,
    quantiles: Floats,
    marks: tuple[Floats, Floats] | None,
    label: object,
    ax: "Axes | None",
) -> "Axes":
    """`quantiles` has a line for each row, at these shares. `marks` are labels and their shares."""
    ax = axes(ax)
    for row, curve, colour in zip(rows, quantiles, COLOURS, strict=False):
        name = f"row {row:,}, median {plain_number(curve[len(curve) // 2])}"
        ax.plot(np.where(np.isfinite(curve), curve, np.nan), shares, color=colour, label=name)
    if marks is not None:
        style = {"c": COLOURS[: len(rows)], "edgecolors": "black", "zorder": 3}
        ax.scatter(*marks, label="true label", **style)  # type: ignore[arg-type]
    ax.set(xlabel=as_typed(label or "y"), ylabel="probability of at most this", ylim=(0, 1))
    ax.set_title("Predictive distributions" if len(rows) > 1 else "Predictive distribution")
    use_plain_numbers(ax.xaxis)
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return ax
