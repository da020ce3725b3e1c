"""What results and estimators lack if they were saved before there were mixtures."""

import math
from typing import Any


def with_standard_error(attributes: dict[str, Any], suffix: str) -> dict[str, Any]:
    """The labels were not saved, so it cannot be worked out. `suffix` is "_" for an estimator."""
    if f"loo_error{suffix}" not in attributes:
        return attributes
    return {f"loo_standard_error{suffix}": math.nan} | attributes


def with_no_mixtures(attributes: dict[str, Any], suffix: str) -> dict[str, Any]:
    if (sizes := attributes.get(f"level_sizes{suffix}")) is None:
        return attributes
    return {f"n_mixtures{suffix}": 0, f"mixed_level_sizes{suffix}": sizes.copy()} | attributes
