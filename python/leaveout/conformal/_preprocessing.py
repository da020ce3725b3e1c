"""A user's preprocessor, fitted only on rows that give no score."""

from typing import Any

from scipy import sparse
from sklearn.frozen import FrozenEstimator

from leaveout import _core
from leaveout._data._arrays import count_rows, require_same_rows, take_rows
from leaveout._options import seeded_clone
from leaveout._types import Integers, Table
from leaveout.conformal._method import Problem


def needs_fitting(preprocessor: Any) -> bool:
    if preprocessor is not None and not hasattr(preprocessor, "transform"):
        raise ValueError(
            f"preprocessor={preprocessor!r} has no transform method; pass a transformer"
        )
    return hasattr(preprocessor, "fit") and not isinstance(preprocessor, FrozenEstimator)


def fit_preprocessor(problem: Problem, rows: Integers) -> Any:
    if not needs_fitting(problem.preprocessor):
        return problem.preprocessor
    if len(rows) == 0:
        raise ValueError(
            f"X has {len(problem.y)} rows, which leaves none to fit the preprocessor on; it takes "
            "20 (in a stratum). Add rows, or pass a FrozenEstimator that was fitted on other data"
        )
    preprocessor = seeded_clone(problem.preprocessor, problem.seed)
    try:
        preprocessor.fit(take_rows(problem.X, rows), problem.y[rows])
    except Exception as error:
        error.add_note(f"The preprocessor is fitted on only {len(rows)} rows, which give no score.")
        raise
    return preprocessor


def preprocess(preprocessor: Any, X: Table) -> Table:
    if preprocessor is None:
        return X
    rows = count_rows("X", X)
    try:
        # Some transformers work in place.
        result = preprocessor.transform(X.copy() if hasattr(X, "copy") else X)
    except ValueError as error:
        error.add_note(
            "The preprocessor was fitted on a part of the rows, so it must accept values that it "
            'has not seen: for an encoder, set handle_unknown="ignore".'
        )
        raise
    require_same_rows("the preprocessor's output", count_rows("X", result), "X", rows)
    return result


def preprocess_dense(preprocessor: Any, X: Table) -> Table:
    """The same for the engine, which needs dense rows where scikit-learn's encoders give sparse."""
    result = preprocess(preprocessor, X)
    if preprocessor is None or not sparse.issparse(result):
        return result
    size = 8.0 * result.shape[0] * result.shape[1]
    _core.require_memory(size, "the preprocessor's output", "make it produce fewer columns")
    return result.toarray()
