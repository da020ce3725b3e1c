"""Intervals from one Huber fit."""

import functools
from pathlib import Path

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import HuberRegressor

from bench.speed.cases import Job, Race, Scaling
from leaveout import ConformalRegressor, StableHuber
from leaveout._types import Floats


def _sample(rows: int, cols: int) -> tuple[Floats, Floats, Floats]:
    """Training rows with heavy-tailed noise, and as many test rows."""
    rng = np.random.default_rng(0)
    X, X_test = rng.normal(size=(2, rows, cols))
    return X, X @ rng.normal(size=cols) + rng.standard_t(3, rows), X_test


def _intervals(
    huber: StableHuber, X: Floats, y: Floats, X_test: Floats, method: str, n_jobs: int | None
) -> Floats:
    model = ConformalRegressor(huber, method=method, n_jobs=n_jobs)
    return model.fit(X, y).predict_interval(X_test)


def _job(rows: int, cols: int = 10, method: str = "auto") -> Job:
    inputs = _sample(rows, cols)
    return Job(inputs, functools.partial(_intervals, StableHuber(), *inputs, method))


def against_a_plain_fit(_: Path | None) -> Job:
    job = _job(100_000, 50, "loo")
    # Two Gram matrices, and three triangular products for each row.
    job.operations = 5 * 100_000 * 51**2
    job.peers = {"HuberRegressor.fit": lambda: HuberRegressor().fit(*job.inputs[:2])}
    return job


def _against_replace_one(huber: StableHuber, X: Floats, y: Floats, X_test: Floats) -> Job:
    inputs = (X, y, X_test)
    run = functools.partial(_intervals, huber, *inputs)
    return Job(
        inputs,
        functools.partial(run, "loo"),
        {f"replace_one on {k}": functools.partial(run, "replace_one", k) for k in (1, 2)},
        lambda ends: f"width {np.diff(ends).mean():.1f}",
    )


def fixed_race(_: Path | None) -> Job:
    X, y = load_diabetes(return_X_y=True)
    return _against_replace_one(StableHuber(0.01, epsilon=70.0), X[100:], y[100:], X[:100])


def tuned_race(_: Path | None) -> Job:
    """Tuning adds the same time to both sides."""
    X, y, X_test = _sample(5000, 20)
    return _against_replace_one(StableHuber(), X, y, X_test[:100])


CASES = [
    Race("Huber, 100,000 × 50: tune, fit and 100,000 intervals", 1 / 8, against_a_plain_fit),
    Race("Huber, diabetes: fit and 100 intervals", 1 / 30, fixed_race),
    Race("Huber, 5,000 × 20: tune, fit and 100 intervals", 1 / 30, tuned_race),
    Scaling(
        "Huber, 10 columns: tune, fit and as many intervals as rows",
        functools.partial(_job, method="loo"),
    ),
    Scaling(
        "Huber, exact, 10 columns: tune, fit and as many intervals as rows",
        functools.partial(_job, method="exact"),
    ),
]
