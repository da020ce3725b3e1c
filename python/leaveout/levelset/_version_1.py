"""The fitted models that format version 1 saved, in today's layout."""

from typing import Any

# Version 1 saved each enumeration as its position in these.
_LOSSES = ("zero_one", "squared_error", "absolute_error", "log_loss", "custom", "density")
_RULE_CLASSES = ("stumps", "intervals", "pairs")


def model_from_version_1(model: dict[str, Any]) -> dict[str, Any]:
    """Convert a model of rules, or of listed candidates."""
    if isinstance(model.get("rule_class", model.get("loss")), str):
        return model
    if "rule_class" in model:
        return model | {"rule_class": _RULE_CLASSES[model["rule_class"]]}
    return {
        "loss": _LOSSES[model["loss"]],
        "n_candidates": model["n_candidates"],
        "sets": {"members": model["members"], "sizes": model["sizes"]},
        "smoothing": model["smoothing"],
    }
