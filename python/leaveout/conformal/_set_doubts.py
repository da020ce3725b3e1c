"""Warnings for prediction sets that say less than they seem to."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._guarantee import warn
from leaveout._types import Floats, Integers
from leaveout.conformal._parts._fit import Fit
from leaveout.conformal._parts._problem import Query
from leaveout.conformal._parts._set_problem import SetProblem
from leaveout.conformal._weights import why_outweighed

# A good model may get fewer rows than this all right by itself, or right with certainty.
_LEAST_RIGHT, _LEAST_CERTAIN = 200, 50
_MOST_LISTED = 5


def doubt_given_model(
    problem: SetProblem, known: Integers, probabilities: Floats, rows: Integers | None = None
) -> None:
    """For a model that came fitted, given its answers for these rows, or else for all."""
    codes = problem.codes
    if len(unknown := np.setdiff1d(np.arange(len(problem.classes)), known)) > 0:
        warn(
            f"y holds {_listed(problem.classes[unknown])}, which the fitted model does not know, "
            f"in {np.isin(codes, unknown).sum():,} of {len(codes):,} rows; they count as its "
            "worst errors. Check that the labels are coded alike, or fit it on these classes too"
        )
    labels = codes if rows is None else codes[rows]
    if not np.array_equal(known[probabilities.argmax(axis=1)], labels):
        return
    least = _LEAST_CERTAIN if probabilities.max(axis=1).min() == 1 else _LEAST_RIGHT
    if len(labels) >= least and labels.min() < labels.max():
        warn(
            f"the fitted model gets all of {len(labels):,} labels right, so these look like its "
            "training rows, which would void the guarantee; pass rows that it never saw"
        )


def doubt_single_class(problem: SetProblem, fits: list[Fit]) -> None:
    lone = [fit.learner.known for fit in fits if len(fit.learner.known) == 1]
    if lone:
        warn(
            f"the rows to fit on hold only {_listed(problem.classes[lone[0]])}, so a constant "
            f"stands in for {problem.learner.name}; add rows of other classes"
        )


def explain_full_sets(
    counts_at: Callable[[float, int, float], dict[str, Any]],
    advice: str,
    query: Query,
    classes: NDArray[Any],
    strata: NDArray[Any] | None,
    weighting: str,
) -> None:
    """Warn if a class is in these rows' sets whatever X holds, with the first reason.

    `advice` says how to get more scores, and `strata` are those seen at fit.
    """
    level = max(query.levels)
    if query.strata is not None and query.strata.min() < 0:
        warn(
            f"the stratum of row {np.argmin(query.strata)} was not seen in training, so its set "
            "holds every class; merge it with one that was"
        )
        return
    for stratum in [0] if query.strata is None else np.unique(query.strata).tolist():
        row = _heaviest_row(query, stratum)
        counts = counts_at(level, stratum, 1 if query.weights is None else query.weights[row])
        if len(always := counts["always_in"]) == 0:
            continue
        place = "the fit" if strata is None else f"stratum '{strata[stratum]}'"
        rarest = always[np.argmin(counts["weights"][always])]
        pool = place if counts["any_label"] else f"{_listed(classes[[rarest]])} in {place}"
        total = counts["weights"][rarest]
        if heavy := why_outweighed(weighting, query, row, counts["n_needed"], total, pool):
            held = "every class" if counts["any_label"] else _listed(classes[always])
            warn(f"the set of row {row} holds {held} whatever X says: {heavy}")
        else:
            warn(_why_always_in(counts, level, place, classes, advice))
        return


def _heaviest_row(query: Query, stratum: int) -> int:
    if query.weights is None:
        return 0
    own = (
        query.weights
        if query.strata is None
        else np.where(query.strata == stratum, query.weights, -1)
    )
    return int(np.argmax(own))


def _why_always_in(
    counts: dict[str, Any], level: float, place: str, classes: NDArray[Any], advice: str
) -> str:
    always, needed = counts["always_in"], counts["n_needed"]
    short = always[counts["n_scores"][always] < needed]
    needs = f"confidence_level={level} needs {needed} scored rows"
    remedy = ". ".join(filter(None, ["add rows or lower the level", advice]))
    if counts["any_label"]:
        subject = f"every set of {place} is full, and means any label, new ones too"
        if len(short) > 0:
            return f"{subject}: {needs}, and it has {counts['n_scores'][0]}; {remedy}"
        return (
            f"{subject}: {counts['n_unknown']:,} of its {counts['n_scores'][0]:,} scored rows are "
            f"of classes too rare for the model to know, which is too many for confidence_level="
            f"{level}; merge rare classes or lower the level. If y is a quantity, use "
            "ConformalRegressor"
        )
    subject = f"every set of {place} holds {_listed(classes[short if len(short) > 0 else always])}"
    if len(short) > 0:
        rarest = short[np.argmin(counts["n_scores"][short])]
        has = f"{_listed(classes[[rarest]])} has {counts['n_scores'][rarest]}"
        return f"{subject}: {needs} of each class, and {has}; {remedy}"
    return f"{subject}, which the model does not know; fit it on rows of every class"


def _listed(labels: NDArray[Any]) -> str:
    shown = ", ".join(f"'{label}'" for label in labels[:_MOST_LISTED])
    more = f" and {len(labels) - _MOST_LISTED:,} more" if len(labels) > _MOST_LISTED else ""
    return f"the {'class' if len(labels) == 1 else 'classes'} {shown}{more}"
