"""How strongly a fitted classifier favours one of its classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator

from leaveout._data._numpy import as_column, to_numpy
from leaveout._user_models._offers import classes_of
from leaveout._user_models._parts import parameters_of, parts_of


def class_score_method(model: Any) -> str | None:
    return next((m for m in ("predict_proba", "decision_function") if hasattr(model, m)), None)


def class_scores(model: Any, X: Any, wanted: Any) -> tuple[str, NDArray[Any]]:
    """The method that was asked, and its score for the label `wanted`. None is the last of two."""
    name, classes, method = type(model).__name__, classes_of(model), class_score_method(model)
    labels = [] if classes is None else classes.tolist()
    if wanted is not None and wanted not in labels:
        known = f"the classes {labels}" if labels else "no classes_"
        raise ValueError(f"the wanted label is {wanted!r}, but {name} has {known}")
    if method is None or (wanted is not None and method != "predict_proba" and _by_pairs(model)):
        votes = as_column(f"the prediction of {name}", model.predict(X))
        if wanted is not None:
            return "prediction", votes == wanted
        # Labels that are numbers rank the rows by themselves, as a regressor's predictions do.
        if classes is None or classes.dtype.kind in "biuf":
            return "prediction", votes
        _require_two(name, len(labels))
        return "prediction", votes == labels[-1]
    scores = np.asarray(getattr(model, method)(X))
    columns = scores.shape[1] if scores.ndim == 2 else 1
    if wanted is None:
        _require_two(name, columns)
        return method, scores[:, -1] if scores.ndim == 2 else scores
    position = labels.index(wanted)
    if scores.ndim == 2 and columns == len(labels):
        return method, scores[:, position]
    if columns != 1 or len(labels) != 2:
        raise ValueError(
            f"the {method} of {name} has shape {scores.shape}; it must have a column for each of "
            f"the classes {labels}"
        )
    # A single column speaks for the second class.
    if position == 1:
        return method, scores
    return method, 1 - scores if method == "predict_proba" else -scores


def all_class_scores(model: Any, X: Any) -> tuple[str, NDArray[Any]]:
    """The method that was asked, and its answer: a column for each class, or one for the second."""
    name, method = type(model).__name__, class_score_method(model)
    if method is None:
        raise ValueError(
            f"{name} has neither predict_proba nor decision_function, so its labels cannot be "
            "ranked; pass a classifier that has one"
        )
    if method != "predict_proba" and _by_pairs(model):
        raise ValueError(
            f"{name} gives a margin for each pair of classes, and none for a class; set "
            'decision_function_shape="ovr"'
        )
    scores = to_numpy(f"the {method} of {name}", getattr(model, method)(X))
    return method, scores[:, None] if scores.ndim == 1 else scores


def _require_two(name: str, count: int) -> None:
    if count > 2:
        raise ValueError(
            f"{name} has {count} classes; selection needs a classifier of two, with the wanted one "
            "last, or a pos_label"
        )


def _by_pairs(model: Any) -> bool:
    """Whether its margins have a column for each pair of classes, and none for a class."""
    parts = parts_of(model.estimator if isinstance(model, FrozenEstimator) else model)
    shapes = [parameters_of(part).get("decision_function_shape") for part in parts]
    return "ovo" in shapes and len(model.classes_) > 2
