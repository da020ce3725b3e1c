"""Builds today's parts from the fitted methods that pickles in format version 1 hold.

Those open as inert holders, named after their classes. Their `scored_strata` gave each training
row's stratum, or −1 if it gave no score, and was empty if all rows scored in one stratum.
"""

from typing import Any

import numpy as np

from leaveout._core import conformal as _engine
from leaveout._data._encoded import Encoded
from leaveout._running import engine
from leaveout._saving import KINDS, Attributes
from leaveout._types import Floats, Integers
from leaveout.conformal._goal import Goal
from leaveout.conformal._models._version_1 import engine_fit
from leaveout.conformal._parts._fit import Fit
from leaveout.conformal._parts._inputs import Inputs
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._parts._learners import RidgeLearner, StableLearner, learner_for
from leaveout.conformal._parts._noise import Noise
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._scores import Absolute


def upgrade_regressor(attributes: Attributes) -> Attributes:
    if "_n_rows_" not in attributes:
        return attributes
    upgraded = dict(attributes)
    rows = _Rows(upgraded.pop("_n_rows_"), attributes["strata_"] is not None)
    return upgraded | {"_method_": _method(attributes["_method_"], rows)}


def upgrade_selector(attributes: Attributes) -> Attributes:
    if "_methods_" not in attributes:
        return attributes
    upgraded = dict(attributes)
    rows = _Rows(upgraded.pop("_n_rows_"), stratified=False)
    methods = [_p_values(old, rows, attributes["method"]) for old in upgraded.pop("_methods_")]
    method = methods[0]
    if len(methods) == 2:
        parts = {"transductive": method, "split": methods[1], "outcomes": None}
        method = _made("ByBatchSize", **parts)
    correction = "benjamini_yekutieli" if upgraded.pop("_yekutieli_") else "benjamini_hochberg"
    return upgraded | {
        "_method_": method,
        "_correction_": correction,
        "_goal_": Goal(None, None),
        "method_": methods[0].name,
    }


class _Rows:
    def __init__(self, count: int, stratified: bool) -> None:
        self.count, self.stratified = count, stratified

    def partition(self, scored_strata: Integers) -> Partition:
        if len(scored_strata) == 0:
            return Partition.all_scored(self.count, None)
        return Partition.from_engine(scored_strata, self.stratified)

    def partition_scoring(self, n_scored: int) -> Partition:
        """Where only the number of scored rows was kept, and only that is used."""
        return Partition(np.arange(self.count) < n_scored, None)


def _made(kind: str, **attributes: Any) -> Any:
    """From the attributes of the kind's first version."""
    made = object.__new__(KINDS[kind])
    made._open_saved(attributes, 1)
    return made


def _noise(old: Any) -> Noise | None:
    return None if old is None else Noise(old.encoder, engine_fit(old.fit))


def _scales(scales: Floats, noise: Any) -> Floats | None:
    return None if noise is None else scales


def _stable_fit(old: Any, rows: _Rows) -> Fit:
    inputs = Inputs(old.preprocessor, dense=True, noise=_noise(old.noise))
    return Fit(rows.partition(old.scored_strata), inputs, StableLearner(old.model))


def _method(old: Any, rows: _Rows) -> Any:
    kind = type(old).__name__
    if kind in ("MultiSplit", "ExchangeableSplit"):
        return _made(kind, splits=[_method(split, rows) for split in old.splits])
    if kind in ("LeaveOneOut", "ReplaceOne"):
        fit = old.fit
        return _made(
            kind,
            fit=_stable_fit(fit, rows),
            predictions=fit.training_predictions,
            y=fit.y,
            noise_scales=_scales(fit.training_scales, fit.noise),
            **({"rows": fit.training.values} if kind == "ReplaceOne" else {}),
        )
    partition = rows.partition(old.scored_strata)
    if kind == "Exact":
        noise = old.noise and Noise(old.estimator._encoder_, engine_fit(old.noise))
        inputs = Inputs(old.preprocessor, dense=True, noise=noise)
        return _made(kind, fit=Fit(partition, inputs, RidgeLearner(old.estimator)))
    inputs = Inputs(old.preprocessor, dense=old.needs_dense, noise=_noise(old.noise))
    if kind == "Split":
        # Only the scores' sizes were kept.
        saved = {
            "score": "absolute",
            "from_high": old.scores[partition.scored],
            "from_low": None,
            "strata": partition.strata,
            "is_signed": False,
            "typical_size": old.typical_size,
        }
        with engine() as run:
            scores = _engine.SplitCalibration.restore(saved, run)
        fit = Fit(partition, inputs, learner_for(old.estimator))
        return _made(kind, score=Absolute(), fit=fit, scores=scores, error_noise=None)
    is_plain = old.model is None
    learner = Learner(old.estimator, old.unfitted) if is_plain else learner_for(old.model)
    return _made(
        kind,
        fit=Fit(partition, inputs, learner),
        rows=old.table if is_plain else old.training.values,
        noise_scales=_scales(old.scales, old.noise),
        y=old.y,
        score_sizes=old.scores,
    )


def _p_values(old: Any, rows: _Rows, method: Any) -> Any:
    kind = type(old).__name__
    if kind == "Transductive":
        learner, encoded = RidgeLearner(old.model), Encoded(old.values, old.encoder)
        return _made(kind, learner=learner, rows=encoded, labels=old.labels, seed=old.seed)
    if kind == "Bounded":
        scores = old.fit.training_predictions[old.nulls]
        return _made(kind, fit=_stable_fit(old.fit, rows), nulls=old.nulls, null_scores=scores)
    if kind == "Refitted":
        fit = _stable_fit(old.fit, rows)
        return _made(kind, fit=fit, rows=old.fit.training.values, labels=old.fit.y)
    partition = rows.partition_scoring(old.n_scored)
    if kind == "RidgeUpdate":
        fit = Fit(partition, Inputs(dense=True), RidgeLearner(old.model))
        return _made(
            "RidgeReplaceOne" if method == "replace_one" else kind, fit=fit, nulls=old.nulls
        )
    wanted = np.full(old.n_scored - len(old.nulls), -np.inf)
    return _made(
        kind,
        fit=Fit(partition, Inputs(encoder=old.encoder), learner_for(old.model)),
        tolerance=old.tolerance,
        pos_label=None,
        typical_prediction=None,
        scores=partition.calibrate(np.concatenate([old.nulls, wanted])),
    )
