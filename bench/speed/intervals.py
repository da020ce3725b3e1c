"""Exact intervals against MAPIE."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mapie.regression import CrossConformalRegressor, SplitConformalRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

from bench.speed.cases import Footprint, Job, Overhead, Race, Scaling
from leaveout import ConformalRegressor, StableHuber, StableRidge
from leaveout._types import Floats


def linear_data(rows: int, columns: int) -> tuple[Floats, Floats, Floats]:
    rng = np.random.default_rng(0)
    X, X_test = rng.normal(size=(2, rows, columns))
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows), X_test


def ours(estimator: Any, X: Floats, y: Floats, X_test: Floats, n_jobs: int) -> Floats:
    return ConformalRegressor(estimator, n_jobs=n_jobs).fit(X, y).predict_interval(X_test)


def mapie_split(estimator: Any, X: Floats, y: Floats, X_test: Floats) -> Floats:
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, random_state=0)
    model = SplitConformalRegressor(estimator, prefit=False).fit(X_fit, y_fit)
    return model.conformalize(X_held, y_held).predict_interval(X_test)[1][:, :, 0]


def mapie_jackknife(X: Floats, y: Floats, X_test: Floats, n_jobs: int | None) -> Floats:
    model = CrossConformalRegressor(Ridge(), method="plus", cv=-1, n_jobs=n_jobs)
    return model.fit_conformalize(X, y).predict_interval(X_test)[1][:, :, 0]


def ridge_job(rows: int) -> Job:
    data = linear_data(rows, 50)
    peers = {"MAPIE split, Ridge": partial(mapie_split, Ridge(), *data)}
    # A Gram matrix, and a triangular product for each training row and each test row.
    return Job(data, partial(ours, StableRidge(1.0), *data), peers, operations=3 * rows * 51**2)


def small_job(estimator: Any, rows: int, _: Path | None) -> Job:
    data = linear_data(rows, 20)
    call = partial(ours, estimator, *data)
    return Job(data, call, {"leaveout, one thread": partial(call, 1)}, operations=3 * rows * 21**2)


def order_check() -> Callable[[], float]:
    data = linear_data(100_000, 50)

    class Timed(ConformalRegressor):
        def _doubt_order(self, *arguments: Any) -> None:
            start = time.perf_counter()
            super()._doubt_order(*arguments)
            self.seconds_ = time.perf_counter() - start

    def run() -> float:
        start = time.perf_counter()
        model = Timed(StableRidge(1.0), n_jobs=2).fit(*data[:2])
        model.predict_interval(data[2])
        return model.seconds_ / (time.perf_counter() - start - model.seconds_)

    return run


def jackknife_job(_: Path | None) -> Job:
    data = linear_data(2000, 20)
    peers = {
        "MAPIE jackknife+": partial(mapie_jackknife, *data, None),
        "MAPIE jackknife+, 2 workers": partial(mapie_jackknife, *data, 2),
    }
    return Job(data, partial(ours, StableRidge(1.0), *data), peers, operations=3 * 2000 * 21**2)


def tied_job(_: Path | None) -> Job:
    X, y, X_test = linear_data(100_000, 5)
    constant = np.ones_like(X)
    tied = (constant, (y > 0).astype(float), constant)
    untied = {"leaveout, untied": partial(ours, StableRidge(1.0), X, y, X_test, 2)}
    return Job(tied, partial(ours, StableRidge(1.0), *tied), untied)


CASES = [
    Race("ridge intervals, 100,000 × 50", 0.6, lambda _: ridge_job(100_000), target_on_one=1),
    Race("ridge intervals, 2,000 × 20", 0.001, jackknife_job),
    # Parity, with room for the noise between two timings of equal work.
    Race("ridge intervals, 100,000 × 5, tied scores", 1.25, tied_job),
    *(
        Race(
            f"{name} intervals, {rows:,} × 20, more threads",
            1.1,
            partial(small_job, model, rows),
            1.1,
        )
        for name, model in (("ridge", StableRidge(1.0)), ("Huber", StableHuber()))
        for rows in (200, 2000)
    ),
    Overhead("the check of order in ridge intervals, 100,000 × 50", 0.05, order_check),
    Footprint("ridge intervals, 1,000,000 × 50", 0.64, partial(ridge_job, 1_000_000)),
    Scaling("ridge intervals, 50 columns", ridge_job),
]
