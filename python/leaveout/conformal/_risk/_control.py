"""The function that users call for a threshold."""

from typing import Any

from numpy.typing import ArrayLike

from leaveout._core import risk as _engine
from leaveout._data._arrays import as_vector
from leaveout._data._columns import column_names
from leaveout._guarantee import guarantee_from, warn
from leaveout._options import check_fraction, draw_seed, is_sequence
from leaveout._running import explaining_memory_errors
from leaveout._types import Floats, RandomState, Table
from leaveout.conformal._risk._inputs import (
    Loss,
    loss_of_flags,
    read_scores,
    read_truth,
    require_same_order,
)
from leaveout.conformal._risk._result import RiskThreshold

_CONTROLS = {"recall": _engine.control_recall, "precision": _engine.control_precision}
_COUNTED_ROWS = {"recall": "positive rows", "precision": "flagged rows", "loss": "rows"}


def control_risk(
    scores: Table,
    y: Table,
    *,
    metric: str | Loss,
    target: float,
    confidence_level: float | None = None,
    pos_label: Any = None,
    thresholds: ArrayLike | None = None,
    random_state: RandomState = 0,
) -> RiskThreshold:
    """Find a threshold on a model's scores that guarantees a recall, a precision or a mean loss.

    Parameters
    ----------
    scores : array or frame
        The model's scores for rows that it never saw, on any scale; higher means more likely
        positive. One for each row or, where a row may have several labels, a column for each.
    y : array or frame
        The true labels, in the shape of `scores`.
    metric : "recall", "precision" or callable
        With several labels, these are means over the rows that have a true label, or a flag.
        A function `metric(y, flagged)` gets arrays, with `flagged` boolean in the shape of
        `scores`, and returns one loss from 0 to 1 for each row. Its y may hold any values.
    target : float
        The least recall or precision, or the greatest mean loss.
    confidence_level : float or None
        The probability, over calibration sets, that the target is met. With None it is met on
        average, which cannot be proven for precision or for a loss that is not monotone.
    pos_label : label or None
        The positive class. None means the later of two in sorted order, with a warning for text.
        If it is given, a loss of yours gets y as booleans.
    thresholds : float, list of floats or None
        The only thresholds to try, fixed without looking at these rows. None tries all.
    random_state : int, RandomState, Generator or None
        For precision, and a loss that is not monotone, it draws the tenth of the rows that choose
        where testing starts.

    Returns
    -------
    RiskThreshold
        The highest threshold that passes for recall and for a loss that rises with the threshold,
        and otherwise the lowest. If none passes, a warning says so.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import control_risk
    >>> scores = np.arange(40)
    >>> result = control_risk(scores, scores >= 21, metric="recall", target=0.9)
    >>> result.threshold
    22.0
    >>> result.flag([10, 22, 30])
    array([False,  True,  True])
    """
    if not callable(metric) and not (isinstance(metric, str) and metric in _CONTROLS):
        raise ValueError(
            f"metric={metric!r} must be 'recall', 'precision', or a function of (y, flagged) that "
            "gives each row's loss"
        )
    target = check_fraction("target", target)
    if confidence_level is not None:
        confidence_level = check_fraction("confidence_level", confidence_level)
    options = {
        "target": target,
        "confidence_level": confidence_level,
        "thresholds": _read_thresholds(thresholds),
        "seed": draw_seed(random_state),
    }
    names = column_names(scores)
    require_same_order(names, "y", y)
    with explaining_memory_errors():
        values = read_scores(scores)
        if isinstance(metric, str):
            found = _CONTROLS[metric](values, read_truth(y, values, pos_label), options)
        else:
            loss = loss_of_flags(metric, y, values, pos_label)
            found = _engine.control_loss(values, loss, options)
    rows_needed = found.pop("rows_needed")
    found["guarantee"] = guarantee_from(found["guarantee"])
    result = RiskThreshold(
        **found,
        metric=metric if isinstance(metric, str) else "loss",
        target=target,
        confidence_level=confidence_level,
        n_samples=values.shape[0],
        n_labels=values.shape[1],
        label_names=names,
    )
    if not result.passed:
        _explain_failure(result, rows_needed)
    return result


def _read_thresholds(thresholds: Any) -> Floats | None:
    if thresholds is None:
        return None
    listed = thresholds if is_sequence(thresholds) else [thresholds]
    values = as_vector("thresholds", listed, finite=False)
    if len(values) == 0:
        raise ValueError("thresholds is empty; give at least one, or None to try all")
    return values


def _explain_failure(result: RiskThreshold, rows_needed: int) -> None:
    level = result.confidence_level
    how = "on average" if level is None else f"at confidence_level={level}"
    warn(
        f"no threshold passes for a {result.metric} of {result.target} {how}, so the threshold is "
        f"{result.threshold} and flags {'everything' if result.threshold < 0 else 'nothing'}. Even "
        f"with no mistake, it takes at least {rows_needed:,} {_COUNTED_ROWS[result.metric]}; add "
        "calibration rows, ease the target, or check that higher scores mean positive"
    )
