"""The conformal quantile, and summaries of intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import MetadataRequest

from leaveout._core import conformal as _engine
from leaveout._data._arrays import as_vector, to_floats
from leaveout._data._numpy import to_numpy
from leaveout._guarantee import warn
from leaveout._options import check_choice, check_fraction, check_fractions
from leaveout._types import Floats, Table
from leaveout.conformal._inspection import require_intervals, require_row_arguments


def conformal_quantile(scores: ArrayLike, confidence_level: float = 0.9) -> float:
    """The ⌈c·(n + 1)⌉-th smallest of n scores, for confidence level c.

    A new score that is exchangeable with these is at most this with probability at least c. With
    too few scores the answer is infinity, and a warning says how many are needed.

    Examples
    --------
    >>> from leaveout import conformal_quantile
    >>> conformal_quantile([1, 2, 3, 4, 5, 6, 7, 8, 9], confidence_level=0.8)
    8.0
    """
    level = check_fraction("confidence_level", confidence_level)
    values = as_vector("scores", scores, finite=False)
    quantile = _engine.conformal_quantile(values, level)
    if len(values) < (needed := _engine.scores_needed(level)):
        warn(
            f"the quantile is infinite: confidence_level={level} needs {needed} scores, and there "
            f"are {len(values)}; add rows or lower the level"
        )
    return quantile


class Intervals:
    """Users' intervals, at one level or at several."""

    def __init__(self, intervals: ArrayLike) -> None:
        given = to_numpy("intervals", intervals)
        if given.dtype == bool:  # Sets of two classes have the very shape of intervals.
            raise ValueError(
                "intervals holds booleans, as prediction sets do; for their coverage and size, use "
                "coverage_report(y, sets, classes=model.classes_)"
            )
        array = to_floats("intervals", given)
        if array.ndim not in (2, 3) or array.shape[1] != 2 or 0 in array.shape[2:]:
            raise ValueError(
                f"intervals has shape {array.shape}; it must be (rows, 2), or (rows, 2, levels)"
            )
        self.several = array.ndim == 3
        self.by_level: list[Floats] = list(np.moveaxis(array, 2, 0)) if self.several else [array]

    def with_levels(self, confidence_level: Any) -> list[tuple[Floats, float]]:
        levels = check_fractions("confidence_level", confidence_level)
        if len(levels) != len(self.by_level):
            raise ValueError(
                f"confidence_level={confidence_level!r} does not match intervals, which has "
                f"{len(self.by_level)} level(s); pass what you gave to predict_interval"
            )
        return list(zip(self.by_level, levels, strict=True))

    def answer(self, values: list[float]) -> Any:
        return np.array(values) if self.several else values[0]


def coverage(y: ArrayLike, intervals: ArrayLike) -> Any:
    """The share of labels inside their interval, ends included.

    For intervals of shape (rows, 2) it is a float, and for (rows, 2, levels) one for each level.

    Examples
    --------
    >>> from leaveout import coverage
    >>> coverage([1, 2, 3, 9], [[0, 4]] * 4)
    0.75
    """
    given, labels = Intervals(intervals), as_vector("y", y)
    return given.answer([_engine.coverage(labels, ends) for ends in given.by_level])


def mean_width(intervals: ArrayLike) -> Any:
    """The mean of upper − lower: a float, or one for each level.

    Examples
    --------
    >>> from leaveout import mean_width
    >>> mean_width([[0, 4], [1, 3]])
    3.0
    """
    given = Intervals(intervals)
    return given.answer([_engine.mean_width(ends) for ends in given.by_level])


def interval_score(
    y: ArrayLike, intervals: ArrayLike, confidence_level: float | Sequence[float] = 0.9
) -> Any:
    """The mean of the width plus 2/(1 − c) times the distance by which the label is missed.

    Lower is better. It is least for the true quantiles, so it compares methods fairly. It is a
    float, or one for each level.

    Examples
    --------
    >>> from leaveout import interval_score
    >>> round(interval_score([2, 5], [[0, 4], [0, 4]], confidence_level=0.9), 3)
    14.0
    """
    given, labels = Intervals(intervals), as_vector("y", y)
    pairs = given.with_levels(confidence_level)
    return given.answer([_engine.interval_score(labels, ends, level) for ends, level in pairs])


@dataclass(frozen=True)
class _IntervalScorer:
    metric: str
    confidence_level: float

    def __call__(
        self,
        estimator: Any,
        X: Table,
        y: ArrayLike,
        *,
        strata: ArrayLike | None = None,
        shift_weights: ArrayLike | None = None,
    ) -> float:
        require_intervals(estimator)
        require_row_arguments(estimator, strata, shift_weights)
        given = {"strata": strata, "shift_weights": shift_weights}
        by_row = {name: values for name, values in given.items() if values is not None}
        intervals = estimator.predict_interval(X, self.confidence_level, **by_row)
        if self.metric == "coverage":
            return coverage(y, intervals)
        if self.metric == "neg_mean_width":
            return -mean_width(intervals)
        return -interval_score(y, intervals, self.confidence_level)

    def get_metadata_routing(self) -> MetadataRequest:
        """Shift weights are not asked for, since a fold is no sample of the new population."""
        request = MetadataRequest(owner="interval_scorer")
        request.score.add_request(param="strata", alias=True)
        return request


def interval_scorer(metric: str = "neg_interval_score", *, confidence_level: float = 0.9) -> Any:
    """A scorer of intervals, for the `scoring` of `cross_validate` and its like.

    Parameters
    ----------
    metric : {"neg_interval_score", "neg_mean_width", "coverage"}
        The first two are negated, since scikit-learn takes higher for better.
    confidence_level : float

    Returns
    -------
    callable
        `scorer(model, X, y, *, strata=None, shift_weights=None)`. With scikit-learn's metadata
        routing on, it gets each fold's `strata`. A model that was fitted with `shift_weights`
        promises nothing for folds of its training rows, so call the scorer yourself, on labelled
        rows of the new population.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.model_selection import cross_validate
    >>> from leaveout import ConformalRegressor, StableRidge, interval_scorer
    >>> scoring = {name: interval_scorer(name) for name in ("coverage", "neg_mean_width")}
    >>> model = ConformalRegressor(StableRidge())
    >>> found = cross_validate(model, *load_diabetes(return_X_y=True), scoring=scoring)
    >>> print(found["test_coverage"].mean().round(1))
    0.9
    """
    check_choice("metric", metric, ("neg_interval_score", "neg_mean_width", "coverage"))
    return _IntervalScorer(metric, check_fraction("confidence_level", confidence_level))
