"""The residual, whose size gives every row an interval of the same width."""

from leaveout._core import conformal as _engine
from leaveout._types import Floats
from leaveout.conformal._scores._base import Score


class Absolute(Score):
    name = "absolute"

    def scores(self, predictions: Floats, y: Floats) -> Floats:
        return _engine.residuals(y, predictions)

    def intervals(self, predictions: Floats, thresholds: Floats) -> Floats:
        return _engine.intervals_around(predictions, thresholds)
