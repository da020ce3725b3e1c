"""The parameters that linear and kernel models share, and their translation for the engine."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._arrays import as_vector
from leaveout._data._columns import check_columns
from leaveout._data._encoded import Encoded
from leaveout._data._frames import has_columns
from leaveout._options import (
    check_choice,
    check_count,
    check_flag,
    check_positive,
    is_auto,
    is_sequence,
)
from leaveout._types import Floats, Table
from leaveout.conformal._models._base import BuiltInModel, Tuning

KERNELS = ("linear", "rbf", "matern", "poly")
_LONG_FRAME = 10_000


class KernelModel(BuiltInModel):
    alpha: float | str
    kernel: str
    length_scale: Any
    degree: int
    fit_intercept: bool
    _fit_: Any

    def _needs_tuning(self) -> bool:
        check_choice("kernel", self.kernel, (*KERNELS, "auto"))
        check_count("degree", self.degree, 1, _engine.MOST_DEGREE)
        check_flag("fit_intercept", self.fit_intercept)
        if not is_auto(self.alpha):
            check_positive("alpha", self.alpha)
        if not is_auto(self.length_scale) and not is_sequence(self.length_scale):
            check_positive("length_scale", self.length_scale)
        tunes_lengths = self.kernel != "linear" and is_auto(self.length_scale)
        return is_auto(self.alpha) or self.kernel == "auto" or tunes_lengths

    def _predictor(self) -> Self:
        other = copy.copy(self)
        other._fit_ = self._fit_.predictor()
        return other

    def _predict_table(self, X: Table, run: _core.Execution) -> Floats:
        """Writing out the one-hot columns of many rows would take longer than a linear model."""
        self._require_fitted()
        is_long = has_columns(X) and len(X) >= _LONG_FRAME
        if not (is_long and self._encoder_.has_categories and "coef_" in vars(self)):
            return super()._predict_table(X, run)
        check_columns(self, X)
        parts = self._encoder_.in_parts(X, self._imputes())
        try:
            return self._fit_.predict_coded(*parts, run)
        except ValueError:  # It names a row by its place in a block.
            return super()._predict_table(X, run)

    def _given(self, pilot: Encoded) -> dict[str, Any]:
        """The engine's tuning options, with None for "auto"."""
        fixed_length = not is_auto(self.length_scale) and self.kernel != "linear"
        if fixed_length and is_sequence(self.length_scale):
            raise ValueError(
                "length_scale has one value per column, which cannot be combined with tuning; "
                "give alpha and kernel too, or one length_scale for all columns"
            )
        return {
            "kernel": None if self.kernel == "auto" else str(self.kernel),
            "alpha": None if is_auto(self.alpha) else float(self.alpha),
            "length_scale": float(self.length_scale) if fixed_length else None,
            "degree": int(self.degree),
            "fit_intercept": bool(self.fit_intercept),
            "variables": pilot.encoder.sources,
        }

    def _with_options(self, learned: dict[str, Any], pilot: Encoded) -> Self:
        """An unfitted copy whose parameters are the engine's tuned options."""
        lengths = learned["kernel"]["length_scales"]
        if len(lengths) > 1:
            lengths = lengths[np.unique(pilot.encoder.sources, return_index=True)[1]]
        return clone(self).set_params(
            alpha=learned["alpha"],
            kernel=learned["kernel"]["type"],
            length_scale=float(lengths[0]) if np.all(lengths == lengths[0]) else lengths,
            tuning=Tuning(pilot.encoder, learned),
        )

    def _options(self, rows: Encoded) -> dict[str, Any]:
        """The engine's options, for a model with no "auto" left."""
        fields = dict(self.tuning.learned) if self.tuning else {"kernel": {}}
        fields |= {"alpha": float(self.alpha), "fit_intercept": bool(self.fit_intercept)}
        fields["kernel"] = fields["kernel"] | {
            "type": str(self.kernel),
            "degree": int(self.degree),
            "length_scales": self._length_scales(rows),
        }
        return fields

    def _length_scales(self, rows: Encoded) -> Floats:
        if self.kernel == "linear":
            return np.array([1.0])
        if not is_sequence(self.length_scale):
            return np.full(1, float(self.length_scale))
        lengths = as_vector("length_scale", self.length_scale)
        if len(lengths) != len(rows.encoder.names):
            raise ValueError(
                f"length_scale has {len(lengths)} values; give one, or one for each of the "
                f"{len(rows.encoder.names)} columns of X"
            )
        return lengths[rows.encoder.sources]
