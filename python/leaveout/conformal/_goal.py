"""Which rows a selector wants: those above a threshold, or those of one class."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaveout._data._arrays import as_vector, reads_as_number
from leaveout._data._labels import encode_labels
from leaveout._data._numpy import as_column
from leaveout._data._rows import require_same_rows
from leaveout._guarantee import Guarantee, warn
from leaveout._options import check_real
from leaveout._saving import Saved
from leaveout._types import Booleans, Floats, Table
from leaveout.conformal._models._base import read_labels
from leaveout.conformal._threshold_column import with_threshold_column

THRESHOLD_IS_DATA = (
    "each row's threshold is drawn with the row, in the same way for training and test rows"
)


@dataclass(frozen=True)
class Goal(Saved):
    """One of a threshold, a label and `per_row`. A selector of format version 1 kept none."""

    threshold: float | None
    label: Any
    per_row: bool = False
    # Whether a threshold per row becomes a column of X.
    is_column: bool = False

    @classmethod
    def choose(
        cls, y: ArrayLike, fixed: Any, given: Any, pos_label: Any, is_column: bool
    ) -> "Goal":
        """From the constructor's threshold, that of `fit`, and `pos_label`."""
        if np.ndim(np.asarray(fixed, object)) == 1:
            raise ValueError(
                f"threshold={fixed!r} has one value per row; pass those to fit instead"
            )
        threshold = check_real("threshold", fixed)
        if given is not None and threshold != 0:
            raise ValueError(
                f"fit has a threshold, and so has the selector ({threshold:g}); give one"
            )
        if pos_label is not None:
            if given is not None or threshold != 0:
                raise ValueError(f"pos_label={pos_label!r} was given with a threshold; give one")
            return cls(None, _find_class(encode_labels("y", y)[0], pos_label))
        if _is_text(column := as_column("y", y)):
            return cls(None, _guess_class(column, threshold != 0 or given is not None))
        if given is None:
            return cls(threshold, None)
        if np.isscalar(given):
            return cls(check_real("threshold", given), None)
        return cls(None, None, per_row=True, is_column=is_column)

    @property
    def text(self) -> str:
        if self.label is not None:
            return f"y = {self.label!r}"
        if self.threshold is not None:
            return f"y > {self.threshold:.15g}"
        return "y > the row's threshold" if self.per_row else ""

    def thresholds(self, given: Any, rows: int) -> Floats | None:
        """Those of these rows, where each has its own."""
        if not self.per_row:
            if given is None or (np.isscalar(given) and given == self.threshold):
                return None
            raise ValueError(
                "threshold differs from what the selector was fitted for; fit it again with this "
                "threshold, or with one per row"
            )
        if given is None or np.isscalar(given):
            raise ValueError(
                f"threshold={given!r}, but fit had one per row; pass each new row's too"
            )
        values = as_vector("threshold", given)
        require_same_rows("threshold", len(values), "X", rows)
        return values

    def read(self, y: ArrayLike, thresholds: Floats | None, rows: int) -> tuple[Floats, Booleans]:
        """The outcomes as numbers, and which of them are wanted."""
        column = as_column("y", y, warn=True)
        require_same_rows("y", len(column), "X", rows)
        if self.label is not None:
            classes, codes = encode_labels("y", column)
            wanted = codes == _names(classes).index(self.label)
            outcomes = wanted.astype(np.float64)
        else:
            outcomes = read_labels(column, rows)
            limits: Any = thresholds if self.per_row else self.threshold
            # In y's type, as the user's own y > threshold is: float32(0.1) widens to above 0.1.
            with np.errstate(over="ignore"):
                wanted = (column if column.dtype.kind == "f" else outcomes) > limits
        if wanted.all() and self.threshold is not None:
            warn(
                f"every training y exceeds threshold={self.threshold:g}, so every row will look "
                f"wanted; y runs from {outcomes.min():g} to {outcomes.max():g}, so set threshold "
                "inside that"
            )
        elif wanted.all():
            warn(f"every training row has {self.text}, so every row will look wanted; add others")
        return outcomes, wanted

    @contextmanager
    def shown_in(self, X: Table, thresholds: Floats | None) -> Iterator[Table]:
        """The table that the model gets."""
        if thresholds is None or not self.is_column:
            yield X
            return
        table = with_threshold_column(X, thresholds)
        try:
            yield table
        except Exception as error:
            error.add_note("The model gets each row's threshold as one more, last column of X.")
            raise

    def named_in(self, guarantee: Guarantee, assumptions: tuple[str, ...]) -> Guarantee:
        assumptions += (THRESHOLD_IS_DATA,) if self.per_row else ()
        return replace(
            guarantee,
            statement=f"{guarantee.statement}; a pick is right if {self.text}",
            assumptions=tuple(dict.fromkeys(guarantee.assumptions + assumptions)),
        )


def _is_text(column: NDArray[Any]) -> bool:
    return column.dtype.kind in "OSTU" and any(isinstance(value, str | bytes) for value in column)


def _names(classes: NDArray[Any]) -> list[Any]:
    """As plain Python values, except for times, which would turn into numbers."""
    return list(classes) if classes.dtype.kind in "Mm" else classes.tolist()


def _find_class(classes: NDArray[Any], label: Any) -> Any:
    names = _names(classes)
    for name in names if np.ndim(np.asarray(label, object)) == 0 else []:
        if (name == label) is True or (name == label) is np.True_:
            return name
    shown = ", ".join(map(repr, names[:10])) + ", ..." * (len(names) > 10)
    raise ValueError(f"pos_label={label!r} is not among the labels of y; pass one of {shown}")


def _guess_class(column: NDArray[Any], has_threshold: bool) -> Any:
    names = _names(encode_labels("y", column)[0])
    if len(names) != 2 or has_threshold:
        if all(map(reads_as_number, names)):
            raise ValueError(
                f"y holds numbers saved as text, such as {names[-1]!r}; convert it to numbers, or "
                "name the wanted class with pos_label"
            )
        raise ValueError(
            f"y is text with {len(names)} classes{' and there is a threshold' * has_threshold}; "
            f"name the wanted class alone, such as pos_label={names[-1]!r}"
        )
    warn(
        f"y is text, so the rows wanted are those of {names[1]!r}, which merely sorts after "
        f"{names[0]!r}; set pos_label to the class that you want"
    )
    return names[1]
