"""The refit around a user's regressor: the engine chooses the rows, and Python fits them."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from leaveout._core import voting as core
from leaveout._data._encoding import Encoder
from leaveout._running import engine
from leaveout._types import Floats, Integers, Table
from leaveout.voting._data import Data

# A warning names only a few columns, so no more of a sparse matrix need be made dense.
_MOST_SPARSE_COLUMNS = 8


def refit_model(
    winner: Any,
    winner_size: int,
    learn: Callable[[Any], Any],
    residuals: Callable[[Any, Any], Floats],
    X: Table,
    y: Floats,
    cut: float,
    verbose: bool | int,
) -> tuple[Any, dict[str, Any]]:
    """The last fit, and the engine's report. `learn` and `residuals` take rows as (X, y)."""
    data, model = Data((X, y)), winner
    all_rows = data.lend(np.arange(len(y)))

    def fit(kept: Integers) -> None:
        nonlocal model
        model = learn(data.take_rows(kept))

    with engine(1, verbose) as execution:
        try:
            report = core.run_refit(
                y, winner_size, lambda: residuals(model, all_rows()), fit, {"cut": cut}, execution
            )
        except Exception as error:
            error.add_note("while refitting without the wild rows; refit=False skips that")
            raise
    if len(report["dropped_rows"]) and (warning := _lost_category(X, report["dropped_rows"])):
        report["warnings"].append(warning)
    return model, report


def names_for_warnings(encoder: Encoder) -> list[str]:
    """The engine takes only valid Unicode, which text read in the wrong encoding may not be."""
    return [name.encode(errors="backslashreplace").decode() for name in encoder.output_names]


def _lost_category(X: Table, dropped: Integers) -> str | None:
    if sparse.issparse(X):
        columns, names = _suspect_columns(sparse.csr_array(X), dropped)
        return core.lost_category_warning(columns, dropped, names)
    # The user's model may read what the engine cannot, such as documents or images.
    with suppress(TypeError, ValueError), warnings.catch_warnings(action="ignore"):
        encoder = Encoder(X, skip_unreadable=True)
        columns = encoder.transform(X, allow_nan=True)
        return core.lost_category_warning(columns, dropped, names_for_warnings(encoder))
    return None


def _suspect_columns(X: sparse.csr_array, dropped: Integers) -> tuple[Floats, list[str]]:
    """Some of the columns that have most of their entries in the dropped rows, and their names."""
    filled = X != 0
    suspects = np.flatnonzero(2 * filled[dropped].sum(axis=0) > filled.sum(axis=0))
    suspects = suspects[:_MOST_SPARSE_COLUMNS]
    return np.ascontiguousarray(X[:, suspects].toarray(), float), [str(k) for k in suspects]
