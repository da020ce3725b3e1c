"""Which of a learner's answers are the same."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from leaveout._core import voting as core
from leaveout._data._frames import is_frame, is_pandas, is_series
from leaveout.voting._parcel import copy_by_pickle


def fingerprint(answer: Any, key: Callable[[Any], Any] | None) -> Hashable:
    """A hashable value that is equal for answers of equal value, whatever their container."""
    return _by_value(answer if key is None else key(answer))


def _by_value(value: Any) -> Hashable:
    if sparse.issparse(value):
        return value.shape, _by_value(dict(value.todok().items()))
    if is_pandas(value) or is_frame(value) or is_series(value):
        labels = [list(value.columns)] if is_frame(value) else []
        if is_pandas(value) and hasattr(value, "axes"):
            labels = [list(axis) for axis in value.axes]
        if hasattr(value, "__len__"):
            return _by_value([labels, np.asarray(value)])
    if isinstance(value, np.ndarray):
        if value.ndim == 1 and value.dtype.kind in "biuf" and not np.isnan(value).any():
            return tuple(value.tolist())
        return _by_value(value.tolist())
    if isinstance(value, list | tuple):
        return tuple(map(_by_value, value))
    if isinstance(value, set | frozenset):
        return frozenset(map(_by_value, value))
    if isinstance(value, Mapping):
        return Mapping, frozenset((name, _by_value(item)) for name, item in value.items())
    if isinstance(value, float | complex | np.inexact) and value != value:
        raise ValueError("the answer contains NaN, which equals nothing; return None to abstain")
    try:
        hash(value)
    except TypeError as error:
        raise TypeError(
            f"answers of type {type(value).__name__} cannot be compared; pass a function as key "
            "that turns one into a number, text, tuple or array"
        ) from error
    return value


def nominate(
    answers: Sequence[Any], fingerprints: Sequence[Hashable] | None = None
) -> dict[str, Any]:
    """The candidates among the answers. Without fingerprints, every answer is one."""
    first_with_value: dict[Hashable, int] = {}
    first_with_identity: dict[int, int] = {}
    labels = []
    for b, answer in enumerate(answers):
        if answer is None:
            labels.append(core.ABSTAINED)
            continue
        labels.append(first_with_value.setdefault(fingerprints[b], b) if fingerprints else b)
        earlier = first_with_identity.setdefault(id(answer), b)
        if labels[earlier] != labels[b] and (fingerprints or hasattr(answer, "fit")):
            raise ValueError(
                f"learn returned the same {type(answer).__name__} object for subsamples {earlier} "
                f"and {b}, so one fit has overwritten the other; build a new one in each call, as "
                "sklearn.base.clone does, or pass discrete=True if it picks among fixed ones"
            )
    return core.nominate(labels)


def require_portable(fingerprint: Hashable, answer: Any) -> None:
    """Copies of an object that equals only itself would split its votes among the workers."""
    if copy_by_pickle(fingerprint) not in {fingerprint}:
        raise TypeError(
            f"an answer of type {type(answer).__name__} does not equal a copy of itself, so the "
            "votes of several workers cannot be added up; pass a function as key that turns one "
            "into a number, text, tuple or array, or use n_jobs=1"
        )


def require_unchanged(
    answer: Any, key: Callable[[Any], Any] | None, voted_for: Hashable, subsample: int
) -> None:
    if fingerprint(answer, key) not in {voted_for}:
        raise ValueError(
            f"the answer on subsample {subsample} changed after learn returned it, as when a later "
            "call overwrites an array inside it; return a copy"
        )
