"""Conformal p-values from a model that is fitted on one half of the rows, or fitted already."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import Pipeline

from leaveout._base import is_prefitted
from leaveout._core import conformal as _conformal
from leaveout._core import selection as _engine
from leaveout._data._arrays import (
    as_vector,
    batch_rounding,
    count_rows,
    is_frame,
    predict_with_rounding,
    require_same_rows,
    take_rows,
)
from leaveout._data._encoding import Encoder
from leaveout._options import seeded_clone
from leaveout._running import engine
from leaveout._types import Floats, Integers, Table
from leaveout.conformal._method import Problem, Query
from leaveout.conformal._model import BuiltInModel
from leaveout.conformal._p_values import TIE_TOLERANCE, PValues
from leaveout.conformal._ridge import StableRidge
from leaveout.conformal._split import split_assumptions

CLASSIFIER_SCORES = ("predict_proba", "decision_function")


class SplitPValues(PValues):
    """`problem.y` holds the 0/1 labels, and `outcomes` what they were cut from."""

    shared_scores = True

    def __init__(self, problem: Problem, outcomes: Floats, fit_on: str) -> None:
        self.model = problem.estimator
        self.encoder: Encoder | None = None
        self.tolerance = 0.0
        self.assumptions = split_assumptions(is_prefitted(self.model))
        if is_prefitted(self.model):
            scored, X_scored = np.arange(len(problem.y)), problem.X
        else:
            n = len(problem.y)
            halves = _conformal.draw_split(
                n, problem.calibration_size, 0, problem.strata, problem.seed
            )
            self._fit(problem, outcomes, fit_on, np.flatnonzero(halves < 0))
            scored = np.flatnonzero(halves >= 0)
            X_scored = take_rows(problem.X, scored)
        self.n_scored = len(scored)
        self.nulls = self._score(X_scored)[0][problem.y[scored] == 0]

    def _fit(self, problem: Problem, outcomes: Floats, fit_on: str, rows: Integers) -> None:
        labels, classifies = problem.y, _is_classifier(self.model)
        if classifies and fit_on == "y":
            raise ValueError(
                f"fit_on='y' needs a regressor, not {type(self.model).__name__}; use 'auto'"
            )
        on_labels = classifies or fit_on == "indicator" or len(np.unique(outcomes[rows])) <= 2
        self.model = self._fit_copy(problem, labels if on_labels else outcomes, rows)
        if fit_on == "auto" and isinstance(self.model, StableRidge) and not on_labels:
            rival = self._fit_copy(problem, labels, rows)
            if _ranks_as_well(rival, self.model, labels[rows], outcomes[rows]):
                self.model, on_labels = rival, True
        spread = np.median(np.abs(outcomes[rows] - np.median(outcomes[rows])))
        self.tolerance = TIE_TOLERANCE * (1.0 if on_labels else float(spread))

    def _fit_copy(self, problem: Problem, target: Floats, rows: Integers) -> Any:
        model = seeded_clone(problem.estimator, problem.seed)
        if isinstance(model, BuiltInModel):
            model.set_params(n_jobs=problem.n_jobs, verbose=problem.verbose)
            return model._fit_part(problem.X, target, rows)
        X = take_rows(problem.X, rows)
        if is_frame(X) and not _has_pipeline(model):
            self.encoder = _encoder_if_needed(problem.X, X)
        model.fit(self._encode(X), target[rows])
        return model

    def _encode(self, X: Table) -> Table:
        return X if self.encoder is None else self.encoder.transform(X, allow_nan=True)

    def _score(self, X: Table) -> tuple[Floats, float]:
        """The scores, and the share of their size that may be rounding."""
        X = self._encode(X)
        if count_rows("X", X) == 0 or not _is_classifier(self.model):
            return predict_with_rounding(self.model, X)
        method = next(name for name in CLASSIFIER_SCORES if hasattr(self.model, name))
        scores = np.asarray(getattr(self.model, method)(X))
        if scores.ndim == 2 and scores.shape[1] > 2:
            raise ValueError(
                f"{type(self.model).__name__} has {scores.shape[1]} classes; selection needs a "
                "classifier of two, with the wanted one last"
            )
        name = f"the {method} of {type(self.model).__name__}"
        values = as_vector(name, scores[:, -1] if scores.ndim == 2 else scores)
        require_same_rows(name, len(values), "X", count_rows("X", X))
        return values, batch_rounding(scores)

    def compute(self, query: Query) -> Floats:
        scores, rounding = self._score(query.X)
        # Equal rows must tie, however their batches were rounded.
        tolerance = self.tolerance + _typical_rounding(self.nulls, scores, rounding)
        scores = _lowered(scores, rounding)
        with engine(query.n_jobs) as run:
            return _engine.conformal_p_values(self.nulls, self.n_scored, scores, tolerance, run)


def _typical_rounding(nulls: Floats, scores: Floats, rounding: float) -> float:
    """A score near 0 is a difference of larger terms. All rows alike judge their size."""
    errors = np.concatenate([nulls, scores])
    np.abs(errors, out=errors)
    errors *= rounding
    return float(np.median(errors, overwrite_input=True))


def _lowered(scores: Floats, rounding: float) -> Floats:
    """Worked in one array, since there may be millions of scores."""
    lowered = np.abs(scores)
    lowered *= -rounding
    lowered += scores
    return np.maximum(lowered, np.finfo(float).min, out=lowered)


def _has_pipeline(model: Any) -> bool:
    """A Pipeline may pick columns by name, so it gets frames as they are."""
    parts = model.get_params().values() if hasattr(model, "get_params") else []
    return any(isinstance(part, Pipeline) for part in [model, *parts])


def _encoder_if_needed(X: Table, X_fitted_on: Table) -> Encoder | None:
    encoder = Encoder(X)
    if all(found is None for found in encoder.categories):
        return None
    encoder.transform(X, allow_nan=True)  # A bad value is named by its row in X.
    # A column for a category that only a scored row has would set that row apart from test rows.
    return encoder.seen_in(X_fitted_on)


def _is_classifier(model: Any) -> bool:
    return any(hasattr(model, name) for name in CLASSIFIER_SCORES)


def _ranks_as_well(
    on_labels: StableRidge, on_outcomes: StableRidge, labels: Floats, outcomes: Floats
) -> bool:
    """Compares how well two fits' leave-one-out predictions put the wanted rows first."""
    if labels.min() == labels.max():
        return False
    first, second = (
        roc_auc_score(labels, _engine.leave_one_out_predictions(model._fit_, target))
        for model, target in ((on_labels, labels), (on_outcomes, outcomes))
    )
    return bool(first >= second)
