"""An estimator's record of the columns that it was fitted on."""

import sys
from types import FrameType
from typing import Any

import numpy as np

from leaveout import _core
from leaveout._data._arrays import require_2d
from leaveout._data._frames import (
    has_columns,
    is_arrow_frame,
    is_pandas_frame,
    is_polars_frame,
    names_of,
    refuse_lazy,
)
from leaveout._data._numpy import is_missing, to_numpy
from leaveout._data._rows import count_rows
from leaveout._data._unseen import count_categories, doubt_unseen
from leaveout._types import Table


def column_names(X: Table) -> list[Any] | None:
    if isinstance(X, np.ndarray):
        return None
    if is_arrow_frame(X) or is_polars_frame(X):  # Their names can only be text.
        return names_of(X)
    if not has_columns(X):
        return None
    names = names_of(X)
    # pandas keeps these two answers with the names.
    if is_pandas_frame(X) and X.columns.inferred_type == "string" and not X.columns.hasnans:
        return names
    return names if set(map(type, names)) <= {str} else [_comparable(name) for name in names]


def _comparable(name: Any) -> Any:
    """A pivot can name a column NaN, which would differ from itself."""
    if isinstance(name, tuple):
        return tuple(map(_comparable, name))
    return None if is_missing(name) else name


def _may_hold_text(X: Table) -> bool:
    if isinstance(X, np.ndarray):
        return X.dtype.kind in "OUST"
    return isinstance(X, list | tuple) or has_columns(X)


def _called_by_user(estimator: Any) -> bool:
    """Whether the call came into the package through this estimator.

    One that works inside another is fitted on parts of the rows, many times over, and the outer one
    speaks for it. The stack tells, even in a worker or through a user's pipeline.
    """
    frame: FrameType | None = sys._getframe()
    entry = sys._getframe()
    while frame is not None:
        if frame.f_globals.get("__name__", "").startswith("leaveout."):
            entry = frame
        frame = frame.f_back
    return type(entry.f_locals.get("self")) is type(estimator)


def _shape(X: Table) -> tuple[int, ...]:
    refuse_lazy("X", X)
    return tuple(X.shape) if hasattr(X, "shape") else to_numpy("X", X).shape


def record_columns(estimator: Any, X: Table, *, any_shape: bool = False) -> int:
    """At fit: set `n_features_in_` and `feature_names_in_`, and return the number of rows.

    `any_shape` admits data that only a user's model reads, such as a list of documents.
    """
    rows, shape = count_rows("X", X), _shape(X)
    if rows == 0:
        raise ValueError(f"X has 0 samples (shape={shape}); at least 1 training row is required")
    if any_shape and len(shape) != 2:
        return rows
    require_2d("X", shape)
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    estimator.n_features_in_ = shape[1]
    names = estimator._column_names_ = column_names(X)
    if names is not None and all(isinstance(name, str) for name in names):
        estimator.feature_names_in_ = np.array(names, dtype=object)
    if _may_hold_text(X) and _called_by_user(estimator) and (counted := count_categories(X)):
        estimator._category_counts_ = counted
    return rows


def check_columns(estimator: Any, X: Table) -> int:
    """At prediction: require the columns seen at fit, and return the number of rows."""
    if not hasattr(estimator, "n_features_in_"):
        return count_rows("X", X)
    shape = _shape(X)
    require_2d("X", shape)
    fitted, given = estimator._column_names_, column_names(X)
    if fitted is not None and given is not None and not _are_same(fitted, given):
        raise ValueError(_describe_mismatch(fitted, given))
    if shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input"
        )
    # Models of the first saved format, and those that C++ saved, have no counts.
    counted = getattr(estimator, "_category_counts_", None)
    if counted and _may_hold_text(X) and _called_by_user(estimator):
        doubt_unseen(counted, X)
    return shape[0]


def _are_same(fitted: list[Any], given: list[Any]) -> bool:
    return _core.are_same_texts(fitted, given) or fitted == given


def _describe_mismatch(fitted: list[Any], given: list[Any]) -> str:
    # The headings are those that scikit-learn's own checks look for.
    def listed(heading: str, names: list[Any]) -> str:
        return heading + "\n" + "".join(f"- {name}\n" for name in names[:10]) if names else ""

    unseen = sorted(set(given) - set(fitted), key=str)
    absent = sorted(set(fitted) - set(given), key=str)
    moved = [name for name, expected in zip(given, fitted, strict=False) if name != expected]
    details = listed("Feature names unseen at fit time:", unseen) + listed(
        "Feature names seen at fit time, yet now missing:", absent
    ) or listed("Feature names must be in the same order as they were in fit.", moved or given)
    return "The feature names should match those that were passed during fit.\n" + details


def require_same_order(
    names: list[Any] | None, name: str, given: list[Any] | None, what: str = "columns"
) -> None:
    """They pair by position, so the same names in another order are surely a mistake."""
    if names is not None and given is not None and names != given and set(names) == set(given):
        raise ValueError(f"{name} has the {what} {given[:10]}; put them in the order {names[:10]}")
