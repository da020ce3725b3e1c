"""The estimator that users call for outliers."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from leaveout._base import all_or_nothing, explains_memory_errors
from leaveout._core import conformal as _conformal
from leaveout._core import selection as _selection
from leaveout._data._columns import check_columns, record_columns
from leaveout._guarantee import warn
from leaveout._options import check_fraction, draw_seed
from leaveout._plotting import require_rows_to_plot
from leaveout._running import check_n_jobs, engine
from leaveout._types import Booleans, Floats, Integers, RandomState, Table
from leaveout._user_models import FitParams, warn_if_trained
from leaveout._user_models._detectors import is_fitted_detector
from leaveout.conformal._outliers._learners import detector_for
from leaveout.conformal._outliers._split import OutlierSplit
from leaveout.conformal._parts._choice import require_place_for_fit_params
from leaveout.conformal._parts._problem import Problem, Settings
from leaveout.conformal._plots._selection import plot_selection
from leaveout.conformal._wrapper import Wrapper

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CORRECTION = "benjamini_hochberg"


class ConformalOutlierDetector(Wrapper):
    """Finds rows that are unlike some clean ones, with few false alarms.

    Parameters
    ----------
    estimator : estimator or None
        Any detector or density model with `score_samples` or `decision_function`, higher for usual
        rows, or a Pipeline that ends in one. If it is fitted already, pass it in a
        `FrozenEstimator`. None scores a row by its distance to its 5 nearest clean rows, and takes
        frames with text columns and missing values.
    false_alarm_rate : float
        The share of inliers that `predict` may flag. `select` has its own level.
    preprocessor : transformer or None
        Fitted on the rows that the detector is fitted on.
    calibration_size : float
        The share of the rows that give scores; the detector is fitted on the others. With a
        detector that is fitted already, all rows give scores.
    random_state : int, RandomState, Generator or None
        Draws the split, and seeds a model that has no seed of its own.
    n_jobs : int or None
        None means all cores for the engine's work. The result does not depend on it.
    verbose : bool
        Whether to show progress bars.

    Attributes
    ----------
    estimator_ : estimator or None
        Your detector, fitted.
    n_calibration_ : int
        The rows that gave scores. No p-value is below 1 / (1 + this).
    offset_ : float
        `predict` flags the p-values below it. It lies just above `false_alarm_rate`.
    guarantee_ : Guarantee

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import ConformalOutlierDetector
    >>> clean = np.random.default_rng(0).normal(size=(1000, 2))
    >>> detector = ConformalOutlierDetector().fit(clean)
    >>> detector.select([[0, 0], [9, 9], [1, -1]], fdr=0.1)
    array([False,  True, False])
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        false_alarm_rate: float = 0.05,
        preprocessor: Any = None,
        calibration_size: float = 0.5,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.false_alarm_rate = false_alarm_rate
        self.preprocessor = preprocessor
        self.calibration_size = calibration_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _model(self) -> Any:
        return self.estimator

    @all_or_nothing
    def fit(self, X: Table, y: Any = None, *, fit_params: Mapping[str, Any] | None = None) -> Self:
        """Learn from clean rows, and calibrate.

        Parameters
        ----------
        X : array or frame
            Inliers only. Outliers among them hide new ones.
        y : ignored
        fit_params : dict or None
            Further arguments for the `fit` of your detector. An array with an entry for each row,
            such as `sample_weight`, follows its rows, and never weighs the scores.
        """
        learner = detector_for(self.estimator)
        rate = check_fraction("false_alarm_rate", self.false_alarm_rate)
        any_shape = self.preprocessor is not None or not learner.needs_table
        rows = record_columns(self, X, any_shape=any_shape)
        settings = Settings(draw_seed(self.random_state), check_n_jobs(self.n_jobs), self.verbose)
        problem = Problem(
            learner,
            X,
            np.zeros(rows),
            settings,
            preprocessor=self.preprocessor,
            calibration_size=check_fraction("calibration_size", self.calibration_size),
            fit_params=FitParams.read(fit_params, rows),
        )
        require_place_for_fit_params(problem, OutlierSplit)
        warn_if_trained("preprocessor", self.preprocessor)
        method = self._method_ = OutlierSplit(problem)
        self.estimator_, self.n_calibration_ = method.fit.learner.estimator, len(method.scores)
        self.offset_, self.guarantee_ = math.nextafter(rate, 1), method.guarantee(problem)
        return self

    @explains_memory_errors
    def p_values(self, X: Table) -> Floats:
        """One for each row; a small one is evidence of an outlier. An inlier has P(p ≤ t) ≤ t."""
        check_is_fitted(self)
        if check_columns(self, X) == 0:
            return np.empty(0)
        with engine(self.n_jobs, self.verbose) as run:
            return self._method_.p_values(X, run)

    def q_values(self, X: Table) -> Floats:
        """For each row, the smallest `fdr` at which `select` picks it from this batch, or 1.

        They rank the rows. Choosing the level after looking at them voids the guarantee.
        """
        return _selection.q_values(self.p_values(X), _CORRECTION)

    def select(self, X: Table, fdr: float = 0.1) -> Booleans:
        """A mask of the outliers. `fdr` is the share of inliers allowed among them, on average.

        A warning comes if nothing is picked and too few calibration rows may be the reason.
        """
        level = check_fraction("fdr", fdr)
        return self._mask(self.p_values(X), level)

    def predict(self, X: Table) -> Integers:
        """−1 for an outlier and 1 for an inlier, as in scikit-learn.

        Each row is tested on its own, so about `false_alarm_rate` of the inliers are flagged. Where
        outliers are rare, those may be most of the flags; `select` prevents that.
        """
        is_outlier = self.decision_function(X) < 0
        self._warn_if_impossible("false_alarm_rate", math.nextafter(self.offset_, 0))
        return np.where(is_outlier, -1, 1)

    def score_samples(self, X: Table) -> Floats:
        """The p-values, under scikit-learn's name: lower is stranger."""
        return self.p_values(X)

    def decision_function(self, X: Table) -> Floats:
        """The p-values less `offset_`: negative for the rows that `predict` flags."""
        return self.p_values(X) - self.offset_

    def plot(self, X: Table, *, fdr: float = 0.1, ax: "Axes | None" = None) -> "Axes":
        """Draw the sorted p-values of these rows against the line that selects among them."""
        level = check_fraction("fdr", fdr)
        p_values = self.p_values(X)
        require_rows_to_plot(len(p_values))
        slope = _selection.selection_slope(len(p_values), level, _CORRECTION)
        return plot_selection(
            p_values, int(self._mask(p_values, level).sum()), slope, level, "", ax
        )

    def _mask(self, p_values: Floats, fdr: float) -> Booleans:
        mask = np.zeros(len(p_values), bool)
        mask[_selection.select_rows(p_values, fdr, _CORRECTION)] = True
        if mask.any() or len(mask) == 0 or self._warn_if_impossible("fdr", fdr):
            return mask
        # A clean batch should pass in silence, unless more calibration rows could tell otherwise.
        if beyond := np.count_nonzero(p_values <= 1 / (self.n_calibration_ + 1)):
            warn(
                f"nothing is selected at fdr={fdr}, though {beyond:,} of these {len(mask):,} rows "
                f"score as stranger than all {self.n_calibration_:,} calibration rows. To pick so "
                f"few takes {_rows_for(fdr * beyond / len(mask)):,} calibration rows; fit on more "
                "clean rows"
            )
        return mask

    def _warn_if_impossible(self, name: str, level: float) -> bool:
        needed = _rows_for(level)
        if needed > self.n_calibration_:
            warn(
                f"nothing can be flagged: {name}={level} needs {needed:,} calibration rows, and "
                f"the fit has {self.n_calibration_:,}; fit on more clean rows"
            )
        return needed > self.n_calibration_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "outlier_detector"
        if self.estimator is None and self.preprocessor is None:
            tags.input_tags.allow_nan = True
        return tags

    def _given_models(self) -> list[Any]:
        return [self.estimator] if is_fitted_detector(self.estimator) else []


def _rows_for(p_value: float) -> int:
    """The fewest calibration rows that can give so small a p-value."""
    return _conformal.scores_needed(min(1 - p_value, math.nextafter(1, 0)))
