"""Median of level-set aggregation: combine the near-best candidates, with an honest error."""

from leaveout.levelset._classifier import LevelSetClassifier
from leaveout.levelset._logistic import LevelSetLogistic
from leaveout.levelset._mlsa import mlsa, mlsa_density
from leaveout.levelset._regressor import LevelSetRegressor
from leaveout.levelset._result import MLSAResult

__all__ = [
    "LevelSetClassifier",
    "LevelSetLogistic",
    "LevelSetRegressor",
    "MLSAResult",
    "mlsa",
    "mlsa_density",
]
