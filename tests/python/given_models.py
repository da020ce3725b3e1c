"""Models whose answers a test controls, and data for them."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

SCORES = ["absolute", "relative", "quantile"]
SIDES = ["both", "lower", "upper"]


class Reads:
    """A fitted model that answers with these columns of X."""

    def __init__(self, columns, dtype=float):
        self.columns, self.dtype = columns, dtype

    def predict(self, X):
        return np.asarray(X, float)[:, self.columns].astype(self.dtype)


class Shifts(RegressorMixin, BaseEstimator):
    """As `Reads`, times a factor that it learns."""

    def __init__(self, columns=0):
        self.columns = columns

    def fit(self, X, y):
        self.factor_ = np.mean(y) / np.mean(np.asarray(X)[:, 0])
        return self

    def predict(self, X):
        return self.factor_ * np.asarray(X)[:, self.columns]


def columns_for(score):
    return [1, 2] if score == "quantile" else 0


def skewed(seed, n):
    """Columns: a prediction, and two quantiles that sometimes cross. The noise grows with them."""
    random = np.random.default_rng(seed)
    center = np.exp(random.normal(size=n))
    X = center[:, None] * np.exp(np.c_[np.zeros(n), random.normal([-0.3, 0.3], 0.3, (n, 2))])
    return X, center * np.exp(0.4 * random.normal(size=n))


def count_covered(model, X, y, level, side="both", strata=None, rows=None):
    """Each row is the test row in turn."""
    covered = 0
    for j in range(len(y)) if rows is None else rows:
        rest = np.arange(len(y)) != j
        own = {} if strata is None else {"strata": strata[j : j + 1]}
        model.fit(X[rest], y[rest], strata=None if strata is None else strata[rest])
        ((lower, upper),) = model.predict_interval(X[j : j + 1], level, side=side, **own)
        covered += lower <= y[j] <= upper
    return covered


def count_covered_by_swaps(model, X, y, level, side="both"):
    """The last row changes places with each scored row, so the rows that are learned from stay.

    Returns how many of these rows are covered, and how many there are.
    """
    scored = np.flatnonzero(model.fit(X[:-1], y[:-1])._method_.fit.partition.scored)
    covered = 0
    for j in [*scored, len(y) - 1]:
        order = np.arange(len(y))
        order[[j, -1]] = order[[-1, j]]
        model.fit(X[order[:-1]], y[order[:-1]])
        ((lower, upper),) = model.predict_interval(X[j : j + 1], level, side=side)
        covered += lower <= y[j] <= upper
    return covered, len(scored) + 1
