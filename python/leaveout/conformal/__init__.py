"""Prediction intervals and selection from one fit."""

from leaveout.conformal._bound import StabilityBound
from leaveout.conformal._classifier import ConformalClassifier
from leaveout.conformal._distribution import PredictiveDistribution
from leaveout.conformal._drift import DriftAlarm
from leaveout.conformal._exchangeability import ExchangeabilityCheck, check_exchangeability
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
from leaveout.conformal._online._backtest import online_intervals
from leaveout.conformal._online._live import OnlineConformal
from leaveout.conformal._online._result import OnlineIntervals
from leaveout.conformal._outliers._detector import ConformalOutlierDetector
from leaveout.conformal._regressor import ConformalRegressor
from leaveout.conformal._report import coverage_report
from leaveout.conformal._report_table import CoverageReport, SetCoverageReport
from leaveout.conformal._risk._control import control_risk
from leaveout.conformal._risk._result import RiskThreshold
from leaveout.conformal._selector import ConformalSelector
from leaveout.conformal._venn_abers import VennAbersClassifier

__all__ = [
    "ConformalClassifier",
    "ConformalOutlierDetector",
    "ConformalRegressor",
    "ConformalSelector",
    "CoverageReport",
    "DriftAlarm",
    "ExchangeabilityCheck",
    "OnlineConformal",
    "OnlineIntervals",
    "PredictiveDistribution",
    "RiskThreshold",
    "SetCoverageReport",
    "StabilityBound",
    "StableBagging",
    "StableHuber",
    "StableMLP",
    "StableRidge",
    "StableSGD",
    "VennAbersClassifier",
    "check_exchangeability",
    "conformal_quantile",
    "control_risk",
    "coverage",
    "coverage_report",
    "interval_score",
    "interval_scorer",
    "mean_width",
    "online_intervals",
]
