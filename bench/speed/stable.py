"""Leave-one-out stable intervals."""

import functools
from pathlib import Path

import numpy as np
from sklearn.linear_model import HuberRegressor

from bench.speed.cases import Job, Race, Scaling
from leaveout import ConformalRegressor, StableHuber
from leaveout._types import Floats


def _sample(rows: int, cols: int) -> tuple[Floats, Floats, Floats]:
    """Training rows with heavy-tailed noise, and as many test rows."""
    rng = np.random.default_rng(0)
    X, X_test = rng.normal(size=(2, rows, cols))
    return X, X @ rng.normal(size=cols) + rng.standard_t(3, rows), X_test


def _intervals(X: Floats, y: Floats, X_test: Floats, method: str, n_jobs: int | None) -> Floats:
    model = ConformalRegressor(StableHuber(), method=method, n_jobs=n_jobs)
    return model.fit(X, y).predict_interval(X_test)


def _job(rows: int, cols: int = 10) -> Job:
    inputs = _sample(rows, cols)
    return Job(inputs, functools.partial(_intervals, *inputs, "loo"))


def against_a_plain_fit(_: Path | None) -> Job:
    job = _job(100_000, 50)
    job.peers = {"HuberRegressor.fit": lambda: HuberRegressor().fit(*job.inputs[:2])}
    return job


def against_replace_one(_: Path | None) -> Job:
    X, y, X_test = _sample(5000, 20)
    inputs = (X, y, X_test[:100])
    return Job(
        inputs,
        functools.partial(_intervals, *inputs, "loo"),
        {"replace_one": functools.partial(_intervals, *inputs, "replace_one", None)},
        lambda ends: f"width {np.diff(ends).mean():.3f}",
    )


CASES = [
    Race("Huber, 100,000 × 50: tune, fit and 100,000 intervals", 1 / 3, against_a_plain_fit),
    Race("Huber, 5,000 × 20: tune, fit and 100 intervals", 1 / 30, against_replace_one),
    Scaling("Huber, 10 columns: tune, fit and as many intervals as rows", _job),
]
