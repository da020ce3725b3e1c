"""A noise scale σ(x) for `adaptive=True` around any model, in the units of y."""

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._encoding import Encoder
from leaveout._saving import Saved
from leaveout._types import Floats, Integers, Table
from leaveout.conformal._model import MOST_TUNING_ROWS, Encoded
from leaveout.conformal._ridge import StableRidge


class NoiseScale(Saved):
    """Learned from `rows` of X, which must give no score."""

    def __init__(
        self, X: Table, y: Floats, rows: Integers, seed: int, run: _core.Execution
    ) -> None:
        self.encoder = Encoder(X)
        encoded = Encoded(self.encoder.transform(X, allow_nan=True), self.encoder)
        encoded.require_usable(allow_nan=True)
        rows = rows[_core.draw_subset(len(rows), min(len(rows), MOST_TUNING_ROWS), seed)]
        pilot = encoded.take(rows)
        options = StableRidge(kernel="matern")._tune_as_ridge(pilot, y[rows], len(rows), run)
        self.fit = _engine.fit_noise_scale(
            pilot.values, y[rows], options, self.encoder.sources, run
        )

    def predict(self, X: Table, run: _core.Execution) -> Floats:
        return self.fit.predict(self.encoder.transform(X, allow_nan=True), run)
