"""The scores, labels and loss that `control_risk` is given, in the forms that the engine takes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._data._arrays import as_vector, to_floats
from leaveout._data._labels import encode_labels, is_class_label
from leaveout._data._numpy import is_missing, to_numpy
from leaveout._data._rows import require_same_rows
from leaveout._guarantee import warn
from leaveout._types import Booleans, Floats, Table

Loss = Callable[[NDArray[Any], Booleans], Any]


def read_scores(scores: Table) -> Floats:
    """Rows by labels."""
    array = to_numpy("scores", scores)
    if array.ndim not in (1, 2):
        raise ValueError(
            f"scores has shape {array.shape}; give one score for each row, or a column for each "
            "label. Of a list of predict_proba arrays, stack each one's last column"
        )
    return to_floats("scores", array[:, None] if array.ndim == 1 else array)


def read_truth(y: Table, scores: Floats, pos_label: Any) -> Booleans:
    """Whether each row has each label, in the shape of `scores`."""
    labels = _with_rows_of(y, scores)
    rows, columns = scores.shape
    if labels.size != scores.size or labels.ndim > 2:
        remedy = (
            "pass the positive class's scores alone, such as predict_proba(X)[:, 1], or give y a "
            "0/1 column for each label"
        )
        raise ValueError(f"scores has {columns} columns but y has shape {labels.shape}; {remedy}")
    _require_present(labels.reshape(rows, columns))
    classes, codes = encode_labels("y", labels.ravel())
    return (codes == _positive_position(classes.tolist(), pos_label)).reshape(scores.shape)


def loss_of_flags(
    loss: Loss, y: Table, scores: Floats, pos_label: Any
) -> Callable[[NDArray[np.uint8]], Floats]:
    """A loss may read any y, such as amounts. One column of y or of flags reaches it flat."""
    labels = _with_rows_of(y, scores)
    _require_present(labels.reshape(len(labels), -1))
    if pos_label is not None:
        labels = read_truth(labels, scores, pos_label)
    labels = _flat_if_one_column(labels)

    def ask(flagged: NDArray[np.uint8]) -> Floats:
        answer = loss(labels.copy(), _flat_if_one_column(flagged.view(np.bool_)))
        if answer is None or np.isscalar(answer):
            raise ValueError(
                f"metric returned {answer!r}; it must return one loss for each row, not their mean"
            )
        return as_vector("the loss", answer, finite=False)

    return ask


def _flat_if_one_column(array: NDArray[Any]) -> NDArray[Any]:
    return array[:, 0] if array.shape[1:] == (1,) else array


def _with_rows_of(y: Table, scores: Floats) -> NDArray[Any]:
    labels = to_numpy("y", y)
    if labels.ndim == 0 or labels.size == 0:
        raise ValueError(f"y={y!r} holds no rows; give the true labels of the scored rows")
    require_same_rows("y", len(labels), "scores", len(scores))
    return labels


def _require_present(labels: NDArray[Any]) -> None:
    is_object = labels.dtype == object
    missing = np.vectorize(is_missing, otypes=[bool])(labels) if is_object else labels != labels
    if missing.any():
        row = np.argmax(missing.any(axis=1))
        raise ValueError(f"y contains NaN at row {row}; give every row a label")


def _positive_position(classes: list[Any], pos_label: Any) -> int:
    """Its place among the classes, or −1 if no row is positive."""
    if continuous := [label for label in classes if not is_class_label(label)]:
        raise ValueError(
            f"y is continuous, with values such as {continuous[0]!r}; recall and precision need "
            "classes, such as y > 100. For intervals around a number, use ConformalRegressor"
        )
    if pos_label is not None:
        if len(classes) == 1 and np.isscalar(pos_label) and pos_label not in classes:
            return -1
        if not np.isscalar(pos_label) or pos_label not in classes:
            raise ValueError(f"pos_label={pos_label!r} is not in y; pick one of {classes[:10]}")
        return classes.index(pos_label)
    if classes in ([0], [-1], [1]):
        if classes == [1] and classes[0] is not True:
            warn("y holds only 1, which is taken for the positive label; set pos_label to choose")
        return 0 if classes == [1] else -1
    if len(classes) != 2:
        raise ValueError(f"y holds the labels {classes[:10]}; name the positive one as pos_label")
    if isinstance(classes[1], str):
        warn(f"{classes[1]!r} is taken for the positive label of y; set pos_label to choose")
    return 1
