"""The only place in this family that looks at a model's type and attributes."""

from typing import Any, Literal

from leaveout._options import is_auto
from leaveout._saving import is_ours
from leaveout._user_models import class_score_method, is_classifier, is_prefitted, may_offer
from leaveout.conformal._models._base import BuiltInModel
from leaveout.conformal._models._classifier import KernelClassifier
from leaveout.conformal._models._huber import StableHuber
from leaveout.conformal._models._ridge import StableRidge

# What a model can give a method. "class_scores" are probabilities, margins or votes, "bounds" are
# those of `StabilityBound`, "exact" is the closed form of ridge's refit with one more row,
# "walks" follow Huber's refit as that row's label moves, and "neighbors" are the local model's.
# "quantiles" are a low and a high one for each row, and "own_sets" the default classifier's.
Offer = Literal[
    "predictions",
    "quantiles",
    "class_scores",
    "refits",
    "bounds",
    "exact",
    "walks",
    "neighbors",
    "own_sets",
]


def offers_of(model: Any) -> frozenset[Offer]:
    """Empty for what is no model at all."""
    if not may_offer(model, "predict"):
        return frozenset()
    offers: set[Offer] = {"predictions"}
    is_regressor = is_built_in(model) and is_ours(model)
    if not is_regressor and (is_classifier(model) or class_score_method(model) is not None):
        offers.add("class_scores")
    if not is_given_fitted(model):
        offers.add("refits")
        if isinstance(model, StableRidge):
            offers.add("exact")
            if _is_default_ridge(model):
                offers.add("neighbors")
        elif isinstance(model, StableHuber):
            offers |= {"bounds", "walks"}
        elif isinstance(model, KernelClassifier):
            offers.add("own_sets")
        elif hasattr(model, "stability_bounds"):
            offers.add("bounds")
    return frozenset(offers)


def _is_default_ridge(model: StableRidge) -> bool:
    """Whether all is left to the tuning, but perhaps the map of y."""
    all_auto = all(map(is_auto, (model.kernel, model.alpha, model.length_scale)))
    # A subclass may change how the model is fitted, which the local model would ignore.
    return all_auto and model.fit_intercept is True and model.tuning is None and is_ours(model)


def is_pair(model: Any) -> bool:
    """Whether it is meant as the models of two quantiles."""
    return isinstance(model, tuple | list)


def members_of(model: Any) -> list[Any]:
    return list(model) if is_pair(model) else [model]


def is_given_fitted(model: Any) -> bool:
    return is_prefitted(model)


def is_built_in(model: Any) -> bool:
    return isinstance(model, BuiltInModel)


def is_users_subclass(model: Any) -> bool:
    return is_built_in(model) and not is_ours(model)


def require_tune(model: Any) -> None:
    if not hasattr(model, "tune"):
        raise ValueError(
            f"{type(model).__name__} has stability_bounds but no tune; add tune(X_pilot, "
            "y_pilot, *, n_samples), which may simply return clone(self)"
        )


def require_intervals(estimator: Any) -> None:
    if hasattr(estimator, "predict_set") and not hasattr(estimator, "predict_interval"):
        raise ValueError(
            f"estimator is a {type(estimator).__name__}, which gives sets and not intervals; pass "
            "the result of its predict_set to coverage_report"
        )
    if not hasattr(estimator, "predict_interval"):
        raise ValueError(
            f"estimator is a {type(estimator).__name__}, which has no predict_interval; put "
            "ConformalRegressor outermost, and pass earlier steps as its preprocessor"
        )


def require_row_arguments(estimator: Any, strata: Any, shift_weights: Any) -> None:
    """For a scorer, whose user never called the `predict_interval` that would complain."""
    if shift_weights is None and hasattr(estimator, "effective_size_"):
        raise ValueError(
            "estimator was fitted with shift_weights, so its intervals are for the new population "
            "and not for folds of the training rows; on labelled rows of that population, call "
            "scorer(model, X, y, shift_weights=...)"
        )
    if strata is None and getattr(estimator, "strata_", None) is not None:
        raise ValueError(
            "estimator was fitted with strata, but the scorer got none; call scorer(model, X, y, "
            "strata=...), or route them with sklearn.set_config(enable_metadata_routing=True) and "
            "model.set_fit_request(strata=True)"
        )


def needs_fitting(preprocessor: Any) -> bool:
    if preprocessor is not None and not may_offer(preprocessor, "transform"):
        raise ValueError(
            f"preprocessor={preprocessor!r} has no transform method; pass a transformer"
        )
    return preprocessor is not None and not is_prefitted(preprocessor)
