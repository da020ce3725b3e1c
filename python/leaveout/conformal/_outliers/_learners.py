"""Detectors as learners. Each scores rows so that higher is stranger."""

from typing import Any

import numpy as np

from leaveout import _core
from leaveout._core import risk as _engine
from leaveout._data._arrays import as_vector, epsilon_of
from leaveout._data._encoded import Encoded, encode
from leaveout._data._numpy import as_column
from leaveout._data._rows import count_rows, require_same_rows, writable_copy
from leaveout._keeping import Keeper
from leaveout._types import Table
from leaveout._user_models import seeded_clone, warn_if_trained
from leaveout._user_models._detectors import (
    detector_method,
    is_fitted_detector,
    prepare_for_new_rows,
    require_detector,
    scores_outliers_high,
)
from leaveout.conformal._inspection import Offer
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._parts._outputs import Outputs
from leaveout.conformal._parts._partition import LearningRows
from leaveout.conformal._parts._problem import Settings


def detector_for(estimator: Any) -> "Detector":
    """Call it once for each `fit`, since it warns of a model that is trained already."""
    if estimator is None:
        return Neighbors(None)
    require_detector(estimator)
    if not is_fitted_detector(estimator):
        warn_if_trained("estimator", estimator)
    return Detector(estimator)


class Detector(Learner):
    """A user's model, whose scores are higher for usual rows, as scikit-learn's are."""

    @property
    def offers(self) -> frozenset[Offer]:
        return frozenset() if is_fitted_detector(self.model) else frozenset({"refits"})

    def fit_assumptions(self) -> tuple[str, ...]:
        if is_fitted_detector(self.model):
            return ("the fitted model never saw the rows passed to fit",)
        return super().fit_assumptions()

    def fit_part(
        self, rows: LearningRows, table: Table, settings: Settings, arguments: dict[str, Any]
    ) -> Learner:
        model = seeded_clone(self.model, settings.seed)
        prepare_for_new_rows(model)
        model.fit(rows.X, **arguments)
        return Detector(model)

    def strangeness(self, table: Table, run: _core.Execution) -> Outputs:
        method = detector_method(self.model)
        if method is None:
            raise ValueError(f"{self.name} has no score_samples even after fit; pass a detector")
        name = f"the {method} of {self.name}"
        answer = as_column(name, getattr(self.model, method)(writable_copy(table)))
        # A density of 0 has a log of −∞, which is as strange as can be.
        scores = as_vector(name, answer, finite=False)
        require_same_rows(name, len(scores), "X", count_rows("X", table))
        if np.isnan(scores).any():
            raise ValueError(
                f"{name} holds NaN, first at row {np.argmax(np.isnan(scores))} of those that it "
                "scored; it must score every row"
            )
        return Outputs(scores if scores_outliers_high(self.model) else -scores, epsilon_of(answer))


class Neighbors(Detector, Keeper):
    """The default. Its model is the encoded learning rows, from which the engine builds a tree."""

    needs_table = True

    @property
    def offers(self) -> frozenset[Offer]:
        return frozenset({"refits"})

    @property
    def name(self) -> str:
        return "the default detector"

    @property
    def estimator(self) -> Any:
        return None

    def fit_assumptions(self) -> tuple[str, ...]:
        return ()

    def survey(self, table: Table, check: bool) -> Encoded:
        rows = encode(table, allow_nan=True)
        rows.require_usable(allow_nan=True)
        return rows

    def fit_part(
        self, rows: LearningRows, table: Table, settings: Settings, arguments: dict[str, Any]
    ) -> Learner:
        # A category that only a scored row has gets no column, as a test row's gets none.
        return Neighbors(rows.X.narrowed())

    def strangeness(self, table: Table, run: _core.Execution) -> Outputs:
        learned: Encoded = self.model
        detector = self._keep(
            "detector",
            learned,
            lambda: _engine.NeighborDetector(learned.values, learned.encoder.sources, run),
        )
        rows = encode(table, learned.encoder, allow_nan=True, run=run)
        return Outputs(detector.scores(rows.values, run), float(np.finfo(np.float64).eps))
