"""The engine's options and fits, as pickles in format version 1 hold them."""

from typing import Any

from leaveout._core import conformal as _engine
from leaveout._running import engine

_FITS: dict[str, Any] = {
    "RidgeFit": _engine.FittedRidge,
    "HuberFit": _engine.FittedHuber,
    "SgdFit": _engine.FittedSgd,
    "NoiseScale": _engine.FittedNoise,
}


def with_named_choices(fields: dict[str, Any]) -> dict[str, Any]:
    """That version saved a choice as its position among these."""
    is_network = "hidden_layers" in fields
    choices = {
        "type": ("linear", "rbf", "matern", "poly"),
        "activation": ("tanh", "logistic"),
        "bound": ("approximate", "proven") if is_network else ("curvature", "published"),
    }
    named = dict(fields)
    for name, value in fields.items():
        if isinstance(value, dict):
            named[name] = with_named_choices(value)
        elif name in choices:
            named[name] = choices[name][value]
    return named


def engine_fit(retired: Any) -> Any:
    if type(retired).__name__ not in _FITS:
        return retired
    with engine() as run:
        return _FITS[type(retired).__name__].restore(with_named_choices(vars(retired)), run)
