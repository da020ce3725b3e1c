"""The default model's fit and 1,000 intervals, against LightGBM's fit and predictions."""

from functools import partial
from pathlib import Path

import numpy as np

from bench.common import load, one_hot
from bench.experts import lightgbm
from bench.speed.cases import Footprint, Job, Race, Scaling
from leaveout import ConformalRegressor
from leaveout._types import Floats

TEST_ROWS = 1000


def job_for(X: Floats, y: Floats) -> Job:
    """The last rows are the test rows. The peer fits on 80% of the others, as in a split."""
    X, X_test, y = X[:-TEST_ROWS], X[-TEST_ROWS:], y[:-TEST_ROWS]
    rows, fitted = len(y), int(0.8 * len(y))

    def ours(n_jobs: int) -> Floats:
        return ConformalRegressor(n_jobs=n_jobs).fit(X, y).predict_interval(X_test)

    def peer(n_jobs: int) -> object:
        return lightgbm(rows, n_jobs=n_jobs).fit(X[:fitted], y[:fitted]).predict(X_test)

    # On large data, one thread is never the peer's best.
    threads = (1, 2) if rows < 10_000 else (2,)
    return Job((X, y, X_test), ours, {f"LightGBM on {k}": partial(peer, k) for k in threads})


def real_job(name: str, rows: int, folder: Path | None) -> Job:
    frame, labels = load(folder, name)
    some = np.random.default_rng(0).permutation(len(labels))[: rows + TEST_ROWS]
    return job_for(one_hot(frame)[some], labels.to_numpy(float)[some])


def friedman_job(rows: int) -> Job:
    rng = np.random.default_rng(0)
    X = rng.random((rows + TEST_ROWS, 10))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:5] @ [10, 5]
    return job_for(X, y + rng.normal(size=len(y)))


TARGETS = {500: 1.0, 1000: 2.0, 2500: 2.0, 2501: 2.0, 4000: 2.0, 10_000: 2.0, 30_000: 1.0}
CASES = [
    *(
        Race(f"default model, {rows:,} rows of {name}", target, partial(real_job, name, rows))
        for name in ("gas_turbine", "protein")
        for rows, target in TARGETS.items()
    ),
    Race("default model, 1,000,000 × 10", 1.0, lambda _: friedman_job(1_000_000)),
    Footprint("default model, 1,000,000 × 10", 4.0, partial(friedman_job, 1_000_000)),
    Scaling("default model, 10 columns", friedman_job),
]
