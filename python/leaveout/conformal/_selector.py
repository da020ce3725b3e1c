"""The estimator that users call for selection."""

import contextlib
import math
from decimal import ROUND_CEILING, Context
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import get_tags

from leaveout._base import Estimator, all_or_nothing, explains_memory_errors
from leaveout._core import selection as _engine
from leaveout._data._columns import check_columns, record_columns
from leaveout._guarantee import guarantee_from, warn
from leaveout._options import check_choice, check_flag, check_fraction, draw_seed
from leaveout._plotting import require_rows_to_plot
from leaveout._running import check_n_jobs
from leaveout._saving import Attributes
from leaveout._types import Booleans, Floats, RandomState, Table
from leaveout._user_models import warn_if_a_part_memorised
from leaveout.conformal._goal import Goal
from leaveout.conformal._inspection import is_given_fitted
from leaveout.conformal._models._ridge import StableRidge
from leaveout.conformal._p_values import choose_p_values
from leaveout.conformal._p_values._base import Outcomes
from leaveout.conformal._parts._fit import assumptions_of
from leaveout.conformal._parts._learners import learner_for
from leaveout.conformal._parts._order import FOR_SELECTION, warn_if_labels_are_ordered
from leaveout.conformal._parts._problem import Problem, Query, Settings
from leaveout.conformal._plots._selection import plot_selection
from leaveout.conformal._version_1 import upgrade_selector

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CORRECTIONS = {"bh": "benjamini_hochberg", "by": "benjamini_yekutieli"}


