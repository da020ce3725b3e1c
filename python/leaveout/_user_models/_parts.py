"""A model as a tree of parts: the steps, members and splitters among its parameters."""

from collections.abc import Iterator
from numbers import Number
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags

from leaveout._data._frames import is_pandas

# `Number` is slow to check, so its usual kinds come first.
_PLAIN = (str, int, float, type, Number)


def is_prefitted(model: Any) -> bool:
    """Whether a model or transformer is to be used as it is, and never refitted."""
    answers = hasattr(model, "predict") or hasattr(model, "transform")
    return isinstance(model, FrozenEstimator) or (answers and not hasattr(model, "fit"))


def is_a(model: Any, class_name: str) -> bool:
    """`isinstance` for the class of a library that we do not import."""
    return any(base.__name__ == class_name for base in type(model).__mro__)


def parameters_of(model: Any) -> dict[str, Any]:
    """Those that a refit uses. A model that is never refitted has none."""
    if not hasattr(model, "get_params") or is_prefitted(model):
        return {}
    return model.get_params(deep=False)


def parts_of(model: Any) -> Iterator[Any]:
    """The model and then each object among its parameters, at any depth.

    Unlike `get_params`, this also looks into lists and dicts, such as the grid of a search.
    """
    if model is None or isinstance(model, _PLAIN):
        return
    if isinstance(model, dict | list | tuple):
        for item in model.values() if isinstance(model, dict) else model:
            yield from parts_of(item)
    # Data among the parameters is no part, though that of pandas has a `transform` method.
    elif isinstance(model, BaseEstimator) or not is_pandas(model):
        yield model
        yield from parts_of(parameters_of(model))


def tags_of(model: Any) -> Tags | None:
    """None for a model that does not follow scikit-learn that far."""
    try:
        return get_tags(model) if hasattr(model, "__sklearn_tags__") else None
    except (AttributeError, TypeError):  # A meta-estimator asks its members, which may have none.
        return None
