"""Growth of selection with the number of test rows. No peer offers it."""

from functools import partial
from typing import Any

from bench.speed.cases import Job, Scaling
from bench.speed.intervals import linear_data
from leaveout import ConformalSelector, StableHuber


def job(estimator: Any, method: str, rows: int) -> Job:
    X, y, X_test = linear_data(rows, 20)
    X, y = X[: rows // 100], y[: rows // 100]

    def ours(n_jobs: int) -> object:
        return ConformalSelector(estimator, method=method, n_jobs=n_jobs).fit(X, y).select(X_test)

    return Job([X, y, X_test], ours)


CASES = [
    Scaling("selection, default", partial(job, None, "auto")),
    Scaling("selection, transductive", partial(job, None, "transductive")),
    Scaling("selection, ridge loo", partial(job, None, "loo")),
    Scaling("selection, Huber loo", partial(job, StableHuber(), "loo")),
]
