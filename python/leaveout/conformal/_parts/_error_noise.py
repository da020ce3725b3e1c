"""The noise scale of a split, which is learned from the wrapped model's own errors."""

import warnings
from dataclasses import dataclass
from typing import Any

from leaveout._core import conformal as _engine
from leaveout._data._encoding import Encoder
from leaveout._saving import Saved, hold_in_engine
from leaveout._types import Floats, Table
from leaveout.conformal._parts._partition import LearningRows

hold_in_engine(_engine.ErrorScale)


@dataclass(frozen=True, eq=False)
class ErrorNoise(Saved):
    """It reads the model's outputs and, if it has an encoder, the rows as the user gave them."""

    encoder: Encoder | None
    fit: _engine.ErrorScale

    @classmethod
    def learn(cls, rule: str, rows: LearningRows, outputs: dict[str, Any]) -> "ErrorNoise":
        """`outputs` are those of a model that never saw these rows."""
        try:
            # The model may well read what the encoder would doubt.
            with warnings.catch_warnings(action="ignore"):
                encoder = Encoder(rows.X)
            x = encoder.transform(rows.X, allow_nan=True)
        except (TypeError, ValueError):  # Documents, images, sparse rows, dates and the like.
            return cls(None, _engine.fit_error_scale(rule, outputs, rows.y, None))
        return cls(encoder, _engine.fit_error_scale(rule, outputs, rows.y, x))

    def encode(self, X: Table) -> Floats | None:
        return None if self.encoder is None else self.encoder.transform(X, allow_nan=True)

    def predict(self, outputs: dict[str, Any], X: Table) -> dict[str, Floats]:
        """The members of the engine's `ModelOutputs` that describe the noise."""
        return self.fit.predict(outputs, self.encode(X))
