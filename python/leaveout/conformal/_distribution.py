"""The result of `predict_distribution`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from leaveout._base import Result
from leaveout._core import conformal as _engine
from leaveout._data._arrays import as_vector
from leaveout._data._numpy import to_numpy
from leaveout._data._rows import require_same_rows
from leaveout._guarantee import Guarantee, warn
from leaveout._keeping import Keeper
from leaveout._options import check_fractions, is_sequence
from leaveout._running import engine
from leaveout._types import Booleans, Floats, Integers
from leaveout.conformal._plots._distribution import plot_distributions
from leaveout.conformal._points import Points, SplitPoints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CURVES = 8
_SAYS_NOTHING = "the model can say nothing of them, as of a row far from all others"
_NO_POINTS = f"their stratum has no scored rows, or {_SAYS_NOTHING}"


@dataclass(frozen=True, repr=False, eq=False)
class PredictiveDistribution(Result, Keeper):
    """A distribution of the label for each test row, as `predict_distribution` gives it.

    Each of the n scored rows gives a test row one point: the label at which it would err just as
    that row did. The true label is equally likely to fall into each gap between the points. That
    holds on average over rows, and does not make these the true probabilities for one x.

    Attributes
    ----------
    n_rows : int
        The number of test rows.
    n_scored : int
        The number of scored rows, over all strata.
    guarantee : Guarantee
        What the quantiles are worth.

    Examples
    --------
    >>> from leaveout import ConformalRegressor, StableRidge
    >>> X, y = [[0]] * 9, [1, 2, 3, 4, 5, 6, 7, 8, 9]
    >>> distribution = ConformalRegressor(StableRidge(1.0)).fit(X, y).predict_distribution([[0]])
    >>> distribution.quantile([0.2, 0.5, 0.8]).round(3), 1 - distribution.cdf(7.5)
    (array([[2., 5., 8.]]), array([0.25]))
    """

    n_rows: int
    n_scored: int
    guarantee: Guarantee
    _points: Points
    _label_range: tuple[float, float]
    # Where the score itself ends, so that a quantile there says nothing.
    _least_label: float
    _n_jobs: int | None

    def __len__(self) -> int:
        return self.n_rows

    def _summary(self) -> dict[str, object]:
        return {"rows": f"{self.n_rows:,}", "scored rows": f"{self.n_scored:,}"}

    def _engine_form(self) -> _engine.Distribution:
        def build() -> _engine.Distribution:
            with engine(self._n_jobs) as run:
                return self._points.distribution(run).within(*self._label_range)

        return self._keep("distribution", self._points, build)

    def _by_row(self, name: str, values: ArrayLike, finite: bool = True) -> Floats:
        given = values if is_sequence(values) else [values] * self.n_rows
        vector = as_vector(name, given, finite=finite)
        require_same_rows(name, len(vector), "X", self.n_rows)
        return vector

    def cdf(self, y: ArrayLike, *, u: ArrayLike = 0.5) -> Floats:
        """The probability that each row's label is at most y. One less it is that of a larger one.

        Parameters
        ----------
        y : float or array
            One value for all rows, or one for each.
        u : float or array
            The share of ties, and of the row itself, that counts as below y. With a uniform random
            `u` for each row, the answers at the true labels are exactly uniform.
        """
        labels, shares = self._by_row("y", y, finite=False), self._by_row("u", u)
        with engine(self._n_jobs) as run:
            found = self._engine_form().cdf(labels, shares, run)
            # A row without points gets its own u, but so may others.
            doubted = np.flatnonzero(np.abs(found - shares) < 1e-12)
            rows = doubted[np.isnan(self._of_rows(doubted)._engine_form().mean(run))]
        if len(rows) > 0:
            warn(
                f"the probability of {len(rows)} of {self.n_rows} rows is just u, whatever y is, "
                f"the first at row {rows[0]}: {_NO_POINTS}"
            )
        return found

    def _of_rows(self, rows: Integers) -> "PredictiveDistribution":
        points = self._points.take(rows) if len(rows) > 0 else SplitPoints.of_no_rows()
        return replace(self, n_rows=len(rows), _points=points)

    def quantile(self, q: float | Sequence[float]) -> Floats:
        """Each row's quantile, or an array of shape (rows, quantiles) for a list.

        From 0.5 on it is an upper bound that holds with probability at least q. Below 0.5 it is a
        lower bound that holds with probability at least 1 − q.
        """
        shares = check_fractions("q", q)
        with engine(self._n_jobs) as run:
            quantiles = self._engine_form().quantiles(shares, run)
        if (unbounded := np.isinf(quantiles) | (quantiles == self._least_label)).any():
            self._warn_of_unbounded(unbounded, shares)
        return quantiles if is_sequence(q) else quantiles[:, 0]

    def _warn_of_unbounded(self, unbounded: Booleans, shares: list[float]) -> None:
        share = shares[int(np.argmax(unbounded.any(axis=0)))]
        needed = _engine.scores_needed(min(max(share, 1 - share), 1 - 2**-53))
        reason = f"q={share} needs {needed} scored rows, and the fit has {self.n_scored}"
        if needed <= self.n_scored:
            reason = _SAYS_NOTHING
            if self._points.strata is not None:
                reason = f"their stratum has under {needed} scored rows, or {reason}"
        rows = np.flatnonzero(unbounded.any(axis=1))
        warn(
            f"{len(rows)} of {self.n_rows} rows have an unbounded quantile, the first at row "
            f"{rows[0]}: {reason}; add training rows, or ask for a quantile nearer 0.5"
        )

    def mean(self) -> Floats:
        """Each row's mean. For a skewed label these sum to a total, where `predict` falls short."""
        with engine(self._n_jobs) as run:
            return self._warn_of_missing("mean", self._engine_form().mean(run))

    def crps(self, y: ArrayLike) -> Floats:
        """Each row's continuous ranked probability score at its label, in the units of y.

        Lower is better. It is least for the true distribution, so it compares methods fairly.
        """
        labels = self._by_row("y", y)
        with engine(self._n_jobs) as run:
            return self._warn_of_missing("CRPS", self._engine_form().crps(labels, run))

    def _warn_of_missing(self, name: str, values: Floats) -> Floats:
        if len(rows := np.flatnonzero(np.isnan(values))) > 0:
            warn(
                f"the {name} of {len(rows)} of {self.n_rows} rows is NaN, the first at row "
                f"{rows[0]}: {_NO_POINTS}"
            )
        return values

    def plot(
        self, y: ArrayLike | None = None, *, rows: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the distribution functions of a few rows.

        Parameters
        ----------
        y : array or None
            The labels of all rows. Each is marked on its curve.
        rows : int, list of up to 8 of them, or None
            Positions among the test rows. None takes five, from a low median to a high one.
        ax : matplotlib Axes or None
        """
        chosen = self._rows_to_plot(rows)
        some = self._of_rows(chosen)
        shares = np.linspace(0, 1, 401)[1:-1]
        with engine(self._n_jobs) as run:
            curves = some._engine_form().quantiles(shares.tolist(), run)
        marks = None
        if y is not None:
            labels = self._by_row("y", y)
            marks = labels[chosen], some.cdf(labels[chosen])
        return plot_distributions(chosen, shares, curves, marks, getattr(y, "name", None), ax)

    def _rows_to_plot(self, rows: Any) -> Any:
        if self.n_rows == 0:
            raise ValueError("this distribution has 0 rows; predict at least one to plot")
        if rows is None:
            with engine(self._n_jobs) as run:
                order = np.argsort(self._engine_form().quantiles([0.5], run)[:, 0], kind="stable")
            return order[np.unique((np.arange(1, 10, 2) * self.n_rows) // 10)]
        chosen = np.atleast_1d(to_numpy("rows", rows))
        is_list = chosen.ndim == 1 and 0 < len(chosen) <= _MOST_CURVES and chosen.dtype.kind in "iu"
        if not (is_list and 0 <= chosen.min() <= chosen.max() < self.n_rows):
            raise ValueError(
                f"rows={rows!r} must be 1 to {_MOST_CURVES} positions from 0 to {self.n_rows - 1}"
            )
        return chosen
