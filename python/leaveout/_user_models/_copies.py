"""Unfitted copies of a model, which give the same fit each time."""

import copy
from numbers import Integral
from typing import Any

import joblib
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from leaveout._user_models._parts import is_a, is_prefitted, parameters_of, parts_of

SEED_NAMES = ("random_state", "seed", "random_seed")
# What `set_fit_request` and `set_output` keep outside the parameters, and `clone` carries over.
CONFIGURATION = ("_metadata_request", "_sklearn_output_config")


def fresh_copy(model: Any) -> Any:
    """As `clone`, but also for a model that copies its parameters, as CatBoost does."""
    try:
        return clone(model, safe=False)
    except RuntimeError:
        if type(model) is dict:
            return {name: fresh_copy(item) for name, item in model.items()}
        if type(model) in (list, tuple):
            return type(model)(fresh_copy(item) for item in model)
        if not hasattr(model, "get_params"):
            raise
    return rebuilt(model)


def rebuilt(model: Any) -> Any:
    """A new model from copies of this one's parameters."""
    given = fresh_copy(model.get_params(deep=False))
    other = type(model)(**given)
    kept = other.get_params(deep=False)
    for name, value in given.items():
        if kept.get(name) is not value and joblib.hash(kept.get(name)) != joblib.hash(value):
            raise RuntimeError(
                f"{type(model).__name__} cannot be copied, as its constructor turns {name}="
                f"{value!r} into {kept.get(name)!r}; make it keep its parameters as they are given"
            )
    for name in CONFIGURATION:
        if name in vars(model):
            setattr(other, name, fresh_copy(vars(model)[name]))
    return other


def seeded_clone(estimator: Any, seed: int) -> Any:
    """An unfitted copy whose unset seeds, nested ones too, follow from `seed`."""
    model = fresh_copy(estimator)
    if is_prefitted(model):
        return model
    if model is estimator:
        model = copy.deepcopy(estimator)
    seed += _seed_named_parts(model, seed)
    # A copy may share fitted parts with the user's model, and those must stay as they are.
    shared = {id(part): part for part in parts_of(estimator)}
    for offset, part in enumerate(list(parts_of(model))):
        if id(part) not in shared:
            parameters = parameters_of(part)
            _seed_part(part, parameters, (seed + offset) % 2**31)
            _keep_from_writing(part, parameters)
    return model


def _seed_named_parts(model: Any, seed: int) -> int:
    """Number each unset `random_state` that `get_params` lists, and return their count."""
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    unset = [
        name.removesuffix("random_state")
        for name, value in parameters.items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    # LightGBM and XGBoost also take their seed under other names.
    seeds = {
        f"{path}random_state": (seed + i) % 2**31
        for i, path in enumerate(unset)
        if all(parameters.get(path + name) is None for name in SEED_NAMES)
    }
    if seeds:
        model.set_params(**seeds)
    return len(unset)


def _seed_part(part: Any, parameters: dict[str, Any], seed: int) -> None:
    """For a splitter, an entry of a grid, or a seed that has another name."""
    if isinstance(part, TargetEncoder) and not isinstance(parameters.get("random_state"), Integral):
        _seed_target_encoder(part, parameters, seed)
        return
    is_plain = not hasattr(part, "get_params") and (hasattr(part, "fit") or hasattr(part, "split"))
    settings = getattr(part, "__dict__", {}) if is_plain else parameters
    names = [name for name in SEED_NAMES if name in settings]
    if not names or any(settings[name] is not None for name in names):
        return
    if not is_plain:
        part.set_params(**{names[0]: seed})
    elif settings.get("shuffle", True):
        setattr(part, names[0], seed)


def _seed_target_encoder(encoder: TargetEncoder, parameters: dict[str, Any], seed: int) -> None:
    # From scikit-learn 1.9, it shuffles its folds but takes a seed only through a splitter.
    has_seed = not isinstance(parameters.get("random_state", ""), str)
    if isinstance(encoder.cv, Integral) and parameters.get("shuffle", True) and not has_seed:
        encoder.set_params(cv=KFold(encoder.cv, shuffle=True, random_state=seed))


def _keep_from_writing(part: Any, parameters: dict[str, Any]) -> None:
    """By default CatBoost logs to one folder, where copies would write over each other."""
    asked = {"allow_writing_files", "train_dir", "save_snapshot"} & parameters.keys()
    if is_a(part, "CatBoost") and not asked:
        part.set_params(allow_writing_files=False)
