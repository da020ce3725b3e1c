"""Native ROVE against one ordinary fit, and what `rove` adds to the user's own functions."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression

from bench.speed.cases import Footprint, Job, Overhead, Race, Scaling
from leaveout import ROVERegressor, rove
from leaveout._types import Floats

Rows = tuple[Floats, Floats]


def heavy_tailed(rows: int) -> Rows:
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 10))
    return X, X.sum(axis=1) + random.pareto(1.5, rows) - random.pareto(1.5, rows)


def native(rows: int = 1_000_000, refit: bool = True) -> Job:
    X, y = heavy_tailed(rows)
    return Job(
        [X, y],
        lambda n_jobs: ROVERegressor(refit=refit, n_jobs=n_jobs).fit(X, y),
        {"one LinearRegression.fit": lambda: LinearRegression().fit(X, y)},
    )


def overhead(
    learn: Callable[[Rows], Any], predict: Callable[[Any, Floats], Floats]
) -> Callable[[], float]:
    data = heavy_tailed(100_000)

    def loss(model: Any, rows: Rows) -> Floats:
        return (rows[1] - predict(model, rows[0])) ** 2

    def run() -> float:
        inside = 0.0

        def timed(function: Callable[..., Any], *arguments: Any) -> Any:
            nonlocal inside
            start = time.perf_counter()
            answer = function(*arguments)
            inside += time.perf_counter() - start
            return answer

        start = time.perf_counter()
        rove(partial(timed, learn), partial(timed, loss), data)
        return (time.perf_counter() - start) / inside - 1

    return run


def lstsq(rows: Rows) -> Any:
    return np.linalg.lstsq(rows[0], rows[1], rcond=None)[0]


CASES = [
    Race("native ROVE, 1,000,000 × 10", 0.7, lambda _: native()),
    Race("native ROVE without the refit, 1,000,000 × 10", 0.3, lambda _: native(refit=False)),
    Overhead(
        "rove around LinearRegression, 100,000 × 10",
        0.15,
        partial(overhead, lambda rows: LinearRegression().fit(*rows), LinearRegression.predict),
    ),
    Overhead(
        "rove around numpy.linalg.lstsq, 100,000 × 10",
        0.15,
        partial(overhead, lstsq, lambda w, X: X @ w),
    ),
    Footprint("native ROVE, 1,000,000 × 10", 1, native),
    Scaling("native ROVE, 10 columns", native),
]
