"""The classes of a fit: those of y, and any others that a fitted model knows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaveout._core import sets as _engine
from leaveout._data._labels import (
    encode_labels,
    kind_of_label,
    positions_among,
    require_class_labels,
)
from leaveout._data._rows import require_same_rows, take_rows
from leaveout._types import Integers, Table
from leaveout._user_models import all_class_scores, classes_of, is_regressor, warn_if_trained
from leaveout.conformal._inspection import is_given_fitted, needs_fitting, offers_of
from leaveout.conformal._parts._class_learner import ClassLearner
from leaveout.conformal._parts._default_class_learner import DefaultClassLearner
from leaveout.conformal._parts._inputs import Inputs


def read_classes(y: ArrayLike, rows: int) -> tuple[NDArray[Any], Integers]:
    """The distinct labels in sorted order, and each row's position among them."""
    classes, codes = encode_labels("y", y, warn=True)
    require_same_rows("y", len(codes), "X", rows)
    require_class_labels(classes, codes, "use ConformalRegressor, or pass class labels")
    if len(classes) > _engine.MOST_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and at most {_engine.MOST_CLASSES:,} are allowed; if "
            "it is a quantity, use ConformalRegressor"
        )
    return classes, codes


def require_classifier(model: Any) -> None:
    if offers_of(model) and is_regressor(model):
        raise ValueError(
            f"estimator is a regressor, {type(model).__name__}; pass a classifier, or use "
            "ConformalRegressor"
        )
    if "class_scores" not in offers_of(model):
        raise ValueError(
            f"estimator={model!r} must be a classifier object with predict, and with predict_proba "
            "or decision_function"
        )


def class_learner_for(
    model: Any, classes: NDArray[Any], X: Table, preprocessor: Any
) -> ClassLearner:
    """Its `labels` are the classes of the fit. Call it once for each `fit`, since it may warn."""
    warn_if_trained("estimator", model)
    if "own_sets" in offers_of(model):
        return DefaultClassLearner(model, classes)
    if not is_given_fitted(model) or needs_fitting(preprocessor):
        return ClassLearner(model, classes)
    if (own := classes_of(model)) is None:
        row = Inputs(preprocessor).transform(take_rows(X, np.zeros(1, np.int64)))
        own = _numbered_classes(model, classes, row)
    labels = _join(classes, own)
    return ClassLearner(model, labels, positions_among(own, labels))


def _numbered_classes(model: Any, classes: NDArray[Any], row: Table) -> Integers:
    """To match the columns with the labels of y would let the scored rows shape the score."""
    own = np.arange(max(2, all_class_scores(model, row)[1].shape[-1]))
    if np.any(unknown := positions_among(classes, own) < 0):
        raise ValueError(
            f"{type(model).__name__} has no classes_, so its columns stand for the labels 0 to "
            f"{own[-1]}, but y holds {classes[unknown].tolist()[0]!r}; give it a classes_ "
            "attribute with the label of each column"
        )
    return own


def _join(classes: NDArray[Any], own: NDArray[Any]) -> NDArray[Any]:
    distinct = encode_labels("the fitted model's classes_", own)[0]
    if len(distinct) < len(own):
        raise ValueError("the fitted model's classes_ repeat a label; list each of them once")
    others = distinct[positions_among(distinct, classes) < 0]
    if len(others) == 0:
        return classes
    if len(distinct) - len(others) == len(classes):
        return distinct
    if len(others) == len(own) or kind_of_label(others[0]) != kind_of_label(classes[0]):
        raise ValueError(
            f"y holds labels such as {classes[:4].tolist()}, but the fitted model has the "
            f"classes {own[:4].tolist()}; code them alike"
        )
    return np.sort(np.concatenate([classes, others]))
