"""Native ROVE against one ordinary fit, and what `rove` adds to the user's own functions."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression

from bench.speed.cases import Footprint, Job, Race, Scaling
from leaveout import ROVERegressor, rove
from leaveout._types import Floats

Rows = tuple[Floats, Floats]


def heavy_tailed(rows: int) -> Rows:
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 10))
    return X, X.sum(axis=1) + random.pareto(1.5, rows) - random.pareto(1.5, rows)


def native(rows: int = 1_000_000) -> Job:
    X, y = heavy_tailed(rows)
    return Job(
        [X, y],
        lambda n_jobs: ROVERegressor(n_jobs=n_jobs).fit(X, y),
        {"one LinearRegression.fit": lambda: LinearRegression().fit(X, y)},
    )


def overhead(
    learn: Callable[[Rows], Any], predict: Callable[[Any, Floats], Floats], _: Path | None
) -> Job:
    """Both columns use one worker.

    The peer replays the calls on ready-made subsamples. The share in brackets is
    timed around the calls within our own last run.
    """
    data = heavy_tailed(100_000)
    calls: list[Callable[[], object]] = []

    def loss(model: Any, rows: Rows) -> Floats:
        return (rows[1] - predict(model, rows[0])) ** 2

    def record(function: Callable[..., Any], *arguments: Any) -> Any:
        calls.append(partial(function, *arguments))
        return function(*arguments)

    def ours(_: int) -> str:
        inside = 0.0

        def timed(function: Callable[..., Any], *arguments: Any) -> Any:
            nonlocal inside
            start = time.perf_counter()
            answer = function(*arguments)
            inside += time.perf_counter() - start
            return answer

        start = time.perf_counter()
        rove(partial(timed, learn), partial(timed, loss), data)
        return f"{(time.perf_counter() - start) / inside - 1:.1%} more than inside them"

    def replay() -> str:
        for call in calls:
            call()
        return f"{len(calls)} calls"

    rove(partial(record, learn), partial(record, loss), data)
    return Job(data, ours, {"the user's functions alone": replay}, str)


def lstsq(rows: Rows) -> Any:
    return np.linalg.lstsq(rows[0], rows[1], rcond=None)[0]


CASES = [
    Race("native ROVE, 1,000,000 × 10", 1, lambda _: native()),
    Race(
        "rove around LinearRegression, 100,000 × 10",
        1.15,
        partial(overhead, lambda rows: LinearRegression().fit(*rows), LinearRegression.predict),
    ),
    Race(
        "rove around numpy.linalg.lstsq, 100,000 × 10",
        1.15,
        partial(overhead, lstsq, lambda w, X: X @ w),
    ),
    Footprint("native ROVE, 1,000,000 × 10", 1, native),
    Scaling("native ROVE, 10 columns", native),
]
