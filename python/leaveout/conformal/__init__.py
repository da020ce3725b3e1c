"""Prediction intervals and selection from one fit."""

from leaveout.conformal._bound import StabilityBound
from leaveout.conformal._metrics import conformal_quantile, coverage, interval_score, mean_width
from leaveout.conformal._models._bagging import StableBagging
from leaveout.conformal._models._huber import StableHuber
from leaveout.conformal._models._mlp import StableMLP
from leaveout.conformal._models._ridge import StableRidge
from leaveout.conformal._models._sgd import StableSGD
from leaveout.conformal._regressor import ConformalRegressor
from leaveout.conformal._selector import ConformalSelector

__all__ = [
    "ConformalRegressor",
    "ConformalSelector",
    "StabilityBound",
    "StableBagging",
    "StableHuber",
    "StableMLP",
    "StableRidge",
    "StableSGD",
    "conformal_quantile",
    "coverage",
    "interval_score",
    "mean_width",
]
