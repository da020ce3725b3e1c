"""The plot of level-set size and error against tolerance."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from leaveout._plotting import ACCENT, MAIN, MUTED, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_levels(report: Mapping[str, Any], ax: "Axes | None") -> "Axes":
    ax = axes(ax)
    tolerances = report["tolerances"]
    marker = "o" if len(tolerances) < 10 else None
    ax.plot(
        tolerances, report["tolerance_errors"], color=MAIN, marker=marker, label="one tolerance"
    )
    ax.axhline(report["loo_error"], color=MAIN, linestyle="--", label="their median (MLSA)")
    ax.axhline(report["best_error"], color=MUTED, linestyle=":", label="best in hindsight")
    ax.set_xlabel("tolerance (total loss above the best candidate's)")
    ax.set_ylabel("leave-one-out error", color=MAIN)

    sizes = ax.twinx()
    sizes.step(
        tolerances,
        report["level_sizes"],
        where="post",
        color=ACCENT,
        marker=marker,
        label="size of the set",
    )
    if report["level_sizes"][-1] > 100 * report["level_sizes"][0]:
        sizes.set_yscale("log")
    else:
        sizes.set_ylim(bottom=0)
        sizes.locator_params(axis="y", integer=True)
    sizes.set_ylabel(f"size of the level set, out of {report['n_candidates']:,}", color=ACCENT)
    sizes.spines["top"].set_visible(ax.spines["top"].get_visible())
    lines = [*ax.get_lines()[-3:], *sizes.get_lines()]
    ax.legend(handles=lines, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax
