"""Subsample voting: fit on many subsamples, and return the fit that most of them agree on."""

from leaveout.voting._classifier import ROVEClassifier
from leaveout.voting._functions import move, rove
from leaveout.voting._regressor import ROVERegressor
from leaveout.voting._results import MoVEResult, ROVEResult
from leaveout.voting._tail_bound import vote_tail_bound

__all__ = [
    "MoVEResult",
    "ROVEClassifier",
    "ROVERegressor",
    "ROVEResult",
    "move",
    "rove",
    "vote_tail_bound",
]
