"""A warning for new rows whose categories are unseen far more often than training suggests."""

from typing import Any

import numpy as np
from scipy.special import bdtrc, gammainccinv

from leaveout._data._categories import MOST_CATEGORIES
from leaveout._data._disguises import holds_numbers_for_text
from leaveout._data._rows import count_rows, take_rows
from leaveout._data._table import Column, Columns
from leaveout._guarantee import warn
from leaveout._types import Table

# The chance of error that each of the two steps of the rule allows.
_CHANCE = 1e-4
# Fewer unseen rows than this share cannot move an error rate by more.
_LEAST_SHARE = 0.01
# A sample of this size tells the share well enough.
_MOST_ROWS = 2000


def count_categories(X: Table) -> list[dict[str, Any]]:
    """What `doubt_unseen` needs to know of each column of text or categories."""
    return [
        {
            "position": position,
            "categories": sorted(column.counts, key=lambda key: (key is None, key)),
            "rows": len(column),
            "lone_rows": sum(rows == 1 for rows in column.counts.values()),
        }
        for position, column in Columns(X).others()
        if column.holds_categories and len(column.counts) <= MOST_CATEGORIES + 1
    ]


def doubt_unseen(counted: list[dict[str, Any]], X: Table) -> None:
    """One warning for all columns. It changes no answer, so it cannot void a guarantee."""
    rows = count_rows("X", X)
    # A few rows prove nothing even if all are unseen, so they need not be read.
    counted = [s for s in counted if _is_surprising(rows, rows, s["lone_rows"], s["rows"])]
    if not counted:
        return
    if rows > _MOST_ROWS:
        X = take_rows(X, np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
    columns = Columns(X)
    findings = [_finding(seen, columns[seen["position"]]) for seen in counted]
    if any(findings):
        warn(
            "; ".join([finding for finding in findings if finding][:3])
            + ". Check their spelling, case and spaces: if the new rows do differ from the "
            "training rows, no guarantee covers them"
        )


def _finding(seen: dict[str, Any], column: Column) -> str:
    # These are errors, which the encoder or the user's model will report.
    if column.is_nested or holds_numbers_for_text(column, seen["categories"]):
        return ""
    known = set(seen["categories"])
    unseen = [(key, rows) for key, rows in column.counts.most_common() if key not in known]
    count = sum(rows for _, rows in unseen)
    if not _is_surprising(count, len(column), seen["lone_rows"], seen["rows"]):
        return ""
    example = "a missing value" if unseen[0][0] is None else repr(unseen[0][0])
    return (
        f"about {count / len(column):.0%} of the rows of X have a category in column "
        f"'{column.name}' that training did not, such as {example}"
    )


def _is_surprising(unseen: int, rows: int, lone_rows: int, training_rows: int) -> bool:
    """Good and Turing expect as many unseen rows as training had rows alone in their category.

    That count is about Poisson, so its upper confidence limit gives the largest likely share. It is
    doubled, since the true share varies as much again, and the new rows get a binomial test.
    """
    if unseen <= _LEAST_SHARE * rows:
        return False
    likely = min(1.0, 2 * gammainccinv(lone_rows + 1, _CHANCE) / training_rows)
    return bool(bdtrc(unseen - 1, rows, likely) < _CHANCE)
