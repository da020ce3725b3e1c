"""The estimator that users call for selection."""

import contextlib
import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from leaveout._base import Estimator, all_or_nothing
from leaveout._core import selection as _engine
from leaveout._data._arrays import as_column, encode_labels
from leaveout._data._columns import check_columns, record_columns
from leaveout._guarantee import guarantee_from, warn
from leaveout._options import check_choice, check_fraction, check_real, draw_seed
from leaveout._running import check_n_jobs
from leaveout._saving import Attributes
from leaveout._types import Booleans, Floats, RandomState, Table
from leaveout.conformal._inspection import is_given_fitted
from leaveout.conformal._models._base import read_labels
from leaveout.conformal._models._ridge import StableRidge
from leaveout.conformal._p_values import choose_p_values
from leaveout.conformal._p_values._base import Outcomes
from leaveout.conformal._parts._learners import learner_for
from leaveout.conformal._parts._problem import Problem, Query, Settings
from leaveout.conformal._plot import plot_selection
from leaveout.conformal._version_1 import upgrade_selector

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CORRECTIONS = {"bh": "benjamini_hochberg", "by": "benjamini_yekutieli"}


class ConformalSelector(Estimator):
    """Picks the rows whose unseen outcome exceeds a threshold, with few wrong picks on average.

    Parameters
    ----------
    estimator : estimator or None
        What scores the rows. None is `StableRidge()`. "split" also takes any regressor, binary
        classifier or Pipeline, fitted already or not.
    threshold : float
        A row is wanted if y > threshold. For a threshold per row, pass y minus it. If y is text
        with two classes, the later one in sorted order is wanted.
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
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        threshold: float = 0.0,
        method: str = "auto",
        correction: str = "bh",
        fit_on: str = "auto",
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.method = method
        self.correction = correction
        self.fit_on = fit_on
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _model(self) -> Any:
        return StableRidge() if self.estimator is None else self.estimator

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Learn from rows whose outcome is known."""
        learner = learner_for(self._model())
        rows = record_columns(self, X, any_shape=not learner.needs_table)
        outcomes, wanted = _read_outcomes(y, rows, check_real("threshold", self.threshold))
        self._correction_ = CORRECTIONS[check_choice("correction", self.correction, CORRECTIONS)]
        fit_on = check_choice("fit_on", self.fit_on, ("auto", "y", "indicator"))
        settings = Settings(draw_seed(self.random_state), check_n_jobs(self.n_jobs), self.verbose)
        problem = Problem(learner, X, wanted.astype(np.float64), settings)
        method = self._method_ = choose_p_values(self.method, learner)(
            problem, Outcomes(outcomes, fit_on)
        )
        guarantee = guarantee_from(_engine.selection_guarantee(method.validity, self._correction_))
        self.guarantee_ = replace(guarantee, assumptions=guarantee.assumptions + method.assumptions)
        return self

    @property
    def method_(self) -> str:
        return self._method_.name

    def p_values(self, X: Table) -> Floats:
        """One p-value for each row; a small one is evidence that its y exceeds the threshold.

        They are valid in the sense P(p ≤ t and the row is not wanted) ≤ t. That is not conditional
        on the row being unwanted, so do not use them in Storey's adaptive procedure.
        """
        check_is_fitted(self)
        rows = check_columns(self, X)
        if rows == 0:
            return np.empty(0)
        return self._method_.compute(Query(X, check_n_jobs(self.n_jobs), self.verbose))

    def select(self, X: Table, fdr: float = 0.1) -> Booleans:
        """A mask of the picked rows. `fdr` is the share of wrong picks allowed on average."""
        level = check_fraction("fdr", fdr)
        return self._mask(self.p_values(X), level)

    def _mask(self, p_values: Floats, fdr: float) -> Booleans:
        mask = np.zeros(len(p_values), bool)
        mask[_engine.select_rows(p_values, fdr, self._correction_)] = True
        if len(mask) > 0 and not mask.any():
            scored = self._method_.n_scored(len(mask))
            highest = len(mask) * _engine.selection_slope(len(mask), fdr, self._correction_)
            if (needed := math.ceil(1 / highest - 1 - 1e-9)) > scored:
                warn(
                    f"nothing can be selected: fdr={fdr} needs {needed} scored rows, and the fit "
                    f"has {scored}; add training rows or raise the level"
                )
        return mask

    def plot(self, X: Table, *, fdr: float = 0.1, ax: "Axes | None" = None) -> "Axes":
        """Draw the sorted p-values of these rows against the line that selects among them."""
        level = check_fraction("fdr", fdr)
        p_values = self.p_values(X)
        slope = _engine.selection_slope(len(p_values), level, self._correction_)
        return plot_selection(p_values, int(self._mask(p_values, level).sum()), slope, level, ax)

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


def _read_outcomes(y: ArrayLike, rows: int, threshold: float) -> tuple[Floats, Booleans]:
    column = as_column("y", y, warn=True)
    if column.dtype.kind in "OUS" and any(isinstance(value, str | bytes) for value in column):
        classes, column = encode_labels("y", column)
        if len(classes) != 2 or threshold != 0:
            raise ValueError(
                f"y is text with {len(classes)} classes and threshold={threshold:g}; pass a "
                f"boolean that marks the wanted rows, such as y == '{classes[-1]}'"
            )
    outcomes = read_labels(column, rows)
    # In the type of y, as the user's own y > threshold is: float32(0.1) widens to above 0.1.
    with np.errstate(over="ignore"):
        wanted = (column if column.dtype.kind == "f" else outcomes) > threshold
    if wanted.all():
        warn(
            f"every training y exceeds threshold={threshold:g}, so every row will look wanted; "
            f"y runs from {outcomes.min():g} to {outcomes.max():g}, so set threshold inside that"
        )
    return outcomes, wanted
