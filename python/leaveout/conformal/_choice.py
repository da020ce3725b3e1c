"""Which method serves which model."""

from collections.abc import Callable
from typing import Any

from leaveout._base import is_prefitted
from leaveout._options import check_choice
from leaveout.conformal._exact import Exact
from leaveout.conformal._full import Full
from leaveout.conformal._leave_one_out import LeaveOneOut, ReplaceOne
from leaveout.conformal._method import Method, Problem
from leaveout.conformal._multi_split import ExchangeableSplit, MultiSplit
from leaveout.conformal._ridge import StableRidge
from leaveout.conformal._split import Split
from leaveout.conformal._stable_model import is_stable

METHODS: dict[str, Callable[[Problem], Method]] = {
    "exact": Exact,
    "loo": LeaveOneOut,
    "replace_one": ReplaceOne,
    "full": Full,
    "split": Split,
    "multi_split": MultiSplit,
    "exchangeable_split": ExchangeableSplit,
}


def supported_methods(estimator: Any) -> tuple[str, ...]:
    """The first is what "auto" means."""
    if not hasattr(estimator, "predict") or isinstance(estimator, type):
        raise ValueError(
            f"estimator={estimator!r} must be a regressor object with a predict method"
        )
    if is_prefitted(estimator):
        return ("split",)
    for_any = ("split", "multi_split", "exchangeable_split", "full")
    if isinstance(estimator, StableRidge):
        return ("exact", *for_any)
    return ("loo", "replace_one", *for_any) if is_stable(estimator) else for_any


def choose_method(method: str, estimator: Any) -> str:
    check_choice("method", method, ("auto", *METHODS))
    supported = supported_methods(estimator)
    if method != "auto" and method not in supported:
        raise ValueError(
            f"method={method!r} does not work with {type(estimator).__name__}; use "
            + " or ".join(map(repr, supported))
        )
    return supported[0] if method == "auto" else method
