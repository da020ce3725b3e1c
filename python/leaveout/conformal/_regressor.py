"""The estimator that users call for intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from leaveout._base import all_or_nothing, explains_memory_errors
from leaveout._core import conformal as _engine
from leaveout._data._columns import check_columns, record_columns
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._options import (
    check_choice,
    check_count,
    check_flag,
    check_fraction,
    check_fractions,
    draw_seed,
    is_sequence,
)
from leaveout._plotting import require_rows_to_plot
from leaveout._running import check_n_jobs
from leaveout._saving import Attributes
from leaveout._types import Floats, Integers, RandomState, Table
from leaveout._user_models import FitParams
from leaveout.conformal._distribution import PredictiveDistribution
from leaveout.conformal._label_range import NO_LIMITS, WITHIN_RANGE, read_label_range
from leaveout.conformal._methods import Method, choose_method
from leaveout.conformal._models._base import read_labels
from leaveout.conformal._models._ridge import StableRidge
from leaveout.conformal._parts._choice import require_place_for_fit_params
from leaveout.conformal._parts._doubts import warn_after_fit, warn_before_fit
from leaveout.conformal._parts._fit import assumptions_of
from leaveout.conformal._parts._learners import learner_for_score
from leaveout.conformal._parts._order import FOR_INTERVALS
from leaveout.conformal._parts._problem import Problem, Query, Settings
from leaveout.conformal._plots._axis import read_axis
from leaveout.conformal._plots._intervals import Rows, plot_intervals
from leaveout.conformal._points import SplitPoints
from leaveout.conformal._scores import choose_score
from leaveout.conformal._strata import explain_infinite, match_strata, read_strata
from leaveout.conformal._version_1 import upgrade_regressor
from leaveout.conformal._weights import Weights, weights_of_test_rows
from leaveout.conformal._wrapper import CoverageWrapper

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ConformalRegressor(RegressorMixin, CoverageWrapper):
    """Prediction intervals that hold their label with at least the probability asked for.

    Put it outermost. Steps before it in a Pipeline would see the training rows and not the test
    row, which voids the guarantee; pass them as `preprocessor`.

    Parameters
    ----------
    estimator : regressor, pair of quantile regressors, or None
        None is the tuned kernel ridge, `StableRidge(kernel="auto")`. A model that is fitted
        already comes as a `FrozenEstimator`, or as any object with `predict` and no `fit`.
    method : str
        "auto" is "exact" for `StableRidge` and `StableHuber`, "loo" for the other stable models and
        "split" for any other regressor. `StableHuber` says where it takes "loo" instead.
        With `groups` it is "split", and so it is in place of "loo" with `shift_weights`.

        - "exact": the full conformal interval of `StableRidge` or `StableHuber`, from one fit.
        - "local": the default model for many rows, which predicts from each row's neighbours. It
          holds out a fifth of the rows to calibrate on, or 2,000 to 2% of many. "auto" takes it
          above 2,500 rows, unless small strata would hold out over a third.
        - "loo": one fit of a stable model, widened by its stability bound.
        - "replace_one": a refit for each test row, widened by twice that bound.
        - "full": dozens of refits for each test row, along trial labels. Heuristic.
        - "split": fits on some rows and calibrates on the rest.
        - "cross": CV+ or jackknife+, with a fit for each fold of `cv`. Every row gives a score. It
          usually covers as asked, but only about 2c − 1 is proven for the level c.
        - "multi_split": the labels that most of `n_splits` splits hold.
        - "exchangeable_split": those that most of the first k splits hold, for every k.
          The first split has a veto, so `predict`, the median of all, can lie outside.
    conformity_score : {"auto", "absolute", "relative", "quantile"}
        How a label's distance from the prediction is measured. "auto" is "quantile" for a pair of
        models, and otherwise "absolute". The other two need a split or "cross".

        - "absolute": the residual, which gives the prediction plus or minus a radius.
        - "relative": for labels above 0. It gives the prediction times or over a factor.
        - "quantile": for a pair of models, low and high, or one that predicts two columns. It
          moves the two quantiles in or out. `predict` gives their midpoint.
    label_range : (low, high) or None
        Limits that no label can pass, such as `(0, None)` for prices. Ends, predictions and
        distributions are clipped to them.
    preprocessor : transformer or None
        Fitted on the pilot, or on the fitting part of a split, and applied to every row.
    adaptive : bool
        Whether widths follow a noise scale that is learned on rows that give no score. A split
        or a fold learns it from the model's own errors, which may take a second fit. "local" always
        has one, and with False follows it as far as makes the mean width least.
    calibration_size : float
        The share of rows that a split calibrates on.
    n_splits : int
        For "multi_split" and "exchangeable_split", from 1 to 1,000.
    cv : int, splitter or list of (train, test) positions
        For "cross": the number of equal random folds, at most 20,000, or a scikit-learn splitter.
        `LeaveOneOut()` gives jackknife+. Unless it is a number, shuffle sorted rows first.
    check_order : bool
        Whether `fit` warns if its scores, or under "local" its labels, depend on the order of the
        rows, as those of a time series or of grouped rows do. On exchangeable rows it warns once in
        1,000 fits at most, or twice under "local".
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
        splits it is the first one's, while `predict` gives the median of all, or for "cross" their
        mean. With "local" it predicts as the local model does, and its parameters are those of the
        trend.
    method_ : str
        The method that was used.
    guarantee_ : Guarantee
        What the intervals are worth.
    strata_ : ndarray or None
        The distinct strata seen at fit.
    effective_size_ : float
        Only with `shift_weights`: how many equally weighted rows the scored ones are worth.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from leaveout import ConformalRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ConformalRegressor().fit(X[:300], y[:300])
    >>> model.predict_interval(X[300:], confidence_level=0.9).shape
    (142, 2)
    >>> model.predict_interval(X[300:], confidence_level=[0.5, 0.8, 0.9]).shape
    (142, 2, 3)
    >>> model.guarantee_.kind
    'finite_sample'
    """

    _method_: Method
    # For subclasses whose own constructor is older than these parameters.
    conformity_score = "auto"
    label_range: Any = None
    cv: Any = 5
    check_order = True
    # A fit has its own only if it was given a range.
    _label_range_ = NO_LIMITS

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "auto",
        conformity_score: str = "auto",
        label_range: tuple[float | None, float | None] | None = None,
        preprocessor: Any = None,
        adaptive: bool = False,
        calibration_size: float = 0.25,
        n_splits: int = 30,
        cv: Any = 5,
        check_order: bool = True,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.conformity_score = conformity_score
        self.label_range = label_range
        self.preprocessor = preprocessor
        self.adaptive = adaptive
        self.calibration_size = calibration_size
        self.n_splits = n_splits
        self.cv = cv
        self.check_order = check_order
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _model(self) -> Any:
        return StableRidge(kernel="auto") if self.estimator is None else self.estimator

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        *,
        strata: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        shift_weights: ArrayLike | None = None,
        fit_params: Mapping[str, Any] | None = None,
    ) -> Self:
        """Fit and calibrate.

        Parameters
        ----------
        X : array or frame
            Frames may have text, category and boolean columns. A model that tunes itself also
            takes missing values.
        y : array
            One finite number per row.
        strata : array or None
            One label per row, such as its region. Coverage then holds within each stratum.
        groups : array or None
            One label per row, such as its patient. Coverage then holds for a row of a new group.
            Whole groups are split, and 90% needs 9 scored ones, so a split needs 14.
        shift_weights : array or None
            For new rows from another population: the density there of each row's X and stratum,
            over that among the training rows, up to one factor. With estimated weights, coverage
            is heuristic.
        fit_params : dict or None
            Further arguments for the `fit` of your model, under a split or "cross". An array with
            an entry for each row, such as `sample_weight`, follows its rows, and never weighs the
            scores. An early-stopping set goes through the preprocessor, and must hold no row of X.
        """
        score = choose_score(self.conformity_score, self._model())
        learner = learner_for_score(self._model(), score)
        any_shape = self.preprocessor is not None or not learner.needs_table
        rows = record_columns(self, X, any_shape=any_shape)
        weights = Weights.read(groups, shift_weights, rows)
        method = choose_method(self.method, learner, score, weights)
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
            cv=self.cv,
            fit_params=FitParams.read(fit_params, rows),
            weights=weights,
        )
        limits = read_label_range(self.label_range)
        _engine.require_labels(score.rule, problem.y, limits["low"], limits["high"])
        require_place_for_fit_params(problem, method)
        if self.method == "auto":
            method = method.for_auto(problem, getattr(self, "n_features_in_", None))
        warn_before_fit(problem)
        self._method_, self.method_ = method(problem), method.name
        self.estimator_ = self._method_.fit.learner.estimator
        guarantee = self._method_.guarantee(problem)
        assumptions = dict.fromkeys([*guarantee.assumptions, *assumptions_of(problem)])
        if limits != NO_LIMITS:
            self._label_range_, assumptions[WITHIN_RANGE] = limits, None
        self.guarantee_ = Guarantee(guarantee.kind, guarantee.statement, tuple(assumptions))
        self._record_weights(problem)
        warn_after_fit(problem, self._method_.fit)
        self._doubt_order(problem, FOR_INTERVALS)
        return self

    def _query(self, X: Table, levels: list[float], strata: Integers | None) -> Query:
        return Query(X, check_n_jobs(self.n_jobs), self.verbose, levels, strata)

    def _clip(self, values: Floats) -> Floats:
        limits = self._label_range_
        return values if limits is NO_LIMITS else np.clip(values, limits["low"], limits["high"])

    @explains_memory_errors
    def predict(self, X: Table) -> Floats:
        """One prediction for each row."""
        self._require_fitted()
        if check_columns(self, X) == 0:
            return np.empty(0)
        return self._clip(self._method_.predict(self._query(X, [], None)))

    @explains_memory_errors
    def predict_interval(
        self,
        X: Table,
        confidence_level: float | Sequence[float] = 0.9,
        *,
        strata: ArrayLike | None = None,
        shift_weights: ArrayLike | None = None,
        side: str = "both",
    ) -> Floats:
        """Intervals for new rows, or bounds on one side.

        Parameters
        ----------
        X : array or frame
            With the columns seen at fit.
        confidence_level : float or list of floats
            Strictly between 0 and 1.
        strata, shift_weights : array or None
            Each is needed if and only if `fit` had it.
        side : {"both", "lower", "upper"}
            "lower" answers "at least how much?" with (bound, ∞), and "upper" gives (−∞, bound). The
            bound alone holds at the full level. The open end stops at `label_range`.

        Returns
        -------
        ndarray of shape (rows, 2), or (rows, 2, levels) for a list of levels
            Lower and upper ends. Where there are too few rows for the level, an interval is
            (−∞, ∞) and a warning says why.
        """
        self._require_fitted()
        levels = check_fractions("confidence_level", confidence_level)
        check_choice("side", side, ("both", "lower", "upper"))
        rows, method = check_columns(self, X), self._method_
        codes = match_strata(strata, rows, self.strata_)
        weights = weights_of_test_rows(self._weighting_, shift_weights, rows, "predict_interval")
        query = Query(
            X, check_n_jobs(self.n_jobs), self.verbose, levels, codes, side=side, weights=weights
        )
        ends = method.intervals(query) if rows > 0 else np.empty((0, 2 * len(levels)))
        explain_infinite(ends, method, query, strata, self._weighting_)
        shape = (rows, 2, len(levels)) if is_sequence(confidence_level) else (rows, 2)
        return self._clip(ends).reshape(shape)

    @explains_memory_errors
    def predict_distribution(
        self, X: Table, *, strata: ArrayLike | None = None
    ) -> PredictiveDistribution:
        """A distribution of the label for each new row: its probabilities, quantiles and mean.

        The default model and `StableRidge` give one, and so does any model under `method="split"`.
        `strata` is needed if and only if `fit` had strata.
        """
        self._require_fitted()
        method, limits = self._method_, self._label_range_
        if self._weighting_ != "none":
            raise ValueError(
                "a fit with groups or shift_weights gives no distribution; ask predict_interval "
                'for side="lower" or "upper" at the levels that you need'
            )
        if not method.has_distribution:
            raise ValueError(
                f"method={self.method_!r} proves no distribution for this model; fit it with "
                'method="split", or ask predict_interval for side="lower" or "upper"'
            )
        rows = check_columns(self, X)
        query = self._query(X, [], match_strata(strata, rows, self.strata_))
        points = (
            method.points(query).take(np.arange(rows)) if rows > 0 else SplitPoints.of_no_rows()
        )
        claim = guarantee_from(_engine.distribution_guarantee(self.strata_ is not None))
        guarantee = replace(self.guarantee_, statement=claim.statement)
        ends, n_scored = (limits["low"], limits["high"]), method.fit.partition.n_scored
        distribution = PredictiveDistribution(
            rows, n_scored, guarantee, points, ends, method.least_label, query.n_jobs
        )
        distribution._engine_form()  # A bad row is an error now, and not at the first question.
        return distribution

    def plot(
        self,
        X: Table,
        y: ArrayLike | None = None,
        *,
        confidence_level: float = 0.9,
        strata: ArrayLike | None = None,
        shift_weights: ArrayLike | None = None,
        side: str = "both",
        x: ArrayLike | str | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the intervals of these rows, with their labels if given.

        Beyond 400 rows, the band and the line are medians of neighbouring rows, while each label
        is still marked as covered or missed by its own interval.

        Parameters
        ----------
        X, confidence_level, strata, shift_weights, side
            As for `predict_interval`. Strata are drawn side by side or, against an `x`, in up to
            seven colours.
        y : array or None
        x : array, name of a column of X, or None
            Numbers or dates to draw against. None puts the rows in order of prediction.
        ax : matplotlib Axes or None
        """
        level = check_fraction("confidence_level", confidence_level)
        # A subclass's own predict_interval may be older than these.
        newer: dict[str, Any] = {} if isinstance(side, str) and side == "both" else {"side": side}
        if shift_weights is not None:
            newer["shift_weights"] = shift_weights
        intervals = self.predict_interval(X, level, strata=strata, **newer)
        require_rows_to_plot(count := len(intervals))
        places, x_label = read_axis(x, X, count)
        names, codes = read_strata(np.zeros(count) if strata is None else strata, count)
        assert names is not None and codes is not None
        labels = None if y is None else read_labels(y, count)
        rows = Rows(self.predict(X), intervals, labels, places, codes, list(map(str, names)))
        kind = "interval" if side == "both" else f"{side} bound"
        y_label = getattr(y, "name", None) or "y"
        return plot_intervals(rows, f"{100 * level:g}% {kind}", x_label, y_label, ax)

    @classmethod
    def _from_version_1(cls, attributes: Attributes) -> Attributes:
        return upgrade_regressor(attributes)
