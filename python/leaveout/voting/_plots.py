"""The picture of a vote."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from leaveout._plotting import ACCENT, MAIN, MUTED, as_typed, axes, plain_number, shortened
from leaveout._types import Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 15


def describe(answer: Any, width: int = 60) -> str:
    """An answer on one short line."""
    with np.printoptions(precision=4, threshold=20):
        return shortened(" ".join(str(answer).split()), width)


def plot_answers(shares: Floats, winner: int, answers: Sequence[Any], ax: "Axes | None") -> "Axes":
    """Named bars for the leading discrete answers."""
    ax = axes(ax)
    order = sorted(range(len(shares)), key=lambda j: (j != winner, -shares[j]))[:_MOST_BARS]
    colours = [ACCENT if j == winner else MAIN for j in order]
    bars = ax.barh(range(len(order)), shares[order], color=colours)
    ax.bar_label(bars, fmt="{:.1%}", padding=3)
    ax.set_yticks(range(len(order)), [as_typed(describe(answers[j], 32)) for j in order])
    ax.invert_yaxis()
    ax.margins(x=0.12)
    ax.set_xlabel("share of the votes")
    ax.set_ylabel("answer" if len(order) == len(shares) else f"top {len(order)} of {len(shares)}")
    return ax


def plot_candidates(
    shares: Floats, winner: int, sizes: Integers, epsilon: float, ax: "Axes | None"
) -> "Axes":
    """A bar for each candidate, in the order of fitting."""
    ax = axes(ax)
    ax.bar(range(len(shares)), shares, color=MAIN)
    ax.bar(winner, shares[winner], color=ACCENT, label=f"winner, fitted on {sizes[winner]:,} rows")
    ax.axhline(0.5, color=MUTED, linestyle="--", linewidth=1, label="half of the votes")
    ax.set_ylim(0, 1.3 * max(0.55, shares.max()))
    ax.locator_params(axis="x", integer=True)
    span = f", from {sizes[0]:,} rows to {sizes[-1]:,}" if sizes[0] != sizes[-1] else ""
    ax.set_xlabel("candidate" + span)
    ax.set_ylabel(f"share of the votes, ε = {plain_number(epsilon)}")
    ax.legend(frameon=False, loc="upper right")
    return ax
