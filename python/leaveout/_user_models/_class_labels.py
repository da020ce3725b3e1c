"""Fits a classifier on some rows, whose labels may lack some of the classes.

The model is told nothing of the classes that those rows lack, not even by a gap in a numbering.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._data._labels import encode_labels, positions_among
from leaveout._types import Integers, Table
from leaveout._user_models._fit_params import with_labels_apart
from leaveout._user_models._parts import is_a, parameters_of, parts_of

_WEIGHTS_BY_CLASS = ("class_weight", "class_weights")


def labels_for_models(classes: NDArray[Any], codes: Integers) -> NDArray[Any]:
    """The user's own labels, or if scikit-learn would refuse their type, numbers without gaps."""
    return classes[codes] if _are_plain(classes) else np.unique(codes, return_inverse=True)[1]


def fit_classifier(
    model: Any, X: Table, classes: NDArray[Any], codes: Integers, arguments: dict[str, Any]
) -> NDArray[Any]:
    """Fit a copy that is ours. Returns the labels that it got for the distinct `codes`, in order.

    Those are the user's own, so that settings which name a class keep their meaning. XGBoost takes
    only 0, 1, 2 and so on.
    """
    present, positions = np.unique(codes, return_inverse=True)
    own = classes[present]
    is_coded = not _are_plain(classes) or any(is_a(part, "XGBModel") for part in parts_of(model))
    given = np.arange(len(own)) if is_coded else own
    _rekey_weights(model, classes.tolist(), dict(zip(own.tolist(), given.tolist(), strict=True)))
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


def _rekey_weights(model: Any, classes: list[Any], given: dict[Any, Any]) -> None:
    """Models refuse a weight for a class that their rows lack. A key that is no class stays."""
    absent = set(classes) - given.keys()
    for part in list(parts_of(model)):
        for name, weights in parameters_of(part).items():
            if name in _WEIGHTS_BY_CLASS and isinstance(weights, Mapping):
                kept = {given.get(k, k): weight for k, weight in weights.items() if k not in absent}
                if kept != weights:
                    part.set_params(**{name: kept or None})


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
