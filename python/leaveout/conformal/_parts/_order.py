"""The check in `fit` that the order of the rows does not matter."""

import numpy as np

from leaveout._guarantee import warn
from leaveout._types import Floats, Integers
from leaveout.conformal._exchangeability import looks_ordered

FOR_INTERVALS = "pass groups; for a time series, use online_intervals"
FOR_SETS = "pass groups; for a time series, test on later rows and watch them with DriftAlarm"
FOR_SELECTION = "keep one row of each; for a time series, test on later rows"


def warn_if_ordered(
    what: str, values: Floats, pools: Integers | None, seed: int, remedies: str
) -> bool:
    """Rows need to be exchangeable only within a pool, so it reads those of the largest."""
    if pools is not None and len(pools) > 0:
        distinct, sizes = np.unique(pools, return_counts=True)
        values = values[pools == distinct[sizes.argmax()]]
    if is_ordered := looks_ordered(values, seed):
        warn(
            f"the {what} depend on the order of the rows (p = 0.001), so the rows do not look "
            "exchangeable and the guarantee may be far from true. If the file is merely sorted, "
            f"shuffle it; if rows come in groups, such as patients, {remedies}. check_order=False "
            "turns this check off"
        )
    return is_ordered


def warn_if_labels_are_ordered(
    what: str, labels: Floats, pools: Integers | None, seed: int, remedies: str
) -> None:
    """The test reads four digits, which a large offset would fill."""
    middle = np.partition(labels, len(labels) // 2)[len(labels) // 2]
    warn_if_ordered(what, labels / 2 - middle / 2, pools, seed, remedies)
