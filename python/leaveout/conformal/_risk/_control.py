"""The function that users call for a threshold."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leaveout._core import risk as _engine
from leaveout._data._arrays import as_vector
from leaveout._data._columns import column_names, require_same_order
from leaveout._data._numpy import to_numpy
from leaveout._guarantee import guarantee_from, warn
from leaveout._options import check_choice, check_fraction, draw_seed, is_sequence
from leaveout._running import explaining_memory_errors
from leaveout._types import Floats, RandomState, Table
from leaveout.conformal._risk._inputs import (
    Loss,
    loss_of_flags,
    read_scores,
    read_truth,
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
    monotone: str | None = None,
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
    monotone : {"rising", "falling"} or None
        For a loss of yours: that every row's loss only rises, or only falls, as the threshold
        rises. With a `confidence_level`, saying so gives a bolder threshold.
    random_state : int, RandomState, Generator or None
        For precision, and a loss without `monotone`, it draws the tenth of the rows that choose
        where testing starts.

    Returns
    -------
    RiskThreshold
        The highest threshold that passes for recall and for a loss that rises with the threshold,
        and the lowest for precision and for a loss that falls. For any other loss, the passing one
        with the least loss. If none passes, a warning says so.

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
    if monotone is not None:
        check_choice("monotone", monotone, ("rising", "falling"))
        if isinstance(metric, str):
            raise ValueError(f"monotone is for a loss of yours; leave it out for {metric}")
    options = {
        "monotone": monotone,
        "target": target,
        "confidence_level": confidence_level,
        "thresholds": _read_thresholds(thresholds, scores),
        "seed": draw_seed(random_state),
    }
    names = column_names(scores)
    require_same_order(names, "y", column_names(y))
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
        _explain_failure(result, rows_needed, thresholds is not None)
    elif result.flagged_share == 0:
        warn(f"the threshold {result.threshold} flags none of these rows; ease the target")
    return result


def _read_thresholds(thresholds: Any, scores: Table) -> Floats | None:
    """NumPy compares scores with a number in their own type, so that is the number to test."""
    if thresholds is None:
        return None
    listed = thresholds if is_sequence(thresholds) else [thresholds]
    values = as_vector("thresholds", listed, finite=False)
    if len(values) == 0:
        raise ValueError("thresholds is empty; give at least one, or None to try all")
    dtype = to_numpy("scores", scores).dtype
    with np.errstate(over="ignore"):
        return values.astype(dtype).astype(float) if dtype.kind == "f" else values


def _explain_failure(result: RiskThreshold, rows_needed: int, are_given: bool) -> None:
    level = result.confidence_level
    how = "on average" if level is None else f"at confidence_level={level}"
    remedy = "try other thresholds, " * are_given + "add calibration rows, ease the target"
    warn(
        f"no threshold passes{' among those given' * are_given} for a {result.metric} of "
        f"{result.target} {how}, so the threshold is {result.threshold} and flags "
        f"{'everything' if result.threshold < 0 else 'nothing'}. Even one fixed threshold with no "
        f"mistake takes {rows_needed:,} {_COUNTED_ROWS[result.metric]}; "
        f"{remedy}, or check that higher scores mean positive"
    )
