"""What a model has learned before we fit it, and what becomes of that in a refit."""

import inspect
from numbers import Number
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from leaveout._guarantee import warn
from leaveout._options import PLAIN_TYPES
from leaveout._saving import is_ours
from leaveout._user_models._copies import fresh_copy
from leaveout._user_models._parts import is_prefitted, parts_of, tags_of


def frozen_parts(model: Any) -> list[Any]:
    """Those that every copy uses as they are, be it the whole model or a step at any depth."""
    if _is_blank(model):
        return []
    parts = list(parts_of(model))
    fitted = [part for part in parts[1:] if _is_fitted(part)]
    copied = list(parts_of(fresh_copy(model))) if fitted else []
    shared = [part for part in fitted if any(part is other for other in copied)]
    return [part for part in parts if is_prefitted(part)] + shared


def refit_assumptions(role: str, model: Any) -> tuple[str, ...]:
    """What a guarantee assumes of a "model" or "preprocessor" that is fitted on some rows."""
    if _is_blank(model):
        return ()
    assumptions = []
    if is_prefitted(model):
        assumptions.append(f"the fitted {role} never saw the rows passed to fit")
    elif frozen_parts(model):
        assumptions.append(f"the frozen parts of the {role} never saw the rows passed to fit")
    if any(map(_cannot_be_reset, parts_of(model))):
        assumptions.append(f"the {role} was untrained, or never saw the rows passed to fit")
    return tuple(assumptions)


def warn_if_trained(name: str, model: Any, *, can_freeze: bool = True) -> None:
    """Call it once for each `fit`. Without `can_freeze`, a frozen model would be refused."""
    if _is_blank(model):
        return
    parts = list(parts_of(model))
    carried = [part for part in parts if _cannot_be_reset(part) and _may_be_trained(part)]
    fitted = [part for part in parts if _is_fitted(part) and not _cannot_be_reset(part)]
    if fitted:
        frozen = frozen_parts(model)
        fitted = [part for part in fitted if not any(part is other for other in frozen)]
    lost = [part for part in fitted if not _is_fitted(fresh_copy(part))]
    if not carried and not lost:
        return
    part = (carried or lost)[0]
    subject = f"{name} {'is' if part is model else 'holds'} a {type(part).__name__} that"
    remedy = "pass it untrained"
    if can_freeze or part is not model:
        remedy += ", or frozen in a FrozenEstimator if it was fitted on other rows"
    if carried:
        warn(
            f"{subject} may be trained already, and its copies cannot be reset, so the guarantee "
            f"is void if it has seen these rows; {remedy}"
        )
    else:
        warn(f"{subject} is fitted already, but a copy of it is fitted afresh; {remedy}")


def _is_blank(model: Any) -> bool:
    """No model, or one of ours with only plain settings. To search it would slow a small fit."""
    if model is None or not is_ours(model):
        return model is None
    settings = vars(model)
    is_plain = PLAIN_TYPES.issuperset(map(type, settings.values()))
    return is_plain and "_" not in [name[-1] for name in settings]


def _is_fitted(part: Any) -> bool:
    """By scikit-learn's conventions. A Pipeline's steps speak for it."""
    if not hasattr(part, "fit") or is_prefitted(part) or isinstance(part, Pipeline | FeatureUnion):
        return False
    if hasattr(part, "__sklearn_is_fitted__"):
        fitted = part.__sklearn_is_fitted__()
    elif callable(getattr(part, "is_fitted", None)):
        fitted = part.is_fitted()
    else:
        fitted = any(
            name.endswith("_") and not name.startswith("__") and value is not None
            for name, value in getattr(part, "__dict__", {}).items()
        )
    return bool(fitted) and getattr(tags_of(part), "requires_fit", True)


def _cannot_be_reset(part: Any) -> bool:
    """Whether a copy keeps what the part has learned, so that `fit` may go on from there."""
    if is_prefitted(part):
        return False
    if not hasattr(part, "get_params"):
        answers = hasattr(part, "predict") or hasattr(part, "transform")
        # The second is a PyTorch network, which a wrapper with parameters may hold.
        return answers or hasattr(part, "state_dict")
    usual = BaseEstimator.__sklearn_clone__
    clones_itself = getattr(type(part), "__sklearn_clone__", usual) is not usual
    return clones_itself and _is_fitted(part) and _is_fitted(fresh_copy(part))


def _may_be_trained(part: Any) -> bool:
    """False only if the part plainly holds nothing but its settings."""
    if hasattr(part, "get_params") or not hasattr(part, "__dict__"):
        return True
    arguments = inspect.signature(type(part).__init__).parameters
    return not all(_is_untrained(value, name in arguments) for name, value in vars(part).items())


def _is_untrained(value: Any, is_argument: bool) -> bool:
    if value is None or isinstance(value, str | type) or inspect.isroutine(value):
        return True
    if isinstance(value, Number):
        return is_argument or not value
    if isinstance(value, list | tuple | dict | set):
        return not value or (is_argument and isinstance(value, tuple))
    return hasattr(value, "get_params") and not any(
        _is_fitted(part) or is_prefitted(part) for part in parts_of(value)
    )
