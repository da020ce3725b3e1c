"""The plot of a controlled risk."""

import math
from typing import TYPE_CHECKING

from leaveout._plotting import ACCENT, MAIN, MUTED, axes, plain_number, use_plain_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from leaveout.conformal._risk._result import RiskThreshold


def plot_risk(result: "RiskThreshold", ax: "Axes | None") -> "Axes":
    ax = axes(ax)
    name = "mean loss" if result.metric == "loss" else result.metric
    thresholds, estimates = result.curve_thresholds, result.curve_estimates
    ax.step(thresholds, estimates, where="pre", color=MAIN, label="calibration rows")
    ax.axhline(result.target, color=MUTED, linestyle="--", label="target")
    if result.passed:
        if math.isfinite(result.threshold):
            ax.axvline(result.threshold, color=ACCENT, label="chosen threshold")
        found = f"threshold {plain_number(result.threshold)} flags {result.flagged_share:.1%}"
    else:
        found = "no threshold passes"
    level = result.confidence_level
    how = "on average" if level is None else f"with {100 * level:g}% confidence"
    bound = "at most" if result.metric == "loss" else "at least"
    title = f"{name} {bound} {plain_number(result.target, 6)} {how}\n{found}"
    ax.set(xlabel="threshold", ylabel=name, title=title)
    use_plain_numbers(ax.xaxis, ax.yaxis)
    ax.legend(loc="best", frameon=False)
    return ax
