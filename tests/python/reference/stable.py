"""Slow, obvious versions of the stable models and of the intervals that rest on their bounds."""

import math
from fractions import Fraction

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone

from leaveout import StabilityBound

LABELS = (-1e15, -1e3, -3.0, -0.3, 0.0, 1.0, 30.0, 1e15)


def sample(seed, rows, cols):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, cols))
    return X, X[:, 0] + np.sin(2 * X[:, -1]) + 0.5 * rng.standard_cauchy(rows)


def rank(n_scores, level):
    return math.ceil(Fraction(str(level)) * (n_scores + 1))


def quantile(scores, level):
    k = rank(len(scores), level)
    return np.sort(scores)[k - 1] if k <= len(scores) else np.inf


def dense_bounds(blocks, n_test):
    """τ for each test row, against every training row and, last, against itself."""
    rows = [None] * n_test
    for block in blocks:
        for k, j in enumerate(block.rows):
            assert rows[j] is None
            with np.errstate(invalid="ignore", over="ignore"):
                row = np.append(block.train * block.test[k], block.own[k])
            rows[j] = np.where(np.isnan(row), np.inf, row)
    return np.array(rows)


def stable_radii(residuals, tau, level, scales=1.0, test_scales=1.0):
    ranked = [quantile((np.abs(residuals) + row[:-1]) / scales, level) for row in tau]
    return np.array(ranked) * test_scales + tau[:, -1]


def huber_predictions(gram, y, alpha, epsilon, fit_intercept):
    """The fitted values, by reweighted least squares on the kernel matrix until nothing moves."""
    n = len(y)
    border = np.full((n, int(fit_intercept)), 1.0)
    fitted = np.full(n, np.median(y) if fit_intercept else 0.0)
    for _ in range(20_000):
        weights = epsilon / np.maximum(np.abs(y - fitted), epsilon)
        top = np.hstack([weights[:, None] * gram + alpha * np.eye(n), weights[:, None] * border])
        system = np.vstack([top, np.hstack([border.T, np.zeros((border.shape[1],) * 2)])])
        solution = np.linalg.solve(system, np.append(weights * y, np.zeros(border.shape[1])))
        before, fitted = fitted, np.hstack([gram, border]) @ solution
        if np.abs(fitted - before).max() < 1e-10 * epsilon:
            return fitted
    raise AssertionError("the reference solver did not converge")


def largest_share_of_bound(model, X, y, X_test, exact=None, labels=LABELS):
    """The most, over test rows and labels, that a refit moves any prediction, over its bound."""
    model.fit(X, y)
    tau = dense_bounds(model.stability_bounds(X_test), len(X_test))
    largest = 0.0
    for row, bound in zip(X_test, tau, strict=True):
        rows = np.vstack([X, row])
        for label in labels:
            refit = clone(exact or model).fit(rows, np.append(y, label))
            moved = np.abs(refit.predict(rows) - model.predict(rows))
            largest = max(largest, np.max(moved / (bound + 1e-7)))
    return largest


def full_conformal_keeps(model, X, y, row, label, level):
    rows, labels = np.vstack([X, row]), np.append(y, label)
    scores = np.abs(labels - clone(model).fit(rows, labels).predict(rows))
    return scores[-1] <= quantile(scores[:-1], level)


def vote(lower, upper, fallback, every_prefix):
    """The hull of the labels that win, among the splits' ends."""
    labels = np.concatenate([lower, upper])
    holds = np.cumsum((lower <= labels[:, None]) & (labels[:, None] <= upper), axis=1)
    wins = holds > np.arange(1, len(lower) + 1) / 2
    kept = labels[wins.all(axis=1) if every_prefix else wins[:, -1]]
    return (kept.min(), kept.max()) if len(kept) > 0 else (fallback, fallback)


class ClippedMean(RegressorMixin, BaseEstimator):
    """A user's stable model. One more label moves the mean of n by at most 2·limit/(n + 1)."""

    def __init__(self, limit="auto"):
        self.limit = limit

    def tune(self, X_pilot, y_pilot, *, n_samples):
        assert type(X_pilot) is np.ndarray and np.isfinite(X_pilot).all()
        return clone(self).set_params(limit=np.median(np.abs(np.append(y_pilot, 1))))

    def fit(self, X, y):
        assert type(X) is np.ndarray and np.isfinite(X).all()
        self.mean_, self.shape_ = np.clip(y, -self.limit, self.limit).mean(), X.shape
        X[:], y[:] = 0, 0
        return self

    def predict(self, X):
        return np.full((len(X), 1), self.mean_)

    def stability_bounds(self, X_test):
        n = self.shape_[0]
        movement = np.full(len(X_test), 2 * self.limit / (n + 1))
        yield StabilityBound(range(len(X_test)), np.ones(n), movement, movement)
