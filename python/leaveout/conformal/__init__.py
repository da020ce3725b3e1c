"""Prediction intervals and selection from one fit."""

from leaveout.conformal._bound import StabilityBound
from leaveout.conformal._huber import StableHuber
from leaveout.conformal._metrics import conformal_quantile, coverage, interval_score, mean_width
from leaveout.conformal._regressor import ConformalRegressor
from leaveout.conformal._ridge import StableRidge

__all__ = [
    "ConformalRegressor",
    "StabilityBound",
    "StableHuber",
    "StableRidge",
    "conformal_quantile",
    "coverage",
    "interval_score",
    "mean_width",
]
