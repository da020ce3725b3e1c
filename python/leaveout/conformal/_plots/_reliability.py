"""The reliability plot: how often labels come true, against their predicted probability."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from leaveout._plotting import ACCENT, MAIN, MUTED, as_typed, axes, plain_number, shortened
from leaveout._types import Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_reliability(
    calibrated: Floats,
    before: Floats | None,
    codes: Integers,
    classes: NDArray[Any],
    n_bins: int,
    ax: "Axes | None",
) -> "Axes":
    """Both sets of probabilities are rows by classes, and `codes` are the true columns."""
    ax = axes(ax, height=5)
    ax.plot([0, 1], [0, 1], color=MUTED, linestyle="--", label="perfect calibration")
    if before is not None:
        means, hits, rows = _bins(before, codes, n_bins)
        ax.plot(means, hits / rows, "s-", color=ACCENT, markersize=4, label="the model alone")
    means, hits, rows = _bins(calibrated, codes, n_bins)
    ends = [binomtest(k, n).proportion_ci(0.95) for k, n in zip(hits, rows, strict=True)]
    errors = np.abs(np.transpose(ends) - hits / rows)
    label = "Venn-Abers, with 95% error bars"
    ax.errorbar(means, hits / rows, errors, fmt="o-", color=MAIN, markersize=4, label=label)
    title = f"{len(codes):,} rows, Brier score {plain_number(_brier(calibrated, codes))}"
    if before is not None:
        title += f" (the model alone: {plain_number(_brier(before, codes))})"
    second = f"'{as_typed(shortened(str(classes[1])))}'"
    subject = second if len(classes) == 2 else "the predicted label"
    ax.set(xlabel=f"probability of {subject}", ylabel="share that came true", title=title)
    ax.legend(loc="upper left", frameon=False)
    return ax


def _bins(probabilities: Floats, codes: Integers, n_bins: int) -> tuple[Floats, Integers, Integers]:
    """Each bin's mean probability, labels that came true, and rows. Ties share a bin."""
    is_binary = probabilities.shape[1] == 2
    judged = np.ones_like(codes) if is_binary else probabilities.argmax(axis=1)
    values = probabilities[np.arange(len(codes)), judged]
    by_rank = np.searchsorted(np.sort(values), values) * n_bins // len(values)
    bins = np.unique(by_rank, return_inverse=True)[1]
    rows = np.bincount(bins)
    hits = np.bincount(bins[judged == codes], minlength=len(rows))
    return np.bincount(bins, values) / rows, hits, rows


def _brier(probabilities: Floats, codes: Integers) -> float:
    """As in scikit-learn, two classes count once."""
    errors = probabilities - (codes[:, None] == np.arange(probabilities.shape[1]))
    return float((errors**2).sum(axis=1).mean()) / (2 if probabilities.shape[1] == 2 else 1)
