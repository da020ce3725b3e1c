"""The limits that a user's labels cannot pass."""

import math
from numbers import Real
from typing import Any

from leaveout._options import is_sequence

WITHIN_RANGE = "no label lies outside label_range"
# The engine's `LabelRange`.
NO_LIMITS = {"low": -math.inf, "high": math.inf}


def read_label_range(label_range: Any) -> dict[str, float]:
    if label_range is None:
        return NO_LIMITS
    ends = list(label_range) if is_sequence(label_range) else []
    if len(ends) == 2 and all(end is None or isinstance(end, Real) for end in ends):
        limits = {
            name: open_end if end is None else float(end)
            for (name, open_end), end in zip(NO_LIMITS.items(), ends, strict=True)
        }
        if limits["low"] < limits["high"]:
            return limits
    raise ValueError(
        f"label_range={label_range!r} must be None or (low, high) with low below high; an end may "
        "be None"
    )
