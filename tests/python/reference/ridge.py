"""Full conformal ridge by its definition: add the test row, refit, and try labels."""

import math
from fractions import Fraction

import numpy as np
from scipy.linalg import null_space, qr
from scipy.spatial.distance import cdist


def rank(n, level):
    return math.ceil(Fraction(str(level)) * (n + 1))


def kernel_matrix(A, B, kernel, length_scale=1.0, degree=3, linear=0.0, rough=0.0):
    if kernel == "linear":
        return A @ B.T
    if kernel == "poly":
        return (1 + (A / length_scale) @ (B / length_scale).T) ** degree
    r = cdist(A / length_scale, B / length_scale)
    s = np.sqrt(5) * r
    shape = np.exp(-(r**2) / 2) if kernel == "rbf" else (1 + s + s**2 / 3) * np.exp(-s)
    return shape + linear * A @ B.T + rough * np.exp(-4 * r)


def linear_residual_maker(X, alpha, intercept, scales):
    """I − H, from the complement of a row-sorted, pivoted QR, which keeps the digits of 1 − h."""
    n, d = X.shape
    design = np.vstack([X / scales[:, None], np.sqrt(alpha) * np.eye(d)])
    if intercept:
        design = np.column_stack([np.r_[1 / scales, np.zeros(d)], design])
    order = np.argsort(-np.abs(design).max(axis=1))
    complement = qr(design[order], pivoting=True)[0][np.argsort(order), design.shape[1] :]
    return complement[:n] @ complement[:n].T


def kernel_residual_maker(K, alpha, intercept, scales):
    system = K / np.outer(scales, scales) + alpha * np.eye(len(K))
    basis = null_space(1 / scales[None]) if intercept else np.eye(len(K))
    return alpha * basis @ np.linalg.solve(basis.T @ system @ basis, basis.T)


def keeps(residual_maker, y, label, level, scales, scored=None, shift=0.0):
    """Whether the last row's score, with this label, is among the smallest."""
    scored = np.arange(len(y)) if scored is None else scored
    residuals = residual_maker @ (np.append(y, label) / scales)
    scores = np.abs(residuals / np.sqrt(np.diag(residual_maker)) - shift)
    return scores[-1] <= np.sort(scores[scored])[rank(len(scored), level) - 1]


def full_conformal(residual_maker, y, level, scales, scored=None, shift=0.0):
    """The ends of the set of labels that are kept for the last row, by bisection."""

    def kept(label):
        return keeps(residual_maker, y, label, level, scales, scored, shift)

    # The label whose score is 0.
    own, others = residual_maker[-1, -1], residual_maker[-1, :-1] @ (y / scales[:-1])
    center = (shift * np.sqrt(own) - others) / own * scales[-1]
    ends = []
    for side in (-1, 1):
        inside, outside = 0.0, 1e-3
        while kept(center + side * outside):
            inside, outside = outside, 4 * outside
        for _ in range(45):
            middle = (inside + outside) / 2
            inside, outside = (
                (middle, outside) if kept(center + side * middle) else (inside, middle)
            )
        ends.append(center + side * inside)
    return ends


def intervals(
    X,
    y,
    X_test,
    level,
    alpha,
    intercept=True,
    kernel="linear",
    scales=None,
    scored=None,
    shift=0.0,
    **shape,
):
    """`scales` has one σ per training row and then per test row. `kernel` may be a function."""
    n = len(y)
    scales = np.ones(n + len(X_test)) if scales is None else scales
    result = []
    for j, row in enumerate(X_test):
        rows, sigma = np.vstack([X, row]), np.append(scales[:n], scales[n + j])
        if kernel == "linear" and X.shape[1] < 300:
            maker = linear_residual_maker(rows, alpha, intercept, sigma)
        else:
            K = kernel(rows) if callable(kernel) else kernel_matrix(rows, rows, kernel, **shape)
            maker = kernel_residual_maker(K, alpha, intercept, sigma)
        result.append(full_conformal(maker, y, level, sigma, scored, shift))
    return np.array(result)


def closed_form(X, y, X_test, level, alpha, shift=0.0):
    """Linear ridge with an intercept from the whole training × test matrix, for larger data."""
    X, X_test = (np.column_stack([np.ones(len(A)), A]) for A in (X, X_test))
    inverse = np.linalg.inv(X.T @ X + alpha * np.diag(np.arange(X.shape[1]) > 0))
    theta = inverse @ X.T @ y
    e, c = (y - X @ theta)[:, None], X @ inverse @ X_test.T
    h, h_test = (np.sum(A @ inverse * A, axis=1) for A in (X, X_test))
    g = np.sqrt(np.outer(1 - h, 1 + h_test) + c**2)
    k = rank(len(y), level) - 1
    # The two labels at which the test row's score equals a training row's.
    a, b = e / (g + c), (2 * shift * g / np.sqrt(1 + h_test) - e) / (g - c)
    lower = -np.partition(-np.minimum(a, b), k, axis=0)[k]
    upper = np.partition(np.maximum(a, b), k, axis=0)[k]
    ends = [X_test @ theta + (1 + h_test) * end for end in (lower, upper)]
    return np.column_stack(ends)


def points(X, y, X_test, alpha):
    """Test rows by training rows: the label at which the two have the same signed score."""
    X, X_test = (np.column_stack([np.ones(len(A)), A]) for A in (X, X_test))
    inverse = np.linalg.inv(X.T @ X + alpha * np.diag(np.arange(X.shape[1]) > 0))
    theta = inverse @ X.T @ y
    h, h_test = (np.sum(A @ inverse * A, axis=1) for A in (X, X_test))
    c = X_test @ inverse @ X.T
    g = np.sqrt(np.outer(1 + h_test, 1 - h) + c**2)
    return (X_test @ theta)[:, None] + (1 + h_test)[:, None] * (y - X @ theta) / (g + c)
