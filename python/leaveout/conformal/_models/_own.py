"""A user's stable model in the shape of a built-in one."""

import copy
from typing import Any, Self

import numpy as np

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._arrays import predict_vector
from leaveout._data._encoded import Encoded
from leaveout._options import check_flag
from leaveout._types import Floats
from leaveout.conformal._bound import Block, StabilityBound, as_block
from leaveout.conformal._inspection import offers_of
from leaveout.conformal._models._base import Tuning
from leaveout.conformal._models._imputing import impute, learn_to_impute
from leaveout.conformal._models._stable import StableModel


class OwnModel(StableModel):
    """Hands a user's stable model plain float matrices, and checks what comes back."""

    _tells_columns_apart = True
    _assumptions = (
        "the model's fit does not depend on the order of its rows, and its stability_bounds hold",
    )
    _remedy = "regularise the model more"

    def __init__(self, estimator: Any, tuning: Tuning | None = None) -> None:
        self.estimator = estimator
        self.tuning = tuning

    @property
    def bound_is_proven(self) -> bool:
        return check_flag("bound_is_proven", getattr(self._fitted_, "bound_is_proven", True))

    def _needs_tuning(self) -> bool:
        return self.tuning is None

    def _tune(
        self, pilot: Encoded, y: Floats, n_samples: int, count_bound: bool, run: _core.Execution
    ) -> Self:
        tuning = learn_to_impute(pilot)
        tuned = self.estimator.tune(impute(tuning, pilot.values), y.copy(), n_samples=n_samples)
        if "bounds" not in offers_of(tuned):
            raise ValueError(
                f"{type(self.estimator).__name__}.tune returned {tuned!r}; it must return an "
                "unfitted copy of the model"
            )
        return type(self)(tuned, tuning)

    def _fit_tuned(self, rows: Encoded, y: Floats, tuned: Self, run: _core.Execution) -> None:
        # A clone would lose whatever tune() kept outside the parameters.
        self._fitted_ = copy.deepcopy(tuned.estimator)
        self._fitted_.fit(impute(self.tuning, rows.values), y.copy())
        self._n_training_ = len(y)

    def _predict(self, values: Floats, run: _core.Execution) -> Floats:
        return predict_vector(self._fitted_, impute(self.tuning, values))

    def _bounds(self, values: Floats, run: _core.Execution) -> list[Block]:
        given = self._fitted_.stability_bounds(impute(self.tuning, values))
        blocks = []
        for bound in given if np.iterable(given) else [given]:
            if not isinstance(bound, StabilityBound):
                raise TypeError(
                    f"{type(self._fitted_).__name__}.stability_bounds gave a "
                    f"{type(bound).__name__}; it must yield leaveout.StabilityBound objects"
                )
            blocks.append(as_block(bound))
        _engine.require_bounds(blocks, self._n_training_, len(values))
        return blocks

    def _shown(self) -> Any:
        return self._fitted_
