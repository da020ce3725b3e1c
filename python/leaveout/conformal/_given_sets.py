"""Users' prediction sets, and the labels that they are checked against."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaveout._data._labels import encode_labels, positions_among, require_class_labels
from leaveout._options import check_fractions
from leaveout._types import Booleans, Integers
from leaveout.conformal._groups import group_name


def read_sets(sets: NDArray[Any], confidence_level: Any) -> list[tuple[Booleans, float]]:
    """The sets of each level, with that level."""
    if sets.ndim not in (2, 3) or 0 in sets.shape[1:]:
        raise ValueError(
            f"the sets given as intervals have shape {sets.shape}; it must be (rows, classes), or "
            "(rows, classes, levels)"
        )
    if sets.dtype != bool and not (sets.dtype.kind in "iuf" and np.isin(sets, (0, 1)).all()):
        raise ValueError(
            "classes was given, so these must be sets, but they hold other values than True and "
            "False; pass what predict_set gives, or leave classes out for intervals"
        )
    by_level = np.moveaxis(np.atleast_3d(sets), 2, 0)
    levels = check_fractions("confidence_level", confidence_level)
    if len(levels) != len(by_level):
        raise ValueError(
            f"confidence_level={confidence_level!r} does not match the sets, which have "
            f"{len(by_level)} level(s); pass what you gave to predict_set"
        )
    return [(np.ascontiguousarray(own, bool), c) for own, c in zip(by_level, levels, strict=True)]


def read_set_labels(
    y: ArrayLike, classes: ArrayLike | None, n_columns: int
) -> tuple[list[str], Integers, Integers]:
    """The names of the classes of y, each row's position among them, and its column or −1."""
    labels, codes = encode_labels("y", y)
    require_class_labels(labels, codes, "pass class labels with sets, or numbers as intervals")
    names = [group_name(label, exactly=True) for label in labels]
    if classes is None:
        if len(labels) != n_columns:
            raise ValueError(
                f"the sets have {n_columns} columns but y has {len(labels)} distinct labels; pass "
                "classes=model.classes_ to say which column is which"
            )
        return names, codes, codes
    distinct, positions = encode_labels("classes", classes)
    if not len(positions) == len(distinct) == n_columns:
        raise ValueError(
            f"classes has {len(positions)} labels, {len(distinct)} of them distinct; it needs one "
            f"for each of the {n_columns} columns of the sets"
        )
    columns = positions_among(labels, distinct[positions])
    if len(labels) > 0 and columns.max() < 0:
        raise ValueError(
            f"y holds labels such as {labels[:4].tolist()}, but classes holds "
            f"{distinct[:4].tolist()}; code them alike"
        )
    return names, codes, columns[codes]
