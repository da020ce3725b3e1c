"""The plots of a check of exchangeability and of a drift alarm."""

from typing import TYPE_CHECKING

import numpy as np

from leaveout._plotting import ACCENT, MAIN, MUTED, axes, plain_number, use_plain_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from leaveout.conformal._drift import DriftAlarm
    from leaveout.conformal._exchangeability import ExchangeabilityCheck

MOST_DOTS = 5000


def plot_ranks(check: "ExchangeabilityCheck", ax: "Axes | None") -> "Axes":
    ax = axes(ax)
    ranks, n = check.ranks, len(check.ranks)
    rows = np.arange(0, n, -(-n // MOST_DOTS))
    shown = "scores" if len(rows) == n else f"{len(rows):,} of the scores"
    ax.scatter(rows, ranks[rows], s=5, color=MUTED, alpha=0.5, linewidths=0, label=shown)
    edges = np.linspace(0, n, min(max(n // 50, 1), 40) + 1).astype(int)
    blocks = np.split(ranks, edges[1:-1])
    low, middle, high = np.transpose([np.quantile(block, [0.25, 0.5, 0.75]) for block in blocks])
    ax.stairs(high, edges, baseline=low, fill=True, color=MAIN, alpha=0.25, label="middle half")
    ax.stairs(middle, edges, baseline=None, color=MAIN, linewidth=1.5, label="median")
    title = f"test of exchangeability: p = {plain_number(check.p_value)}"
    ax.set(xlabel="row", ylabel="share of scores below", ylim=(0, 1.12), title=title)
    ax.set_yticks([0, 0.25, 0.5, 0.75, 1])
    use_plain_numbers(ax.xaxis)
    ax.legend(loc="upper center", ncols=3, frameon=False, borderaxespad=0, markerscale=2)
    return ax


def plot_evidence(alarm: "DriftAlarm", ax: "Axes | None") -> "Axes":
    ax = axes(ax)
    evidence = alarm.evidence_history
    ax.plot(evidence, color=MAIN, linewidth=1, label="evidence")
    ax.axhline(alarm.threshold, color=MUTED, linestyle="--", label="threshold")
    title = f"no alarm in {alarm.n_steps:,} new scores"
    if alarm.alarm_step is not None:
        ax.axvline(alarm.alarm_step, color=ACCENT, label="alarm")
        title = f"alarm at step {alarm.alarm_step:,}: scores went {alarm.direction}"
    ax.set(xlabel="new score", ylabel="evidence of a change", yscale="log", title=title)
    # Evidence may soar after an alarm, which would flatten all that led to it.
    ax.set_ylim(evidence.min(initial=1) / 2, 100 * alarm.threshold)
    use_plain_numbers(ax.xaxis, ax.yaxis)
    ax.legend(loc="upper left", frameon=False)
    return ax