class ConformalSelector(Estimator):
    """Picks the rows whose unseen outcome is wanted, with few wrong picks on average.

    Parameters
    ----------
    estimator : estimator or None
        What scores the rows. None is `StableRidge()`. "split" also takes any regressor, binary
        classifier or Pipeline, fitted already or not.
    threshold : float
        A row is wanted if y > threshold. For a threshold per row, see `fit`.
    pos_label : label or None
        A row is wanted if y equals it, among any number of classes. It also picks the column of a
        classifier that is fitted already. Without it, text labels of two classes mean the later one
        in sorted order, with a warning.
    method : {"auto", "transductive", "loo", "replace_one", "split"}
        "auto" is "transductive" for `StableRidge` while there are no more test rows than training
        rows, and otherwise "split". Transductive p-values depend on the whole batch.
    correction : {"bh", "by"}
        Benjamini-Hochberg, or the stricter Benjamini-Yekutieli. Only "by" has a proof for "loo"
        and "replace_one".
    fit_on : {"auto", "y", "indicator"}
        What a split fits its model on: y itself, or whether y > threshold. With "auto" a
        classifier gets the indicator, `StableRidge` whichever ranks its own half better, and
        other regressors y. All other methods fit on the indicator.
    check_order : bool
        Whether `fit` warns if the outcomes depend on the order of the rows, as those of a time
        series or of grouped rows do. On exchangeable rows it warns once in 1,000 fits at most.
    random_state : int, RandomState, Generator or None
        Draws the split or the pilot, and seeds a model that has no seed of its own.
    n_jobs : int or None
        None means all cores for the engine's work. The result does not depend on it.
    verbose : bool
        Whether to show progress bars.

    Attributes
    ----------
    method_ : str
        The method that made the latest p-values or, before any, the one that `fit` prepared. It
        changes only under "auto", which fits its split when the first large batch comes.
    guarantee_ : Guarantee
        What is proven about `select`.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import ConformalSelector
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [3, -2] + np.random.default_rng(1).normal(size=200)
    >>> selector = ConformalSelector(threshold=0).fit(X, y)
    >>> selector.select([[2, -2], [-2, 2], [1, -2]], fdr=0.1).tolist()
    [True, False, True]
    """

    # For subclasses whose own constructor is older than these parameters.
    pos_label: Any = None
    check_order = True

    def __init__(
        self,
        estimator: Any = None,
        *,
        threshold: float = 0.0,
        pos_label: Any = None,
        method: str = "auto",
        correction: str = "bh",
        fit_on: str = "auto",
        check_order: bool = True,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.pos_label = pos_label
        self.method = method
        self.correction = correction
        self.fit_on = fit_on
        self.check_order = check_order
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _model(self) -> Any:
        return StableRidge() if self.estimator is None else self.estimator

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike, *, threshold: ArrayLike | None = None) -> Self:
        """Learn from rows whose outcome is known.

        Parameters
        ----------
        X : array or frame
        y : array
            One number or label per row.
        threshold : array or None
            One per row, in place of the constructor's; new rows then need theirs too. A regressor
            that is fitted on y ranks rows by its prediction minus the threshold. A built-in model,
            and any that is fitted on the indicator, gets it as a last column of X. A classifier
            that is fitted already cannot see it.
        """
        learner = learner_for(self._model())
        kind = choose_p_values(self.method, learner)
        rows = record_columns(self, X, any_shape=not learner.needs_table)
        self._correction_ = CORRECTIONS[check_choice("correction", self.correction, CORRECTIONS)]
        fit_on = check_choice("fit_on", self.fit_on, ("auto", "y", "indicator"))
        shown = kind.wants_threshold_column(learner, fit_on)
        goal = self._goal_ = Goal.choose(y, self.threshold, threshold, self.pos_label, shown)
        thresholds = goal.thresholds(threshold, rows)
        values, wanted = goal.read(y, thresholds, rows)
        settings = Settings(draw_seed(self.random_state), check_n_jobs(self.n_jobs), self.verbose)
        with goal.shown_in(X, thresholds) as table:
            problem = Problem(learner, table, wanted.astype(np.float64), settings)
            method = self._method_ = kind(
                problem, Outcomes(values, fit_on, thresholds, self.pos_label)
            )
        self.method_ = method.for_batch(1).name
        warn_if_a_part_memorised("estimator", learner.model, X, values)
        guarantee = guarantee_from(_engine.selection_guarantee(method.validity, self._correction_))
        self.guarantee_ = goal.named_in(guarantee, (*method.assumptions, *assumptions_of(problem)))
        if check_flag("check_order", self.check_order):  # The default has no scores until a batch.
            warn_if_labels_are_ordered("outcomes", values, None, settings.seed, FOR_SELECTION)
        return self

    @explains_memory_errors
    def p_values(self, X: Table, *, threshold: ArrayLike | None = None) -> Floats:
        """One p-value for each row; a small one is evidence that the row is wanted.

        They are valid in the sense P(p ≤ t and the row is not wanted) ≤ t. That is not conditional
        on the row being unwanted, so do not use them in Storey's adaptive procedure. Here and
        below, give each row's `threshold` if and only if `fit` had one per row.
        """
        self._require_fitted()
        rows = check_columns(self, X)
        thresholds = self._goal_.thresholds(threshold, rows)
        if rows == 0:
            return np.empty(0)
        n_jobs = check_n_jobs(self.n_jobs)
        with self._goal_.shown_in(X, thresholds) as table:
            method = self._method_.for_batch(rows, n_jobs, self.verbose)
            p_values = method.compute(Query(table, n_jobs, self.verbose, thresholds=thresholds))
        if method is not self._method_:
            self.method_ = method.name
        return p_values

    def q_values(self, X: Table, *, threshold: ArrayLike | None = None) -> Floats:
        """For each row, the smallest `fdr` at which `select` picks it from this batch, or 1.

        They rank the rows. Choosing the level after looking at them voids the guarantee.
        """
        return _engine.q_values(self.p_values(X, threshold=threshold), self._correction_)

    def select(self, X: Table, fdr: float = 0.1, *, threshold: ArrayLike | None = None) -> Booleans:
        """A mask of the picked rows. `fdr` is the share of wrong picks allowed on average.

        If nothing is picked, a warning gives the smallest level that would pick something.
        """
        level = check_fraction("fdr", fdr)
        return self._mask(self.p_values(X, threshold=threshold), level)

    def _mask(self, p_values: Floats, fdr: float) -> Booleans:
        mask = np.zeros(len(p_values), bool)
        mask[_engine.select_rows(p_values, fdr, self._correction_)] = True
        if len(mask) > 0 and not mask.any():
            _explain_empty(
                p_values, fdr, self._correction_, self._method_.for_batch(len(mask)).n_scored
            )
        return mask

    def plot(
        self,
        X: Table,
        *,
        fdr: float = 0.1,
        threshold: ArrayLike | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the sorted p-values of these rows against the line that selects among them."""
        level = check_fraction("fdr", fdr)
        p_values = self.p_values(X, threshold=threshold)
        require_rows_to_plot(len(p_values))
        slope = _engine.selection_slope(len(p_values), level, self._correction_)
        selected = int(self._mask(p_values, level).sum())
        return plot_selection(p_values, selected, slope, level, self._goal_.text, ax)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        with contextlib.suppress(AttributeError, TypeError):  # A user's object may have no tags.
            tags.input_tags = get_tags(self._model()).input_tags
        return tags

    def _given_models(self) -> list[Any]:
        return [self.estimator] if is_given_fitted(self.estimator) else []

    @classmethod
    def _from_version_1(cls, attributes: Attributes) -> Attributes:
        return upgrade_selector(attributes)


def _explain_empty(p_values: Floats, fdr: float, correction: str, n_scored: int) -> None:
    highest = len(p_values) * _engine.selection_slope(len(p_values), fdr, correction)
    reason = f"nothing is selected at fdr={fdr}"
    if (needed := math.ceil(1 / highest - 1 - 1e-9)) > n_scored:
        reason = (
            f"nothing can be selected: fdr={fdr} needs {needed} scored rows, and the fit has "
            f"{n_scored}; add training rows"
        )
    # Rounded up, so that the level as printed does pick.
    least = Context(prec=3, rounding=ROUND_CEILING).create_decimal(
        f"{_engine.q_values(p_values, correction).min():.16g}"
    )
    if least >= 1:
        warn(f"{reason}. No level would pick a row: none stands out from the unwanted ones")
    else:
        warn(
            f"{reason}. The smallest level that picks a row is fdr={float(least):g}, but choosing "
            "the level after seeing these rows voids the guarantee"
        )
