"""What a predictive distribution keeps of a fit and its test rows. None of it is a user's model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._saving import Saved
from leaveout._types import Integers


@dataclass(frozen=True, eq=False)
class Points(Saved):
    """Each array in `test` has one entry for each test row."""

    test: dict[str, Any]
    strata: Integers | None

    def take(self, rows: Integers) -> Self:
        """A copy for these rows, which shares no memory with the user's."""
        test = {k: v[rows] if isinstance(v, np.ndarray) else v for k, v in self.test.items()}
        return replace(self, test=test, strata=None if self.strata is None else self.strata[rows])

    def distribution(self, run: _core.Execution) -> _engine.Distribution:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class SplitPoints(Points):
    scores: _engine.SplitCalibration

    @classmethod
    def of_no_rows(cls) -> "SplitPoints":
        none = {"predictions": np.empty(0)}
        return cls(none, None, _engine.SplitCalibration("absolute", none, np.empty(0), None, None))

    def distribution(self, run: _core.Execution) -> _engine.Distribution:
        return self.scores.distribution(self.test, self.strata)


@dataclass(frozen=True, eq=False)
class RidgePoints(Points):
    ridge: _engine.FittedRidge
    roles: Integers | None

    def distribution(self, run: _core.Execution) -> _engine.Distribution:
        prepared = _engine.PreparedRidge(self.ridge, self.roles, None)
        return prepared.distribution(self.test["rows"], self.strata, self.test["noise_scales"])


@dataclass(frozen=True, eq=False)
class LocalPoints(Points):
    model: _engine.FittedLocal
    scores: _engine.Calibration

    def distribution(self, run: _core.Execution) -> _engine.Distribution:
        return self.model.distribution(self.test["rows"], self.scores, self.strata, run)
