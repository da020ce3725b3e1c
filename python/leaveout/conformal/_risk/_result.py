"""A threshold, with what is proven of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leaveout import _core
from leaveout._base import Result
from leaveout._data._columns import column_names, require_same_order
from leaveout._data._numpy import to_numpy
from leaveout._guarantee import Guarantee
from leaveout._types import Booleans, Floats, Table
from leaveout.conformal._plots._risk import plot_risk
from leaveout.conformal._risk._inputs import read_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class RiskThreshold(Result):
    """What `control_risk` found: flag the scores that are at least `threshold`.

    Attributes
    ----------
    threshold : float
        Keep all of its digits, since many scores may tie with it.
    passed : bool
        Whether any threshold passed. If none did, `threshold` is −∞ for recall and for a loss that
        is taken to rise with it, which flags everything. Otherwise it is ∞, which flags nothing.
    metric : {"recall", "precision", "loss"}
    target : float
    confidence_level : float or None
    estimate : float
        The metric on the calibration rows at this threshold, or NaN if no row counts towards it.
    flagged_share : float
        The share of the calibration scores that are flagged.
    n_samples, n_labels : int
        The rows and columns of the scores.
    label_names : list or None
        Those of the columns, if the scores came as a frame.
    curve_thresholds, curve_estimates : ndarray
        The estimate at up to about 1,000 thresholds, as `plot` draws it.
    guarantee : Guarantee
    """

    threshold: float
    passed: bool
    metric: str
    target: float
    confidence_level: float | None
    estimate: float
    flagged_share: float
    n_samples: int
    n_labels: int
    label_names: list[Any] | None
    curve_thresholds: Floats
    curve_estimates: Floats
    guarantee: Guarantee

    def flag(self, scores: Table) -> Booleans:
        """Whether each of these new scores reaches the threshold, in the shape of `scores`."""
        require_same_order(self.label_names, "scores", column_names(scores))
        given = to_numpy("scores", scores)
        values = read_scores(np.atleast_1d(given))
        if values.shape[1] != self.n_labels:
            raise ValueError(
                f"scores has {values.shape[1]} columns, but the threshold was found for "
                f"{self.n_labels}; pass the same columns"
            )
        _core.require_finite("scores", values)
        return (values >= self.threshold).reshape(given.shape)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the metric on the calibration rows against the threshold, with the target."""
        return plot_risk(self, ax)

    def _summary(self) -> dict[str, object]:
        return {
            "threshold": f"{self.threshold!r}{'' if self.passed else ', since none passed'}",
            self.metric: f"{self.estimate:.4g} on {self.n_samples:,} calibration rows",
            "flagged": f"{self.flagged_share:.1%} of their scores",
        }
