"""The noise scale of a split, which is learned from the wrapped model's own errors."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

from scipy import sparse

from leaveout._core import conformal as _engine
from leaveout._data._encoding import Encoder
from leaveout._data._lenient import encode_leniently
from leaveout._saving import Saved, hold_in_engine
from leaveout._types import Floats, Table
from leaveout.conformal._parts._inputs import Inputs
from leaveout.conformal._parts._partition import LearningRows

hold_in_engine(_engine.ErrorScale)

# A preprocessor's sparse output is made dense up to this many columns, and otherwise left unread.
_MOST_SPARSE_COLUMNS = 500


@dataclass(frozen=True, eq=False)
class ErrorNoise(Saved):
    """It reads the model's outputs and, if it has an encoder, the rows."""

    encoder: Encoder | None
    fit: _engine.ErrorScale
    # The preprocessor that went with these errors. A second fit of the model gets a new one.
    inputs: Inputs | None = None

    @classmethod
    def learn(
        cls, rule: str, rows: LearningRows, outputs: dict[str, Any], preprocessor: Any
    ) -> "ErrorNoise":
        """`outputs` are those of a model that never saw these rows."""
        inputs = None if preprocessor is None else Inputs(preprocessor)
        table = rows.X if inputs is None else inputs.transform(rows.X)
        if inputs is not None and sparse.issparse(table) and table.shape[1] <= _MOST_SPARSE_COLUMNS:
            inputs, table = replace(inputs, dense=True), table.toarray()
        try:
            # The model may well read what the encoder would doubt.
            with warnings.catch_warnings(action="ignore"):
                encoder = Encoder(table, skip_unreadable=True)
        except (TypeError, ValueError):  # Documents, images, sparse rows and the like.
            return cls(None, _engine.fit_error_scale(rule, outputs, rows.y, None))
        x = encode_leniently(encoder, table)
        return cls(encoder, _engine.fit_error_scale(rule, outputs, rows.y, x), inputs)

    def predict(self, outputs: dict[str, Any], X: Table) -> dict[str, Floats]:
        """The members of the engine's `ModelOutputs` that describe the noise."""
        if self.encoder is None:
            return self.fit.predict(outputs, None)
        table = X if self.inputs is None else self.inputs.transform(X)
        return self.fit.predict(outputs, encode_leniently(self.encoder, table))
