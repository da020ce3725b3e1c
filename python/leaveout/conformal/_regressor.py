"""The estimator that users call for intervals."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from leaveout._base import Estimator, all_or_nothing, explains_memory_errors
from leaveout._core import conformal as _engine
from leaveout._data._columns import check_columns, record_columns
from leaveout._data._rows import count_rows
from leaveout._options import check_count, check_flag, check_fraction, draw_seed, is_sequence
from leaveout._running import check_n_jobs
from leaveout._saving import Attributes
from leaveout._types import Floats, Integers, RandomState, Table
from leaveout.conformal._inspection import is_given_fitted
from leaveout.conformal._methods import choose_method
from leaveout.conformal._models._base import read_labels
from leaveout.conformal._models._ridge import StableRidge
from leaveout.conformal._parts._doubts import warn_after_fit, warn_before_fit
from leaveout.conformal._parts._fit import assumptions_of
from leaveout.conformal._parts._learners import learner_for
from leaveout.conformal._parts._problem import Problem, Query, Settings
from leaveout.conformal._plot import plot_intervals
from leaveout.conformal._scores import choose_score
from leaveout.conformal._strata import explain_infinite, match_strata, read_strata
from leaveout.conformal._version_1 import upgrade_regressor

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ConformalRegressor(RegressorMixin, Estimator):
    """Prediction intervals that hold their label with at least the probability asked for.

    Put it outermost. Steps before it in a Pipeline would see the training rows and not the test
    row, which voids the guarantee; pass them as `preprocessor`.

    Parameters
    ----------
    estimator : regressor or None
        None is the tuned kernel ridge, `StableRidge(kernel="auto")`. A model that is fitted
        already comes as a `FrozenEstimator`, or as any object with `predict` and no `fit`.
    method : str
        "auto" is "exact" for `StableRidge` and `StableHuber`, "loo" for the other stable models and
        "split" for any other regressor. `StableHuber` says where it takes "loo" instead.

        - "exact": the full conformal interval of `StableRidge` or `StableHuber`, from one fit.
        - "local": the default model for many rows, which predicts from each row's neighbours. It
          holds out a fifth of the rows to calibrate on, or 2,000 to 2% of many. "auto" takes it
          above 2,500 rows, unless small strata would hold out over a third.
        - "loo": one fit of a stable model, widened by its stability bound.
        - "replace_one": a refit for each test row, widened by twice that bound.
        - "full": dozens of refits for each test row, along trial labels. Heuristic.
        - "split": fits on some rows and calibrates on the rest.
        - "multi_split": the labels that most of `n_splits` splits hold.
        - "exchangeable_split": those that most of the first k splits hold, for every k.
          The first split has a veto, so `predict`, the median of all, can lie outside.
    conformity_score : {"auto", "absolute"}
        How a label's distance from the prediction is measured. Both mean the absolute residual.
    preprocessor : transformer or None
        Fitted on the pilot, or on the fitting part of a split, and applied to every row.
    adaptive : bool
        Whether widths follow a noise scale that is learned on rows that give no score. "local"
        always has one, and with False follows it as far as makes the mean width least.
    calibration_size : float
        The share of rows that a split calibrates on.
    n_splits : int
        For "multi_split" and "exchangeable_split", from 1 to 1,000.
    random_state : int, RandomState, Generator or None
        Draws the pilot or the split, and seeds a model that has no seed of its own.
    n_jobs : int or None
        None means all cores for the engine's work and one for Python models. The result does not
        depend on it.
    verbose : bool
        Whether to show progress bars.

    Attributes
    ----------
    estimator_ : regressor
        The fitted model, with no "auto" left. It takes the preprocessor's output. With several
        splits it is the first one's, while `predict` gives the median of all. With "local" it
        predicts as the local model does, and its parameters are those of the trend.
    method_ : str
        The method that was used.
    guarantee_ : Guarantee
        What the intervals are worth.
    strata_ : ndarray or None
        The distinct strata seen at fit.
    """

    # For subclasses whose own constructor is older than the parameter.
    conformity_score = "auto"

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "auto",
        conformity_score: str = "auto",
        preprocessor: Any = None,
        adaptive: bool = False,
        calibration_size: float = 0.25,
        n_splits: int = 30,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.conformity_score = conformity_score
        self.preprocessor = preprocessor
        self.adaptive = adaptive
        self.calibration_size = calibration_size
        self.n_splits = n_splits
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _model(self) -> Any:
        return StableRidge(kernel="auto") if self.estimator is None else self.estimator

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike, *, strata: ArrayLike | None = None) -> Self:
        """Fit and calibrate.

        Parameters
        ----------
        X : array or frame
            Frames may have text, category and boolean columns. A model that tunes itself also
            takes missing values.
        y : array
            One finite number per row.
        strata : array or None
            One group label per row. Coverage then holds within each group.
        """
        learner, score = learner_for(self._model()), choose_score(self.conformity_score)
        method = choose_method(self.method, learner, score)
        any_shape = self.preprocessor is not None or not learner.needs_table
        rows = record_columns(self, X, any_shape=any_shape)
        self.strata_, codes = read_strata(strata, rows)
        problem = Problem(
            learner=learner,
            X=X,
            y=read_labels(y, rows),
            settings=Settings(
                draw_seed(self.random_state), check_n_jobs(self.n_jobs), self.verbose
            ),
            strata=codes,
            score=score,
            preprocessor=self.preprocessor,
            adaptive=check_flag("adaptive", self.adaptive),
            calibration_size=check_fraction("calibration_size", self.calibration_size),
            n_splits=check_count("n_splits", self.n_splits, 1, _engine.MOST_SPLITS),
        )
        if self.method == "auto":
            method = method.for_auto(problem, getattr(self, "n_features_in_", None))
        warn_before_fit(problem)
        self._method_, self.method_ = method(problem), method.name
        self.estimator_ = self._method_.fit.learner.estimator
        guarantee = self._method_.guarantee(problem)
        assumptions = dict.fromkeys([*guarantee.assumptions, *assumptions_of(problem)])
        self.guarantee_ = replace(guarantee, assumptions=tuple(assumptions))
        warn_after_fit(problem, self._method_.fit)
        return self

    def _query(self, X: Table, levels: list[float], strata: Integers | None) -> Query:
        return Query(X, check_n_jobs(self.n_jobs), self.verbose, levels, strata)

    @explains_memory_errors
    def predict(self, X: Table) -> Floats:
        """One prediction for each row."""
        check_is_fitted(self)
        if check_columns(self, X) == 0:
            return np.empty(0)
        return self._method_.predict(self._query(X, [], None))

    @explains_memory_errors
    def predict_interval(
        self,
        X: Table,
        confidence_level: float | Sequence[float] = 0.9,
        *,
        strata: ArrayLike | None = None,
    ) -> Floats:
        """Intervals for new rows.

        Parameters
        ----------
        X : array or frame
            With the columns seen at fit.
        confidence_level : float or list of floats
            Strictly between 0 and 1.
        strata : array or None
            Needed if and only if `fit` had strata.

        Returns
        -------
        ndarray of shape (rows, 2), or (rows, 2, levels) for a list of levels
            Lower and upper ends. Where there are too few rows for the level, an interval is
            (−∞, ∞) and a warning says why.
        """
        check_is_fitted(self)
        several = is_sequence(confidence_level)
        given: Any = confidence_level if several else [confidence_level]
        levels = [check_fraction("confidence_level", level) for level in given]
        if not levels:
            raise ValueError("confidence_level=[] is empty; give at least one level")
        rows = check_columns(self, X)
        query = self._query(X, levels, match_strata(strata, rows, self.strata_))
        ends = self._method_.intervals(query) if rows > 0 else np.empty((0, 2 * len(levels)))
        explain_infinite(ends, self._method_, query, strata)
        return ends.reshape(rows, 2, len(levels)) if several else ends

    def plot(
        self,
        X: Table,
        y: ArrayLike | None = None,
        *,
        confidence_level: float = 0.9,
        strata: ArrayLike | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the intervals of these rows in order of prediction, with their labels if given."""
        level = check_fraction("confidence_level", confidence_level)
        intervals = self.predict_interval(X, level, strata=strata)
        if len(intervals) == 0:
            raise ValueError("X has 0 rows; pass at least one to plot")
        labels = None if y is None else read_labels(y, count_rows("X", X))
        name = getattr(y, "name", None) or "y"
        return plot_intervals(self.predict(X), intervals, labels, level, name, ax)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        reader = self._model() if self.preprocessor is None else self.preprocessor
        with contextlib.suppress(AttributeError, TypeError):  # A user's object may have no tags.
            tags.input_tags = get_tags(reader).input_tags
        return tags

    def _given_models(self) -> list[Any]:
        return [self.estimator] if is_given_fitted(self.estimator) else []

    def _saved_attributes(self) -> Attributes:
        attributes = super()._saved_attributes()
        if "_method_" in attributes and self.estimator_ is self._method_.fit.learner.estimator:
            del attributes["estimator_"]
        return attributes

    def _restore_saved(self, attributes: Attributes) -> None:
        super()._restore_saved(attributes)
        if "_method_" in attributes and "estimator_" not in attributes:
            self.estimator_ = self._method_.fit.learner.estimator

    @classmethod
    def _from_version_1(cls, attributes: Attributes) -> Attributes:
        return upgrade_regressor(attributes)
