"""Slow, obvious versions of the stable models and of the intervals that rest on their bounds."""

import math
from fractions import Fraction

import numpy as np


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
