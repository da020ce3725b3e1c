"""What kind of model this is, and what it can be asked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from leaveout._user_models._parts import is_prefitted, parameters_of, tags_of


def may_offer(model: Any, method: str) -> bool:
    """Whether the model has this method, or may have it once it is fitted, as a stack does."""
    if isinstance(model, type):
        return False
    if hasattr(model, method):
        return True
    if isinstance(model, Pipeline):
        return bool(model.steps) and may_offer(model.steps[-1][1], method)
    return hasattr(type(model), method) and not is_prefitted(model)


def require_predict(fitted: Any) -> None:
    """Settle what `may_offer` left open."""
    if not hasattr(fitted, "predict"):
        raise ValueError(
            f"estimator is a {type(fitted).__name__} that has no predict method even after fit; "
            "pass a model that predicts"
        )


def _kind_of(model: Any) -> str | None:
    tags = tags_of(model)
    return (tags and tags.estimator_type) or getattr(model, "_estimator_type", None)


def is_classifier(model: Any) -> bool:
    kind = _kind_of(model)
    return kind == "classifier" or (kind is None and classes_of(model) is not None)


def is_regressor(model: Any) -> bool:
    return _kind_of(model) == "regressor"


def classes_of(model: Any) -> NDArray[Any] | None:
    """A fitted classifier's labels, in the order of its columns."""
    classes = getattr(model, "classes_", None)
    # CatBoost's regressors have an empty list.
    return None if classes is None or len(classes) == 0 else np.asarray(classes)


def refuse_pairwise(name: str, model: Any) -> None:
    """For a model that is about to be fitted on some of the rows of X."""
    if _is_pairwise(model):
        raise ValueError(
            f"{name} is a {type(model).__name__} on a precomputed kernel or distances, whose "
            "columns would not match a subsample's rows; give it the features instead"
        )


def _is_pairwise(model: Any) -> bool:
    if is_prefitted(model):
        return False
    if isinstance(model, Pipeline):
        return bool(model.steps) and _is_pairwise(model.steps[0][1])
    if (tags := tags_of(model)) is not None and tags.input_tags.pairwise:
        return True
    # These hand X on without saying what their members take. Another wrapper may make the kernel.
    if not type(model).__module__.startswith("sklearn."):
        return False
    parameters = parameters_of(model)
    members = [member for _, member in parameters.get("estimators") or []]
    members += [parameters.get("estimator"), parameters.get("regressor")]
    return any(map(_is_pairwise, members))
