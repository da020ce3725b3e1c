"""How an outlier detector is checked, prepared and asked."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import Pipeline

from leaveout._user_models._offers import is_classifier, is_regressor, may_offer
from leaveout._user_models._parts import is_prefitted

_SCORE_METHODS = ("score_samples", "decision_function")


def require_detector(model: Any) -> None:
    last = _last_step(model)
    if is_classifier(last) or is_regressor(last):
        raise ValueError(
            f"estimator is a {type(last).__name__}, which learns from labels; pass an outlier "
            "detector, or use ConformalSelector if you have labelled outliers"
        )
    if is_fitted_detector(model) and isinstance(last, LocalOutlierFactor) and not last.novelty:
        raise ValueError(
            "estimator is a LocalOutlierFactor that cannot score new rows; fit it with novelty=True"
        )
    if not any(may_offer(last, method) for method in _SCORE_METHODS):
        raise ValueError(
            f"estimator={model!r} has neither score_samples nor decision_function; pass a "
            "detector, such as IsolationForest()"
        )


def is_fitted_detector(model: Any) -> bool:
    """Whether it is to be used as it is."""
    return model is not None and (is_prefitted(model) or not hasattr(model, "fit"))


def prepare_for_new_rows(copy: Any) -> None:
    if isinstance(last := _last_step(copy), LocalOutlierFactor):
        last.set_params(novelty=True)


def detector_method(model: Any) -> str | None:
    return next((method for method in _SCORE_METHODS if hasattr(model, method)), None)


def scores_outliers_high(model: Any) -> bool:
    """PyOD's detectors do. Those of scikit-learn score usual rows high."""
    return any(base.__module__.startswith("pyod.") for base in type(_last_step(model)).__mro__)


def _last_step(model: Any) -> Any:
    if isinstance(model, FrozenEstimator):
        return _last_step(model.estimator)
    return _last_step(model.steps[-1][1]) if isinstance(model, Pipeline) and model.steps else model
