"""A noise scale σ(x), by which `adaptive=True` lets widths follow the noise."""

from dataclasses import dataclass
from typing import Any

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._encoded import encode
from leaveout._data._encoding import Encoder
from leaveout._saving import Saved, hold_in_engine
from leaveout._types import Floats, Table
from leaveout.conformal._models._base import rows_to_tune_on
from leaveout.conformal._parts._partition import LearningRows

hold_in_engine(_engine.FittedNoise)


@dataclass(frozen=True, eq=False)
class Noise(Saved):
    encoder: Encoder
    fit: _engine.FittedNoise

    @classmethod
    def learn(
        cls, rows: LearningRows, ridge: dict[str, Any] | None, seed: int, run: _core.Execution
    ) -> "Noise":
        """Model the errors of a ridge fit to encoded rows: the one with these options, or else a
        Matérn one that is tuned here.
        """
        some = rows_to_tune_on(len(rows.y), seed)
        values, y, variables = rows.X.values[some], rows.y[some], rows.X.encoder.sources
        if ridge is None:
            given = {"kernel": "matern", "variables": variables}
            ridge = _engine.tune_ridge(values, y, len(y), given, run)
        return cls(rows.X.encoder, _engine.fit_noise_scale(values, y, ridge, variables, run))

    def predict(self, table: Table, run: _core.Execution) -> Floats:
        return self.fit.predict(encode(table, self.encoder, allow_nan=True).values, run)
