"""Level-set aggregation against NumPy and scikit-learn."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from bench.speed.cases import Footprint, Job, Race, Scaling
from leaveout import LevelSetClassifier, LevelSetLogistic, mlsa
from leaveout._types import Floats, Integers


def sort_each_row(votes: NDArray[np.int8], y: NDArray[np.int8]) -> NDArray[np.bool_]:
    """Binary MLSA. The vote rides in the key's lowest bit, so that a plain sort is enough."""
    wrong = votes != y[:, None]
    totals = wrong.sum(axis=0, dtype=np.int32)
    steps = np.arange(1, math.ceil(12 * math.log(votes.shape[1])) + 1, dtype=np.int32)
    winners = np.empty(len(y), dtype=bool)
    for first in range(0, len(y), 32):
        block = slice(first, first + 32)
        keys = (totals - wrong[block]) * 2 + votes[block]
        keys.sort(axis=1)
        sizes = np.array([row.searchsorted(row[0] // 2 * 2 + 2 * steps + 2) for row in keys])
        ones = np.take_along_axis((keys & 1).cumsum(axis=1, dtype=np.int32), sizes - 1, axis=1)
        winners[block] = 2 * (2 * ones > sizes).sum(axis=1) > len(steps)
    return winners


def votes(_: Path | None) -> Job:
    # Voters of one skill keep the most candidates in the level sets, which is our slowest case.
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 5000, dtype=np.int8)
    matrix = (random.integers(0, 100, (5000, 5000), dtype=np.int8) < 49) ^ y[:, None]
    return Job(
        [matrix],
        lambda n_jobs: mlsa(matrix, y, loss="zero_one", n_jobs=n_jobs).loo_predictions,
        {"NumPy, one sort per row": partial(sort_each_row, matrix, y)},
        lambda predicted: f"error {np.mean(predicted != y):.4f}",
    )


def labelled(rows: int, columns: int, signal: float) -> tuple[Floats, Integers]:
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    return X, (signal * X[:, :3].sum(axis=1) + random.normal(size=rows) > 0).astype(np.int64)


def stumps(_: Path | None = None, rows: int = 100_000, columns: int = 50, signal: float = 1) -> Job:
    X, y = labelled(rows, columns, signal)
    narrow = np.asfortranarray(X, dtype=np.float32)
    return Job(
        [X, y],
        lambda n_jobs: LevelSetClassifier(n_jobs=n_jobs).fit(X, y),
        {"a depth-1 tree": lambda: DecisionTreeClassifier(max_depth=1).fit(narrow, y)},
    )


def refit_without_each_row(X: Floats, y: Integers, **options: Any) -> Floats:
    model = LogisticRegression(**options)
    ones = np.empty(len(y))
    for i in range(len(y)):
        model.fit(np.delete(X, i, axis=0), np.delete(y, i))
        ones[i] = 1 / (1 + np.exp(-X[i] @ model.coef_[0] - model.intercept_[0]))
    return ones


def logistic(_: Path | None) -> Job:
    X, y = load_breast_cancer(return_X_y=True)
    refit = partial(refit_without_each_row, scale(X), y)
    return Job(
        [X, y],
        lambda n_jobs: LevelSetLogistic(n_jobs=n_jobs).fit(X, y).loo_probabilities_[:, 1],
        {
            "n refits, warm lbfgs": partial(refit, warm_start=True),
            "n refits, warm Newton": partial(refit, solver="newton-cholesky", warm_start=True),
            "n refits, liblinear": partial(refit, solver="liblinear"),
        },
        lambda ones: f"log loss {-np.mean(np.log(np.where(y == 1, ones, 1 - ones))):.4f}",
    )


def regression(rows: int) -> Job:
    predictions, y = labelled(rows, 20, 0)
    return Job(
        [predictions], lambda n_jobs: mlsa(predictions, y, loss="squared_error", n_jobs=n_jobs)
    )


CASES = [
    Race("MLSA, 5,000 × 5,000 int8 votes", 1 / 20, votes),
    Race("MLSA, stumps on 100,000 × 50", 3, stumps),
    Race("MLSA, stumps on 100,000 × 50, random labels", 3, partial(stumps, signal=0)),
    Race("MLSA, logistic on breast cancer", 1, logistic),
    Footprint("MLSA, stumps on 100,000 × 50", 1, stumps),
    Footprint("MLSA, stumps on 100,000 × 50, random labels", 1, partial(stumps, signal=0)),
    Scaling("MLSA, stumps on 10 columns", lambda rows: stumps(rows=rows, columns=10)),
    Scaling("MLSA, squared error, 20 candidates", regression),
]
