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
    ax.axhline(
        report["best_error"], color=MUTED, linestyle=":", label="best candidate in hindsight"
    )
    mixtures = report.get("n_mixtures", 0)
    best = "candidate's or mixture's" if mixtures else "candidate's"
    ax.set_xlabel(f"tolerance (total loss above the best {best})")
    ax.set_ylabel("leave-one-out error", color=MAIN)

    counts = report["mixed_level_sizes" if mixtures else "level_sizes"]
    sizes = ax.twinx()
    sizes.step(
        tolerances,
        counts,
        where="post",
        color=ACCENT,
        marker=marker,
        label="size of the set",
    )
    if counts[-1] > 100 * counts[0]:
        sizes.set_yscale("log")
    else:
        sizes.set_ylim(bottom=0)
        sizes.locator_params(axis="y", integer=True)
    members = report["n_candidates"] + mixtures
    sizes.set_ylabel(f"size of the level set, out of {members:,}", color=ACCENT)
    sizes.spines["top"].set_visible(ax.spines["top"].get_visible())
    lines = [*ax.get_lines()[-3:], *sizes.get_lines()]
    ax.legend(handles=lines, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax
