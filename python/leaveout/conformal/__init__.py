"""Prediction intervals and selection from one fit."""

from leaveout.conformal._bound import StabilityBound
from leaveout.conformal._classifier import ConformalClassifier
from leaveout.conformal._distribution import PredictiveDistribution
from leaveout.conformal._metrics import (
    conformal_quantile,
    coverage,
    interval_score,
    interval_scorer,
    mean_width,
)
from leaveout.conformal._models._bagging import StableBagging
from leaveout.conformal._models._huber import StableHuber
from leaveout.conformal._models._mlp import StableMLP
from leaveout.conformal._models._ridge import StableRidge
from leaveout.conformal._models._sgd import StableSGD
from leaveout.conformal._regressor import ConformalRegressor
from leaveout.conformal._report import coverage_report
from leaveout.conformal._report_table import CoverageReport, SetCoverageReport
from leaveout.conformal._selector import ConformalSelector

__all__ = [
    "ConformalClassifier",
    "ConformalRegressor",
    "ConformalSelector",
    "CoverageReport",
    "PredictiveDistribution",
    "SetCoverageReport",
    "StabilityBound",
    "StableBagging",
    "StableHuber",
    "StableMLP",
    "StableRidge",
    "StableSGD",
    "conformal_quantile",
    "coverage",
    "coverage_report",
    "interval_score",
    "interval_scorer",
    "mean_width",
]
