"""Class labels of any type as the whole numbers that the engine counts, in the same order."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaveout import _core
from leaveout._core.levelset import MOST_LABELS
from leaveout._data._labels import (
    check_coding,
    encode_labels,
    is_class_label,
    kind_of_label,
    require_class_labels,
)
from leaveout._data._numpy import is_missing
from leaveout._types import Integers

_LARGEST = 2**62


def _refuse(predictions: NDArray[Any], bad: NDArray[np.bool_]) -> None:
    if bad.any():
        row, candidate = np.unravel_index(np.argmax(bad), bad.shape)
        value = predictions[row, candidate]
        raise ValueError(
            f"predictions contains {'NaN' if is_missing(value) else value} at row {row}, candidate "
            f"{candidate}; 0-1 loss needs a class label there, and probabilities need log_loss"
        )


class Votes:
    """A rows × candidates matrix of labels. Integers are used as they are, in their own width."""

    def __init__(self, predictions: NDArray[Any]) -> None:
        self._predictions = predictions
        self._dtype = predictions.dtype.newbyteorder("=")
        # The label of each code, or None if the codes are the labels.
        self._labels: NDArray[Any] | None = None
        kind, width = self._dtype.kind, self._dtype.itemsize
        if width > 2 or not predictions.flags.c_contiguous:
            _core.require_memory(2.0 * predictions.nbytes, "reading predictions", "use fewer rows")
        if kind == "f":
            _refuse(predictions, ~np.isfinite(predictions) | (predictions != np.floor(predictions)))
        if kind in "biuf" and (width <= 2 or predictions.size == 0 or _is_narrow(predictions)):
            dtype = self._dtype if kind in "bi" or width == 1 else np.dtype(np.int64)
            codes = np.require(predictions, dtype, ["C", "A", "E"])
            self.codes = codes.view(np.uint8) if kind == "b" else codes
            return
        values = predictions.ravel().tolist()
        distinct = set(values)
        if not all(map(is_class_label, distinct)):
            _refuse(predictions, ~np.vectorize(is_class_label)(predictions))
        try:
            labels = sorted(distinct)
        except TypeError:
            message = "predictions mixes labels of different types; convert them to one"
            raise ValueError(message) from None
        self._labels = np.array(labels, dtype=self._dtype)
        code_of = {label: code for code, label in enumerate(labels)}
        codes = np.fromiter(map(code_of.__getitem__, values), np.int32, len(values))
        self.codes = codes.reshape(predictions.shape)

    def encode(self, y: ArrayLike) -> Integers:
        """The code of each label. One that no candidate predicts gets a code that none has."""
        classes, positions = class_labels(y)
        labels = [0] if self._labels is None else self._labels.tolist()
        known = classes.tolist()
        if known and labels and kind_of_label(known[0]) != kind_of_label(labels[0]):
            raise ValueError(
                f"y holds {kind_of_label(known[0])}, such as {known[0]!r}, but predictions holds "
                f"{kind_of_label(labels[0])}; convert them to one type"
            )
        if len(positions) == len(self._predictions):
            check_coding("predictions", self._predictions, classes[positions])
        if self._labels is None:
            codes = [min(max(int(label), -_LARGEST), _LARGEST) for label in known]
        else:
            code_of = {label: code for code, label in enumerate(labels)}
            codes = [code_of.get(label, -1) for label in known]
        return np.array(codes, dtype=np.int64)[positions]

    def decode(self, codes: Integers) -> NDArray[Any]:
        return codes.astype(self._dtype) if self._labels is None else self._labels[codes]


def _is_narrow(predictions: NDArray[Any]) -> bool:
    low, high = int(predictions.min()), int(predictions.max())
    return high - low < MOST_LABELS and max(-low, high) < _LARGEST


def class_labels(y: ArrayLike, *, warn: bool = False) -> tuple[NDArray[Any], Integers]:
    """As `encode_labels`, but a regression target is refused."""
    classes, positions = encode_labels("y", y, warn=warn)
    require_class_labels(classes, positions)
    return classes, positions


def two_classes(y: ArrayLike, user: str) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """Both classes in order, and each row's as 0 or 1."""
    classes, positions = class_labels(y, warn=True)
    if len(classes) != 2:
        found = "1 class" if len(classes) == 1 else f"{len(classes)} classes"
        raise ValueError(
            f"Only binary classification is supported by {user}, but y has {found}; pass rows of "
            "exactly 2 classes"
        )
    return classes, positions.astype(np.uint8)
