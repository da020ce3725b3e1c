"""Tests of whether the order of the scores matters."""

from leaveout._core import checks as core
from leaveout._types import Floats


def looks_ordered(scores: Floats, seed: int) -> bool:
    """Whether scores in row order fail the test of exchangeability at p = 0.001.

    It reads at most 2,048 of them. They may be infinite but not NaN, and there may be none.
    """
    return core.looks_ordered(scores, seed)
