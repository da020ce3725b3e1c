"""Class labels of any type, for every family."""

from collections import Counter
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._data._numpy import as_column, is_missing
from leaveout._guarantee import warn
from leaveout._types import Integers


def encode_labels(name: str, data: Any, *, warn: bool = False) -> tuple[NDArray[Any], Integers]:
    """The distinct labels in sorted order, and each row's position among them."""
    labels = as_column(name, data, warn=warn)
    missing = [is_missing(v) for v in labels] if labels.dtype == object else labels != labels
    if np.any(missing):
        raise ValueError(f"{name} contains NaN at row {np.argmax(missing)}; give every row a label")
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"{name} mixes labels of different types; convert them to one") from error
    return _unboxed(classes), codes.astype(np.int64, copy=False)


def positions_among(labels: NDArray[Any], known: NDArray[Any]) -> Integers:
    """Each label's position in `known`, or −1."""
    if labels.dtype.kind == known.dtype.kind and labels.dtype.kind in "Mm":
        # As Python objects, the same time in two units would differ.
        unit = np.promote_types(labels.dtype, known.dtype)
        labels, known = labels.astype(unit), known.astype(unit)
    position = {label: k for k, label in enumerate(known.tolist())}
    return np.array([position.get(label, -1) for label in labels.tolist()], np.int64)


def _unboxed(classes: NDArray[Any]) -> NDArray[Any]:
    """Booleans and numbers in a type of their own, since scikit-learn refuses them as objects."""
    if classes.dtype != object or {kind_of_label(label) for label in classes} != {"numbers"}:
        return classes
    plain = np.array(classes.tolist())
    return plain if plain.tolist() == classes.tolist() else classes


def kind_of_label(label: Any) -> str:
    if isinstance(label, str):
        return "text"
    return "numbers" if isinstance(label, Real | np.bool_) else f"{type(label).__name__} values"


def is_class_label(value: Any) -> bool:
    """Whether it is neither missing nor a score."""
    if isinstance(value, float | np.floating):
        return float(value).is_integer()
    return not (is_missing(value) or isinstance(value, complex))


def check_coding(name: str, predicted: NDArray[Any], y: NDArray[Any]) -> None:
    """Catch two codings of the same classes, such as ±1 against 0/1, on a sample of the cells.

    `predicted` has a row for each label in `y`, and a column for each voter.
    """
    if predicted.size == 0:
        return
    rows = slice(None, None, 1 + len(y) // 2000)
    cells = predicted[rows, :: 1 + predicted.shape[1] // 32]
    theirs = Counter(y[rows].tolist())
    if theirs.keys() <= set(cells[:, 0].tolist()):
        return
    ours = Counter(cells.ravel().tolist())
    shown = f"{name} holds labels such as {list(ours)[:4]} but y holds {list(theirs)[:4]}"
    kinds = set(map(kind_of_label, ours))
    if ours.keys().isdisjoint(theirs) and kinds.isdisjoint(map(kind_of_label, theirs)):
        raise ValueError(f"{shown}; convert them to one type")

    def lacks(table: NDArray[Any], counts: Counter[Any], seen: Counter[Any]) -> bool:
        # A rare label may be absent by chance.
        common = [label for label, times in counts.items() if times >= 10 and label not in seen]
        return any(not np.any(table == label) for label in common[:4])

    if lacks(y, ours, theirs) and lacks(predicted, theirs, ours):
        warn(f"{shown}, and each has a label that the other lacks; are the classes coded alike?")


def require_class_labels(
    classes: NDArray[Any], codes: Integers, remedy: str = "pass class labels"
) -> None:
    """Refuse a regression target, given what `encode_labels` made of it."""
    if classes.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold class labels; convert it")
    for code, label in enumerate(classes.tolist()):
        if not is_class_label(label):
            raise ValueError(
                f"Unknown label type: y is continuous, with {label} at row "
                f"{np.argmax(codes == code)}; {remedy}"
            )
