"""Jobs whose cost must stay in proportion: wide data, and selection under heavy tails."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import HuberRegressor, LinearRegression

from bench.speed.cases import Footprint, Job, Race, Scaling
from leaveout import (
    ConformalRegressor,
    ConformalSelector,
    LeaveoutWarning,
    ROVERegressor,
    StableHuber,
    StableRidge,
)
from leaveout._types import Floats


def _huber(X: Floats, y: Floats, _: Floats, n_jobs: int) -> object:
    return StableHuber(n_jobs=n_jobs).fit(X, y)


def _huber_intervals(X: Floats, y: Floats, X_test: Floats, n_jobs: int) -> object:
    return ConformalRegressor(StableHuber(), n_jobs=n_jobs).fit(X, y).predict_interval(X_test)


def _rove(X: Floats, y: Floats, _: Floats, n_jobs: int) -> object:
    # Every candidate reproduces its rows, so the vote warns that it is not decisive.
    with warnings.catch_warnings(action="ignore", category=LeaveoutWarning):
        return ROVERegressor(n_jobs=n_jobs).fit(X, y)


def _wide(ours: Callable[[Floats, Floats, Floats, int], object]) -> Job:
    rng = np.random.default_rng(0)
    X, X_test = rng.normal(size=(2, 300, 2000))
    inputs = (X, X[:, :3].sum(1) + rng.normal(size=300), X_test)
    return Job(inputs, partial(ours, *inputs), operations=300**2 * 2000)


def against_huber(ours: Callable[[Floats, Floats, Floats, int], object], _: Path | None) -> Job:
    job = _wide(ours)
    job.peers = {"HuberRegressor.fit": lambda: HuberRegressor(max_iter=1000).fit(*job.inputs[:2])}
    return job


def against_separate_fits(_: Path | None) -> Job:
    job = _wide(_rove)
    X, y = job.inputs[:2]
    job.peers = {
        "50 LinearRegression fits": lambda: [LinearRegression().fit(X, y) for _ in range(50)]
    }
    return job


def cauchy_selection(estimator: StableRidge | StableHuber, rows: int) -> Job:
    rng = np.random.default_rng(0)
    X, X_test = rng.standard_cauchy((2, rows, 4))
    wanted = X[:, :3].sum(1) + rng.normal(size=rows) > 1

    def ours(n_jobs: int) -> object:
        selector = ConformalSelector(estimator, method="loo", n_jobs=n_jobs)
        return selector.fit(X, wanted).p_values(X_test)

    return Job([X, wanted, X_test], ours)


CASES = [
    Race("Huber, 300 × 2,000: tune and fit", 1, partial(against_huber, _huber)),
    Race(
        "Huber, 300 × 2,000: tune, fit and 300 intervals",
        1,
        partial(against_huber, _huber_intervals),
    ),
    Race("ROVE, 300 × 2,000", 1 / 3, against_separate_fits),
    Footprint("Huber, 300 × 2,000", 5, partial(_wide, _huber_intervals)),
    Footprint("ROVE, 300 × 2,000", 5, partial(_wide, _rove)),
    Scaling(
        "selection, ridge loo on Cauchy X", partial(cauchy_selection, StableRidge(kernel="linear"))
    ),
    Scaling("selection, Huber loo on Cauchy X", partial(cauchy_selection, StableHuber())),
]
