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
    steps = np.arange(1, math.ceil(1.5 * math.log(votes.shape[1])) + 1, dtype=np.int32)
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


def bin_each_row(predictions: Floats, y: Floats) -> Floats:
    """MLSA over mixtures. A Gram matrix gives their losses, and those far behind are dropped."""
    rows, candidates = predictions.shape
    pairs = np.repeat(np.triu_indices(candidates, 1), 3, axis=1)
    first, second = np.hstack([np.tile(np.arange(candidates), (2, 1)), pairs])
    share = np.r_[np.zeros(candidates), np.resize([0.25, 0.5, 0.75], pairs.shape[1])]
    errors = predictions - y[:, None]
    gram = errors.T @ errors
    totals = (1 - share) ** 2 * gram[first, first] + share**2 * gram[second, second]
    totals += 2 * share * (1 - share) * gram[first, second]
    steps = math.ceil(3 * math.log(candidates))
    kept = totals <= totals.min() * (1 + 2 * steps / (rows - 1)) + np.max(errors**2)
    first, second, share, totals = first[kept], second[kept], share[kept], totals[kept]
    medians = np.empty(rows)
    for i, row in enumerate(errors):
        mixed = row[first] * (1 - share) + row[second] * share
        others = totals - mixed**2
        least = others.min()
        shells = (
            np.ceil((others - least) * ((rows - 1) / (2 * least))).clip(1, steps + 1).astype(int)
        )
        sums, sizes = (np.bincount(shells, w, steps + 2)[1:-1].cumsum() for w in (mixed, None))
        medians[i] = np.sort(sums / sizes)[(steps - 1) // 2]
    return y + medians


def mixtures(_: Path | None) -> Job:
    # As with votes, candidates of one skill are our slowest case.
    random = np.random.default_rng(0)
    predictions, y = random.normal(size=(1000, 100)), random.normal(size=1000)
    return Job(
        [predictions],
        lambda n_jobs: mlsa(predictions, y, loss="squared_error", n_jobs=n_jobs).loo_predictions,
        {"NumPy, Gram matrix and shells": partial(bin_each_row, predictions, y)},
        lambda predicted: f"error {np.mean((predicted - y) ** 2):.4f}",
    )


def regression(rows: int, mixed: bool = False) -> Job:
    # The default would mix at the smaller size only, and so hide the growth.
    predictions, y = labelled(rows, 20, 0)
    return Job(
        [predictions],
        lambda n_jobs: mlsa(predictions, y, loss="squared_error", mixtures=mixed, n_jobs=n_jobs),
    )


CASES = [
    Race("MLSA, 5,000 × 5,000 int8 votes", 1 / 20, votes),
    Race("MLSA, stumps on 100,000 × 50", 3, stumps),
    Race("MLSA, stumps on 100,000 × 50, random labels", 3, partial(stumps, signal=0)),
    Race("MLSA, mixtures of 100 candidates on 1,000 rows", 1, mixtures),
    Race("MLSA, logistic on breast cancer", 1, logistic),
    Footprint("MLSA, stumps on 100,000 × 50", 1, stumps),
    Footprint("MLSA, stumps on 100,000 × 50, random labels", 1, partial(stumps, signal=0)),
    Scaling("MLSA, stumps on 10 columns", lambda rows: stumps(rows=rows, columns=10)),
    Scaling("MLSA, squared error, 20 candidates", regression),
    Scaling("MLSA, mixtures of 20 candidates", partial(regression, mixed=True), 20_000),
]
