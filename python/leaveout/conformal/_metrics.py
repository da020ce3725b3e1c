"""The conformal quantile, and summaries of intervals."""

from numpy.typing import ArrayLike

from leaveout._core import conformal as _engine
from leaveout._data._arrays import as_vector, to_floats
from leaveout._data._numpy import to_numpy
from leaveout._guarantee import warn
from leaveout._options import check_fraction
from leaveout._types import Floats


def conformal_quantile(scores: ArrayLike, confidence_level: float = 0.9) -> float:
    """The ⌈c·(n + 1)⌉-th smallest of n scores, for confidence level c.

    A new score that is exchangeable with these is at most this with probability at least c. With
    too few scores the answer is infinity, and a warning says how many are needed.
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


def _as_intervals(intervals: ArrayLike) -> Floats:
    array = to_floats("intervals", to_numpy("intervals", intervals))
    if array.ndim != 2:
        raise ValueError(
            f"intervals has shape {array.shape}; it must be (rows, 2). For one of several levels, "
            "pass intervals[:, :, k]"
        )
    return array


def coverage(y: ArrayLike, intervals: ArrayLike) -> float:
    """The share of labels inside their interval, ends included. `intervals` is (rows, 2)."""
    return _engine.coverage(as_vector("y", y), _as_intervals(intervals))


def mean_width(intervals: ArrayLike) -> float:
    """The mean of upper − lower. `intervals` is (rows, 2)."""
    return _engine.mean_width(_as_intervals(intervals))


def interval_score(y: ArrayLike, intervals: ArrayLike, confidence_level: float = 0.9) -> float:
    """The mean of the width plus 2/(1 − c) times the distance by which the label is missed.

    Lower is better. It is least for the true quantiles, so it compares methods fairly.
    """
    level = check_fraction("confidence_level", confidence_level)
    return _engine.interval_score(as_vector("y", y), _as_intervals(intervals), level)
