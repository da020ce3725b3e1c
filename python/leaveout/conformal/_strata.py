"""Users' strata as numbers, and the warning for intervals that come out infinite."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaveout._data._labels import encode_labels, positions_among
from leaveout._data._rows import require_same_rows
from leaveout._guarantee import warn
from leaveout._types import Floats, Integers
from leaveout.conformal._methods._base import Method
from leaveout.conformal._parts._problem import Query
from leaveout.conformal._weights import why_outweighed


def read_strata(strata: ArrayLike | None, rows: int) -> tuple[NDArray[Any] | None, Integers | None]:
    """The distinct strata, and each row's position among them."""
    if strata is None:
        return None, None
    names, codes = encode_labels("strata", strata)
    require_same_rows("strata", len(codes), "X", rows)
    return names, codes


def match_strata(
    strata: ArrayLike | None, rows: int, fitted: NDArray[Any] | None, call: str = "predict_interval"
) -> Integers | None:
    """Each test row's position among the strata seen at fit, or −1."""
    names, codes = read_strata(strata, rows)
    if names is None or codes is None or fitted is None:
        if names is not fitted:
            given, missing = "fit", call
            given, missing = (given, missing) if names is None else (missing, given)
            raise ValueError(f"strata was passed to {given} but not to {missing}; pass it to both")
        return None
    return positions_among(names, fitted)[codes]


def explain_infinite(
    ends: Floats, method: Method, query: Query, strata: ArrayLike | None, weighting: str
) -> None:
    """Warn if any end that was asked for says nothing, with the reason for the first."""
    if query.side == "both" and np.count_nonzero(np.isfinite(ends)) == ends.size:
        return
    lower, upper = ends[:, : len(query.levels)], ends[:, len(query.levels) :]
    says_nothing = lower <= method.least_label if query.side == "lower" else upper == np.inf
    if query.side == "both":
        says_nothing |= lower == -np.inf
    if not says_nothing.any():
        return
    infinite = np.flatnonzero(says_nothing.any(axis=1))
    row, level = int(infinite[0]), max(query.levels)
    stratum, place = 0, "the fit"
    if query.strata is not None:
        names, codes = encode_labels("strata", strata)
        stratum, place = int(query.strata[row]), f"stratum '{names[codes[row]]}'"
    why = method.why_infinite(level, stratum, query.side)
    heavy = why_outweighed(weighting, query, row, why["n_needed"], why["weight"], place)
    if stratum < 0:
        reason = f"{place} was not seen in training; merge it with one that was"
    elif heavy is not None:
        reason = heavy
    elif query.weights is None and why["n_scores"] < why["n_needed"]:
        reason = (
            f"confidence_level={level} needs {why['n_needed']} scored rows, and {place} has "
            f"{why['n_scores']}; add rows or lower the level"
        )
        if method.fit.partition.has_learning_rows:
            reason += f". {method.how_to_score_more()}"
    else:
        reason = method.why_unbounded(row, why["cause"] == "infinite_scores")
    warn(f"{len(infinite)} of {len(ends)} intervals are infinite: {reason}")
