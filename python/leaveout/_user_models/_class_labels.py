"""Fits a classifier on some rows, whose labels may lack some of the classes.

The model is told nothing of the classes that those rows lack, not even by a gap in a numbering.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._data._arrays import reads_as_number
from leaveout._data._labels import encode_labels, positions_among
from leaveout._types import Integers, Table
from leaveout._user_models._fit_params import with_labels_apart
from leaveout._user_models._parts import is_a, parameters_of, parts_of

_WEIGHTS_BY_CLASS = ("class_weight", "class_weights")
# These number the classes anew for their members, whose weights are therefore left alone.
_RECODERS = (
    "BaggingClassifier",
    "OneVsOneClassifier",
    "OneVsRestClassifier",
    "OutputCodeClassifier",
    "StackingClassifier",
    "VotingClassifier",
)
# A part of a model, the name of its parameter, and the weights there.
_Weights = tuple[Any, str, Mapping[Any, Any]]


def labels_for_models(classes: NDArray[Any], codes: Integers) -> NDArray[Any]:
    """The user's own labels, or if scikit-learn would refuse their type, numbers without gaps."""
    return classes[codes] if _are_plain(classes) else np.unique(codes, return_inverse=True)[1]


def fit_classifier(
    model: Any, X: Table, classes: NDArray[Any], codes: Integers, arguments: dict[str, Any]
) -> NDArray[Any]:
    """Fit a copy that is ours. Returns the labels that it got for the distinct `codes`, in order.

    Those are the user's own where the model takes them, so that settings which name a class keep
    their meaning, and otherwise 0, 1, 2 and so on.
    """
    present, positions = np.unique(codes, return_inverse=True)
    own, weighted = classes[present], _weights_by_label(model)
    is_coded = not _are_plain(classes) or _needs_numbers(model, weighted)
    given = np.arange(len(own)) if is_coded else own
    keys = dict(zip(own.tolist(), given.tolist(), strict=True))
    for part, name, weights in weighted:
        _require_known_keys(name, weights, classes.tolist())
        # Models refuse a weight for a class that their rows lack.
        kept = {keys[label]: weight for label, weight in weights.items() if label in keys}
        part.set_params(**{name: kept or None})
    if is_coded:
        arguments = with_labels_apart(arguments, lambda y: _positions_of_labels_apart(y, own))
    try:
        model.fit(X, given[positions], **arguments)
    except Exception as error:
        error.add_note(
            f"The model is fitted on {len(codes)} of the rows, which hold {len(own)} of the "
            f"{len(classes)} classes."
        )
        raise
    return given


def _are_plain(classes: NDArray[Any]) -> bool:
    return classes.dtype.kind in "biufU" or isinstance(classes[0], str)


def _weights_by_label(model: Any) -> list[_Weights]:
    parts = list(parts_of(model))
    recoders = [part for part in parts if any(is_a(part, name) for name in _RECODERS)]
    members = {id(member) for recoder in recoders for member in parts_of(parameters_of(recoder))}
    return [
        (part, name, weights)
        for part in parts
        for name, weights in parameters_of(part).items()
        if name in _WEIGHTS_BY_CLASS and isinstance(weights, Mapping) and id(part) not in members
    ]


def _needs_numbers(model: Any, weighted: list[_Weights]) -> bool:
    """XGBoost takes no other labels. scikit-learn can look up weights by a label's position, as in
    histogram boosting, or by the number that a text spells.
    """
    return any(is_a(part, "XGBModel") for part in parts_of(model)) or any(
        is_a(part, "HistGradientBoostingClassifier")
        or (is_a(part, "BaseEstimator") and any(map(_spells_number, weights)))
        for part, _, weights in weighted
    )


def _spells_number(label: Any) -> bool:
    return isinstance(label, str) and reads_as_number(label)


def _require_known_keys(name: str, weights: Mapping[Any, Any], classes: list[Any]) -> None:
    """A spare key is harmless if every class has a weight, and otherwise likely a slip."""
    known = set(classes)
    if (spare := [key for key in weights if key not in known]) and known - weights.keys():
        raise ValueError(
            f"the model's {name} has the key {spare[0]!r}, which is no label of y; key it by "
            f"labels such as {classes[:4]}"
        )


def _positions_of_labels_apart(y: Any, own: NDArray[Any]) -> Integers:
    labels, codes = encode_labels("the early-stopping set's y", y)
    positions = positions_among(labels, own)
    if np.any(positions < 0):
        raise ValueError(
            f"the early-stopping set in fit_params holds the label "
            f"{labels.tolist()[np.argmin(positions)]!r}, which the rows that the model is fitted "
            "on lack; take its rows out of that set"
        )
    return positions[codes]
